add_executable(origins_linked linked.c)
target_compile_definitions(origins_linked PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(origins_linked PRIVATE OpenCL::OpenCL)

cmake_path(GET TOOLKIT_CUDART PARENT_PATH toolkit_libraries)
add_python_test(origins/opencl sources_test.py OpenCl NEEDS llvm)
add_python_test(origins/cuda sources_test.py Cuda NEEDS toolkit nvcc ENVIRONMENT TOOLKIT_LIBRARIES=${toolkit_libraries})
add_python_test(origins/ranges ranges_test.py NEEDS toolkit nvcc)

add_executable(analysis_launcher launcher.c)
target_compile_definitions(analysis_launcher PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(analysis_launcher PRIVATE OpenCL::OpenCL)

add_python_tests(NEEDS llvm)
set_tests_properties(analysis/page PROPERTIES LABELS slow)

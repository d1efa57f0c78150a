if(NVCC AND CUDA_CLANG)
  nvcc_output(library-nvcc SOURCE library.cu OPTIONS -std=c++17)
  add_custom_target(cc-programs ALL DEPENDS library-nvcc)
endif()

add_python_test(cc/command cc_test.py Command NEEDS llvm)
add_python_test(cc/library cc_test.py Library NEEDS llvm nvcc)
add_python_test(cc/workloads cc_test.py Workloads NEEDS llvm SLOW)

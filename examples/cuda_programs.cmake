# Builds CUDA programs as users do. CMake's own CUDA language would make the toolkit a requirement of the project.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin ${PROJECT_BINARY_DIR}/cuda/bin) # the last is from `./dev nvcc`

# nvcc_output(OUTPUT [SOURCE file.cu] [INPUTS built files...] [OPTIONS ...]): compiles, links or both.
function(nvcc_output output)
  cmake_parse_arguments(ARG "" "SOURCE" "INPUTS;OPTIONS" ${ARGN})
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(ARG_SOURCE)
    cmake_path(ABSOLUTE_PATH ARG_SOURCE)
    list(APPEND ARG_OPTIONS -MD -MF ${output}.d)
    set(depfile DEPFILE ${output}.d)
  endif()
  if(NOT ARG_OPTIONS MATCHES "-arch|-gencode")
    list(APPEND ARG_OPTIONS -arch=sm_90)
  endif()
  if("-lcuda" IN_LIST ARG_OPTIONS)
    set(driver cuda-stand-in) # what `./dev nvcc` fetches has no libcuda, and links with ours
  endif()
  add_custom_command(OUTPUT ${output} COMMAND ${NVCC} ${ARG_SOURCE} ${ARG_INPUTS} ${ARG_OPTIONS} -o ${output}
                     DEPENDS ${ARG_SOURCE} ${ARG_INPUTS} ${driver} ${depfile} VERBATIM)
endfunction()

# cc_program(OUTPUT SOURCE): builds with `twinwarp cc`, which needs CUDA_CLANG and no toolkit.
function(cc_program output source)
  cmake_path(ABSOLUTE_PATH source)
  file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/frontend-cuda/include/*.h)
  add_custom_command(OUTPUT ${output} COMMAND $<TARGET_FILE:twinwarp> cc -O2 ${source} -o ${output}
                     DEPENDS ${source} ${headers} ${PROJECT_SOURCE_DIR}/cli/commands/cc.c twinwarp-clc cudart VERBATIM)
endfunction()

# The options for a program with wgmma. nvcc's -arch=sm_90a would also compile it for plain sm_90.
set(SM_90A -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a CACHE INTERNAL "")

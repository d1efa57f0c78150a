# Not part of the default build: the test and `./dev bench accuracy` build the target `validation` themselves.
file(GLOB sources CONFIGURE_DEPENDS *.cu tuning/*.cu)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(NVCC)
    nvcc_output(${name} SOURCE ${source} OPTIONS -O2)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endif()
endforeach()
add_custom_target(validation DEPENDS ${programs})

add_nvcc_test(validation/outputs SLOW
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/outputs.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})

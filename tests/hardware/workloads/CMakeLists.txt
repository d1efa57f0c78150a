file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(NVCC)
    nvcc_output(${name} SOURCE ${source} OPTIONS -O2)
    list(APPEND workloads ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endif()
  foreach(mode functional timing)
    add_nvcc_test(workloads/${name}-${mode} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${name}
                  ${TWINWARP_BIN}/twinwarp run --quiet --mode ${mode} ./${name})
  endforeach()
endforeach()
add_custom_target(workloads ALL DEPENDS ${workloads})

add_nvcc_test(workloads/accuracy COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
              python3 -B -m bench.regression ${PROJECT_BINARY_DIR})

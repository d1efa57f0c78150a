find_package(OpenCL REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)

add_library(twin STATIC twins/twin.c)
target_link_libraries(twin PUBLIC OpenCL::OpenCL)
set(twins gather histogram mandelbrot nbody options reduce scan sgemm spmv stencil transpose vecadd)
foreach(name ${twins} functions idioms build_time)
  add_executable(twin-${name} twins/${name}.c)
  target_link_libraries(twin-${name} PRIVATE twin)
  set_target_properties(twin-${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/twins)
endforeach()

add_library(opencl-fixture STATIC fixture.c)
target_link_libraries(opencl-fixture PUBLIC OpenCL::OpenCL PkgConfig::CMOCKA Threads::Threads m)
add_unit_tests(LIBRARIES opencl-fixture)
# GCC 12's leak checker misreads the thread-local storage of a library that was loaded late, and crashes.
get_property(unit_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${unit_tests} PROPERTY ENVIRONMENT ASAN_OPTIONS=intercept_tls_get_addr=0)

set(check ${PROJECT_SOURCE_DIR}/tests/hardware/workloads/check.sh)
foreach(name ${twins})
  add_test(NAME opencl/${name}-functional COMMAND ${check} ${name} $<TARGET_FILE:twin-${name}>)
  set_property(TEST opencl/${name}-functional PROPERTY ENVIRONMENT TWINWARP_MODE=functional)
endforeach()
foreach(name histogram nbody options spmv)
  add_test(NAME opencl/${name}-timing COMMAND ${check} ${name} $<TARGET_FILE:twin-${name}>)
endforeach()

add_test(NAME opencl/example COMMAND example-opencl)
set_tests_properties(opencl/example PROPERTIES PASS_REGULAR_EXPRESSION "1048576 elements, checksum 1048331776\n")

add_test(NAME opencl/loader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loader.sh ${TWINWARP_BIN}/twinwarp)
set_tests_properties(opencl/loader PROPERTIES SKIP_RETURN_CODE 77)
loads_twinwarp(opencl/loader)

get_property(tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/etc/OpenCL/vendors
             XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache TWINWARP_QUIET=1)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300)
if(NOT TARGET twinwarp-clc)
  set_tests_properties(${tests} PROPERTIES DISABLED ON)
endif()

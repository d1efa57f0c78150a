find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(programs)
foreach(name instructions accesses everything sequences)
  if(NVCC)
    nvcc_output(${name} SOURCE ${name}.cu OPTIONS -O2)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endif()
endforeach()

set(inlined greedy_oldest.c greedy_youngest.c hashed.c)
list(TRANSFORM inlined PREPEND ${PROJECT_SOURCE_DIR}/timing/policy/builtin/)
add_library(same_policies MODULE same_policies.c ${inlined})
add_library(idle_observer MODULE idle_observer.c)
add_custom_target(counter-programs ALL DEPENDS ${programs} same_policies idle_observer)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "_test$" "" name ${name})
  add_cuda_test(counters/${name} NVCC ${Python3_EXECUTABLE} -B ${script})
  set_property(TEST counters/${name} APPEND PROPERTY ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR}
               PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools/cli)
endforeach()

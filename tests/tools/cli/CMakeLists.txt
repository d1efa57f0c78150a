find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_executable(cli_guest guest.c)
target_link_libraries(cli_guest PRIVATE twinwarp-core tw-base)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "_test$" "" name ${name})
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND}")
  loads_twinwarp(cli/${name})
endforeach()

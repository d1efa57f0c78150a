pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Makes each *_test.c of the current folder a cmocka program and a test named FOLDER/NAME.
function(add_unit_tests)
  cmake_parse_arguments(ARG "" "" "LIBRARIES" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB sources CONFIGURE_DEPENDS *_test.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" short ${name})
    add_executable(${folder}_${name} ${source})
    target_link_libraries(${folder}_${name} PRIVATE ${ARG_LIBRARIES} PkgConfig::CMOCKA)
    add_test(NAME ${folder}/${short} COMMAND ${folder}_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
endfunction()

if(TWINWARP_SANITIZE MATCHES "address")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# Marks tests that load twinwarp's libraries into programs built without sanitizers. ASan's runtime must come first in
# such a process, so these tests find it in LD_PRELOAD, and must add to that variable and not replace it.
function(loads_twinwarp)
  if(asan_runtime)
    set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${asan_runtime} ASAN_OPTIONS=detect_leaks=0)
  endif()
endfunction()

# add_cuda_test(NAME TOOL COMMAND...): a test that is reported as skipped unless the variable TOOL names a program.
function(add_cuda_test name tool)
  if(${tool})
    add_test(NAME ${name} COMMAND ${ARGN})
    loads_twinwarp(${name})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo needs ${tool}; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite ${suites})
  get_filename_component(suite ${suite} DIRECTORY)
  add_subdirectory(${suite})
endforeach()

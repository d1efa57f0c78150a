# Every folder below with a CMakeLists.txt is a suite, which adds its tests with the functions of this file.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(OpenCL REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# What a test may name after NEEDS. skips.py says how to get each.
cmake_path(GET NVCC PARENT_PATH toolkit_programs)
find_library(TOOLKIT_CUDART cudart HINTS ${toolkit_programs}/../lib64 ${toolkit_programs}/../lib PATHS /usr/local/cuda/lib64)
find_path(TOOLKIT_CUBLAS cublas_v2.h HINTS ${toolkit_programs}/../include PATHS /usr/local/cuda/include)
find_path(TOOLKIT_CUDNN cudnn.h HINTS ${toolkit_programs}/../include PATHS /usr/local/cuda/include)
set(found_nvcc "${NVCC}")
set(found_libcudart "${TOOLKIT_CUDART}")
set(found_toolkit "${TOOLKIT_CUBLAS}")
set(found_cudnn "${TOOLKIT_CUDNN}")
set(found_llvm "${CUDA_CLANG}")

if(TWINWARP_SANITIZE MATCHES "address")
  set(runtime libasan.so)
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime}
                  OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# add_command_test(NAME [OPTION]... COMMAND WORD...) is behind every test. A test that finds for itself that it cannot
# run prints "needs THING" and exits with 77. The options:
#   NEEDS THING...             without these, the test is reported as skipped
#   ENVIRONMENT NAME=VALUE...
#   WORKING_DIRECTORY FOLDER
#   SLOW                       only `./dev test --all` runs it
#   LOADS_TWINWARP             it loads our libraries into programs built without sanitizers. ASan's runtime must come
#                              first in those, so the test finds it in LD_PRELOAD, and may only add to that variable.
function(add_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "SLOW;LOADS_TWINWARP" "WORKING_DIRECTORY" "NEEDS;ENVIRONMENT;COMMAND")
  foreach(need ${ARG_NEEDS})
    if(NOT DEFINED found_${need})
      message(FATAL_ERROR "${name} needs ${need}, which tests/CMakeLists.txt does not look for")
    elseif(NOT found_${need})
      list(PREPEND ARG_COMMAND sh -c "echo needs ${need} && exit 77")
    endif()
  endforeach()
  if(ARG_LOADS_TWINWARP AND asan_runtime)
    list(APPEND ARG_ENVIRONMENT LD_PRELOAD=${asan_runtime} ASAN_OPTIONS=detect_leaks=0)
  endif()
  add_test(NAME ${name} COMMAND ${ARG_COMMAND} WORKING_DIRECTORY "${ARG_WORKING_DIRECTORY}")
  set_property(TEST ${name} PROPERTY SKIP_RETURN_CODE 77)
  # Tests expect the same figures whether or not ptxas is installed, unless they ask for it.
  set_property(TEST ${name} PROPERTY ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache TWINWARP_PTXAS=off
                                                 ${ARG_ENVIRONMENT})
  if(NVCC)
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${toolkit_programs})
  endif()
  if(ARG_SLOW)
    set_property(TEST ${name} PROPERTY LABELS slow)
  endif()
endfunction()

# add_nvcc_test(NAME [OPTION]... COMMAND WORD...): runs what nvcc built.
function(add_nvcc_test name)
  add_command_test(${name} NEEDS nvcc LOADS_TWINWARP ${ARGN})
endfunction()

# add_python_test(NAME SCRIPT [CLASS] [OPTION]...): runs a script of the current folder, or one class of its tests. It
# can import tools/cli/harness.py and bench/.
function(add_python_test name script)
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  add_command_test(${name} LOADS_TWINWARP
                   ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR} PYTHONPATH=${tests}/tools/cli:${tests}
                               CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND}
                   COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
endfunction()

# Sets `names` to each NAME for which the current folder has a NAME_test.EXTENSION, and `folder` to its own name.
macro(list_tests extension)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.${extension})
  list(TRANSFORM names REPLACE "_test.${extension}$" "")
endmacro()

# add_python_tests([OPTION]...): makes each NAME_test.py of the current folder a test named FOLDER/NAME.
function(add_python_tests)
  list_tests(py)
  foreach(name ${names})
    add_python_test(${folder}/${name} ${name}_test.py ${ARGN})
  endforeach()
endfunction()

# add_unit_tests([OPTION]... LIBRARIES LIBRARY...): the same for each NAME_test.c, which is a cmocka program.
function(add_unit_tests)
  cmake_parse_arguments(ARG "" "" "LIBRARIES" ${ARGN})
  list_tests(c)
  foreach(name ${names})
    add_executable(${folder}_${name}_test ${name}_test.c)
    target_link_libraries(${folder}_${name}_test PRIVATE ${ARG_LIBRARIES} PkgConfig::CMOCKA)
    add_command_test(${folder}/${name} ${ARG_UNPARSED_ARGUMENTS} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                     COMMAND $<TARGET_FILE:${folder}_${name}_test>)
  endforeach()
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite ${suites})
  get_filename_component(suite ${suite} DIRECTORY)
  add_subdirectory(${suite})
endforeach()

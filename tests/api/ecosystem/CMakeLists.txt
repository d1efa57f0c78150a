# Each test builds its own client, and is skipped if that client is not installed.
foreach(name Driver Gpus Libraries Directives Mpi Python)
  string(TOLOWER ${name} short)
  add_test(NAME ecosystem/${short} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/clients_test.py ${name})
  set_tests_properties(ecosystem/${short} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                       "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools/cli;XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
  loads_twinwarp(ecosystem/${short})
endforeach()
set_tests_properties(ecosystem/libraries ecosystem/directives ecosystem/mpi ecosystem/python PROPERTIES LABELS slow)

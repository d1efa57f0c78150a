add_cuda_test(package/installs CUDA_CLANG python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/package_test.py)
set_property(TEST package/installs APPEND PROPERTY ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
             CPACK=${CMAKE_CPACK_COMMAND} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools/cli)
set_tests_properties(package/installs PROPERTIES LABELS slow)

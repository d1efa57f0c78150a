add_test(NAME slurm/sweep COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/slurm_test.py)
set_tests_properties(slurm/sweep PROPERTIES LABELS slow SKIP_RETURN_CODE 77 ENVIRONMENT
                     "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools/cli")
loads_twinwarp(slurm/sweep)

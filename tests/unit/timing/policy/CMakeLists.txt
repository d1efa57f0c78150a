add_unit_tests(LIBRARIES engine-bed)
set_tests_properties(policy/random_configurations PROPERTIES TIMEOUT 300)

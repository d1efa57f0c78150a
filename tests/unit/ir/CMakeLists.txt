add_unit_tests(LIBRARIES tw-ir)

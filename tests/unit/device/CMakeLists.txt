add_unit_tests(LIBRARIES tw-internal)
set_tests_properties(device/deadlock PROPERTIES LABELS slow)

add_unit_tests(LIBRARIES tw-internal)
set_tests_properties(device/deadlock PROPERTIES LABELS slow)

# The tests in which the device's own threads meet the program's. `./dev sanitize` also runs them under TSan.
set_tests_properties(device/queue device/transfer PROPERTIES LABELS threads)
add_custom_target(thread-tests DEPENDS device_queue_test device_transfer_test engine_threads_test)

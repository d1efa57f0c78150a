add_library(engine-bed STATIC bed.c)
target_link_libraries(engine-bed PUBLIC tw-internal PkgConfig::CMOCKA)
add_unit_tests(LIBRARIES engine-bed)
set_tests_properties(engine/threads PROPERTIES LABELS threads)

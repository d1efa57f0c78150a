add_unit_tests(LIBRARIES tw-ir)

# Any compiler keeps the fuzz target building, and clang can link it.
add_library(ptx-fuzz-entry OBJECT ptx_fuzz.c)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_executable(ptx-fuzz EXCLUDE_FROM_ALL)
  target_link_libraries(ptx-fuzz PRIVATE ptx-fuzz-entry tw-ir)
  target_link_options(ptx-fuzz PRIVATE -fsanitize=fuzzer)
endif()

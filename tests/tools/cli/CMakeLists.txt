add_executable(cli_guest guest.c)
target_link_libraries(cli_guest PRIVATE twinwarp-core tw-base)

add_python_tests()

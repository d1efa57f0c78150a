# The manual's pages that follow from tables. They are committed, and the target `reference` writes them afresh.
add_executable(write_page write_page.c)
target_link_libraries(write_page PRIVATE tw-internal)

add_custom_target(reference)
foreach(page metrics keys)
  set(file ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  add_custom_command(TARGET reference POST_BUILD COMMAND write_page ${page} > ${file} VERBATIM)
  add_command_test(reference/${page}
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/is_fresh.sh $<TARGET_FILE:write_page> ${page} ${file}
                           ${PROJECT_BINARY_DIR})
endforeach()

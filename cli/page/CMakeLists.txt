# Pages carry Chart.js and their own scripts and style, which the assembler puts into the command: see EMBED_TEXT.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3, from libjs-chart.js")

target_compile_definitions(twinwarp PRIVATE CHART_JS="${CHART_JS}")

# SOURCE, which is relative to cli/, embeds the files that follow it.
function(embeds source)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/cli/)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cli/${source} TARGET_DIRECTORY twinwarp PROPERTIES
                              OBJECT_DEPENDS "${ARGN};${CHART_JS}" COMPILE_OPTIONS "-Wa,-I,${PROJECT_SOURCE_DIR}")
endfunction()

embeds(page/page.c page/page.css page/page.js)
embeds(sweep/outcome.c sweep/study.js)
embeds(report/report.c report/charts.js report/timeline.js report/kernel.js report/comparison.js report/report.js)

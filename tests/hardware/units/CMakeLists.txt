add_executable(units_replay replay.c trial.c matrix_trials.c texture_trials.c async_trials.c warp_group_trials.c)
target_link_libraries(units_replay PRIVATE tw-internal PkgConfig::CMOCKA)

# Each mode meets the passes on and off, and the trials meet the baseline instruction set as well as the host's best.
foreach(setup timing-on- timing-off-baseline functional-on-baseline functional-off-)
  string(REGEX MATCH "^(.*)-(.*)-(.*)$" setup ${setup})
  add_command_test(units/${CMAKE_MATCH_1}-passes-${CMAKE_MATCH_2} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                   ENVIRONMENT TWINWARP_QUIET=1 TWINWARP_MODE=${CMAKE_MATCH_1} TWINWARP_PASSES=${CMAKE_MATCH_2}
                               TWINWARP_ISA=${CMAKE_MATCH_3}
                   COMMAND units_replay)
endforeach()

add_unit_tests(LIBRARIES engine-bed)

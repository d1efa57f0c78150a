# Not part of the default build: `./dev bench calibration` builds this target.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
if(NVCC)
  add_custom_command(OUTPUT calibration COMMAND ${NVCC} ${SM_90A} -O2 ${sources} -o calibration
                     DEPENDS ${sources} measure.h warp_groups.h VERBATIM)
  add_custom_target(microbenchmarks DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/calibration)
endif()

# Two programs, since the front ends bring the device as a shared library, which hides its parsers.
add_executable(fuzz-core fuzz.c device_code.c results.c settings.c
                         $<FILTER:$<TARGET_OBJECTS:twinwarp>,EXCLUDE,/main\\.c\\.o$>)
target_link_libraries(fuzz-core PRIVATE tw-internal tw-fatbin)
add_executable(fuzz-front-ends fuzz.c front_ends.c $<TARGET_OBJECTS:cudart>
                               ${PROJECT_SOURCE_DIR}/frontend-opencl/program/options.c)
target_link_libraries(fuzz-front-ends PRIVATE OpenCL::OpenCL twinwarp-core tw-fatbin tw-opencl-dependencies m)
add_dependencies(fuzz-front-ends twinwarp-icd)
add_custom_target(fuzzers DEPENDS fuzz-core fuzz-front-ends)

# A study digests the libraries beside the command, so these programs have an empty folder of them.
set_target_properties(fuzz-core fuzz-front-ends PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib/twinwarp)

if(TWINWARP_FUZZERS)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(program fuzz-core fuzz-front-ends)
    target_sources(${program} PRIVATE mutator.c)
    target_compile_definitions(${program} PRIVATE HAS_LIBFUZZER)
    target_link_libraries(${program} PRIVATE ${libfuzzer} stdc++)
  endforeach()
endif()

file(GLOB parsers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(parser ${parsers})
  set(program fuzz-core)
  if(parser MATCHES "^(cuda|opencl)_")
    set(program fuzz-front-ends)
  endif()
  add_command_test(fuzz/${parser} ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/etc/OpenCL/vendors
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:${program}> ${parser}
                           $<IF:$<BOOL:${TWINWARP_FUZZERS}>,fuzz,seeds-only>)
endforeach()

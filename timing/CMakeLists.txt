file(GLOB sources CONFIGURE_DEPENDS *.c hooks/*.c policies/*.c)
add_library(tw-timing STATIC ${sources})
target_link_libraries(tw-timing PUBLIC tw-ir)

file(GLOB vector_sources CONFIGURE_DEPENDS vector/*.c)
foreach(isa ${isas})
  add_library(tw-timing-${isa} OBJECT ${vector_sources})
  target_compile_definitions(tw-timing-${isa} PRIVATE ISA=${isa})
  target_compile_options(tw-timing-${isa} PRIVATE ${flags_${isa}})
  target_sources(tw-timing PRIVATE $<TARGET_OBJECTS:tw-timing-${isa}>)
endforeach()

configure_file(plugin.h ${PROJECT_BINARY_DIR}/include/twinwarp/plugin.h COPYONLY)
install(FILES plugin.h DESTINATION include/twinwarp)

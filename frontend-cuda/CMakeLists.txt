add_library(cuda-stand-in SHARED driver/stand_in.c)
target_link_options(cuda-stand-in PRIVATE LINKER:--filter=libtwinwarp-cudart.so)
set_target_properties(cuda-stand-in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${TWINWARP_LIB})

# The runtime loads the stand-in although it calls nothing in it, so that any later search for the driver finds that.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.c)
list(FILTER runtime_sources EXCLUDE REGEX "/stand_in.c$")
add_library(cudart SHARED ${runtime_sources})
target_link_libraries(cudart PRIVATE twinwarp-core tw-fatbin Threads::Threads -Wl,--no-as-needed cuda-stand-in)
target_link_options(cudart PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/common/exports.map -Wl,-z,nodelete
                                   -Wl,-Bsymbolic-functions)
# Under this name, preloading it is enough for a CUDA 13 program even where there is no other runtime to be found.
target_link_options(cudart PRIVATE -Wl,-soname,libcudart.so.13)
set_target_properties(cudart PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TWINWARP_LIB} NO_SONAME ON
                                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/common/exports.map)

file(MAKE_DIRECTORY ${TWINWARP_LIB})
foreach(major 12 13)
  file(CREATE_LINK libcudart.so ${TWINWARP_LIB}/libcudart.so.${major} SYMBOLIC)
  install(FILES ${TWINWARP_LIB}/libcudart.so.${major} DESTINATION lib/twinwarp)
endforeach()
file(CREATE_LINK libcuda.so.1 ${TWINWARP_LIB}/libcuda.so SYMBOLIC)
install(FILES ${TWINWARP_LIB}/libcuda.so DESTINATION lib/twinwarp)
install_binaries(lib/twinwarp cudart cuda-stand-in)

# The headers of `twinwarp cc`. Programs also include the runtime's under these other names.
set(headers ${TWINWARP_LIB}/cuda)
file(GLOB_RECURSE own_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h)
foreach(header ${own_headers})
  configure_file(include/${header} ${headers}/${header} COPYONLY)
endforeach()
foreach(table common/errors.def runtime/properties.def)
  configure_file(${table} ${headers}/twinwarp COPYONLY)
endforeach()
foreach(name builtin_types channel_descriptor cuda_profiler_api cuda_runtime_api cuda_texture_types device_functions
             device_launch_parameters driver_types host_defines texture_types vector_functions vector_types)
  file(CONFIGURE OUTPUT ${headers}/${name}.h CONTENT "#include <cuda_runtime.h>\n")
endforeach()
foreach(name cuda_fp16.h cuda_bf16.h cuda_fp8.h mma.h cooperative_groups.h cooperative_groups/reduce.h
             cooperative_groups/scan.h cooperative_groups/memcpy_async.h)
  file(CONFIGURE OUTPUT ${headers}/${name} CONTENT "#error \"${name} is NVIDIA's own, so this file needs nvcc and not \
`twinwarp cc`. nvcc needs no GPU: install the CUDA toolkit, or run `./dev nvcc` in twinwarp's source, and build with \
`nvcc -arch=sm_90`\"\n#include <${name} needs nvcc>\n")
endforeach()
install(DIRECTORY ${headers} DESTINATION lib/twinwarp)

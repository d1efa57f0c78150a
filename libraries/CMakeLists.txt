# Stand-ins for cuBLAS and cuFFT. Each is built if its OpenCL library's header is here, and loads that library when it
# is first used.
find_package(OpenCL REQUIRED)
find_path(CLBLAST_HEADERS clblast_c.h)
find_path(CLFFT_HEADERS clFFT.h)

function(add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE tw-opencl-dependencies)
endfunction()

# CUDA 12 and 13 each have their own file name, which is also the version of every symbol.
function(add_stand_in name majors)
  foreach(major ${majors})
    set(versions ${CMAKE_CURRENT_BINARY_DIR}/${name}${major}.map)
    file(CONFIGURE OUTPUT ${versions} CONTENT "lib${name}.so.${major} { global: ${name}*; local: *; };")
    add_library(${name}${major} SHARED)
    target_link_libraries(${name}${major} PRIVATE ${ARGN} tw-library-call tw-base cudart twinwarp-core twinwarp-icd
                                                  OpenCL::OpenCL m)
    target_link_options(${name}${major} PRIVATE LINKER:--version-script=${versions} LINKER:-z,nodelete)
    set_target_properties(${name}${major} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major}
                                                     LIBRARY_OUTPUT_DIRECTORY ${TWINWARP_LIB})
    install_binaries(lib/twinwarp ${name}${major})
  endforeach()
endfunction()

add_part(tw-library-call call.c)
if(CLBLAST_HEADERS)
  foreach(precision S D)
    add_part(tw-blas-${precision} blas/level1.c blas/level2.c blas/level3.c)
    target_compile_definitions(tw-blas-${precision} PRIVATE PRECISION=${precision} IS_DOUBLE=$<STREQUAL:${precision},D>)
  endforeach()
  add_part(tw-blas blas/blas.c blas/context.c blas/product.c blas/typed.c blas/unsupported.c)
  add_stand_in(cublas "12;13" tw-blas tw-blas-S tw-blas-D)
endif()
if(CLFFT_HEADERS)
  add_part(tw-fft fft/fft.c fft/plan.c)
  add_stand_in(cufft "11;12" tw-fft)
endif()
file(GLOB kernels CONFIGURE_DEPENDS */*.cl blas/*.h)
set_source_files_properties(blas/blas.c fft/fft.c PROPERTIES COMPILE_OPTIONS -Wa,-I,${PROJECT_SOURCE_DIR}
                            OBJECT_DEPENDS "${kernels}")

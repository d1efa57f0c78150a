# Stand-ins for NVIDIA's libraries. One that is built on an open library is left out if that library's header is missing.
find_package(OpenCL REQUIRED)
find_path(VKFFT_HEADERS vkFFT.h)

function(add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE tw-opencl-dependencies)
endfunction()

# add_stand_in(NAME MAJORS PART...) makes libtwinwarp-NAME.so, which answers for a row of
# frontend-cuda/loading/closed_libraries.def. For each of the MAJORS it also has NVIDIA's file name and symbol version,
# so that a program runs where NVIDIA's is not installed. A symbol with no version of its own satisfies any.
function(add_stand_in name majors)
  set(target twinwarp-${name})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  set(versions "twinwarp { twinwarp_stand_in; };\n")
  foreach(major ${majors})
    string(APPEND versions "lib${name}.so.${major} {};\n")
    file(CREATE_LINK lib${target}.so ${TWINWARP_LIB}/lib${name}.so.${major} SYMBOLIC)
    install(FILES ${TWINWARP_LIB}/lib${name}.so.${major} DESTINATION lib/twinwarp)
  endforeach()
  file(CONFIGURE OUTPUT ${script} CONTENT "${versions}")
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE ${ARGN} tw-library-call tw-base cudart twinwarp-core twinwarp-icd
                                          OpenCL::OpenCL m)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--defsym=twinwarp_stand_in=1
                                        LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TWINWARP_LIB} LINK_DEPENDS ${script})
  install_binaries(lib/twinwarp ${target})
endfunction()

add_part(tw-library-call call.c handles.c)
file(GLOB product_sources CONFIGURE_DEPENDS products/*.c)
add_part(tw-products ${product_sources})
foreach(precision S D)
  add_part(tw-blas-${precision} blas/level1.c blas/level2.c blas/level3.c)
  target_compile_definitions(tw-blas-${precision} PRIVATE PRECISION=${precision} IS_DOUBLE=$<STREQUAL:${precision},D>)
endforeach()
add_part(tw-blas-typed blas/typed.c)
add_part(tw-blas blas/blas.c blas/complex_product.c blas/context.c blas/gemm.c blas/product.c blas/unsupported.c)
add_stand_in(cublas "12;13" tw-blas tw-blas-S tw-blas-D tw-blas-typed tw-products)
add_part(tw-blas-lt blas_lt/descriptors.c blas_lt/matmul.c)
add_stand_in(cublasLt "" tw-blas-lt tw-blas-typed tw-products)
if(VKFFT_HEADERS)
  file(GLOB fft_sources CONFIGURE_DEPENDS fft/*.c)
  add_part(tw-fft ${fft_sources})
  target_include_directories(tw-fft SYSTEM PRIVATE ${VKFFT_HEADERS})
  # VkFFT is 30,000 lines that print kernels, and optimising them takes minutes. It also converts 2^64 to an integer.
  set_source_files_properties(fft/vkfft.c PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE;-fno-sanitize=undefined")
  add_stand_in(cufft "11;12" tw-fft)
endif()
file(GLOB rand_sources CONFIGURE_DEPENDS rand/*.c)
add_part(tw-rand ${rand_sources})
add_stand_in(curand "" tw-rand)
file(GLOB kernels CONFIGURE_DEPENDS */*.cl blas/*.h fft/layout.h rand/*.h)
set_source_files_properties(blas/blas.c fft/execute.c rand/generate.c
                            PROPERTIES COMPILE_OPTIONS -Wa,-I,${PROJECT_SOURCE_DIR} OBJECT_DEPENDS "${kernels}")

add_unit_tests(LIBRARIES tw-fatbin PkgConfig::COMPRESSION)

set(programs)
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(run ${TWINWARP_BIN}/twinwarp run --quiet)
set(binaries ${CMAKE_CURRENT_SOURCE_DIR}/binaries.sh ${PROJECT_BINARY_DIR})

if(CUDA_CLANG)
  cc_program(saxpy-clang ${PROJECT_SOURCE_DIR}/examples/saxpy.cu)
  # Its host code embeds PTX that no compiler would write.
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/two_kernels)
  add_custom_command(
    OUTPUT two-kernels
    COMMAND ${CUDA_CLANG} -x cuda --cuda-host-only -nocudainc -nocudalib --cuda-path=${here} -isystem ${TWINWARP_LIB}/cuda
            -Xclang -target-sdk-version=12.0 -Xclang -fcuda-include-gpubinary -Xclang ${source}.ptx -c ${source}.cu
    COMMAND $<TARGET_FILE:twinwarp> cc two_kernels.o -o two-kernels
    DEPENDS ${source}.cu ${source}.ptx cudart VERBATIM)
  list(APPEND programs saxpy-clang two-kernels)
endif()
add_command_test(cuda/binaries-from-clang NEEDS llvm LOADS_TWINWARP COMMAND ${binaries} clang)

macro(nvcc_program name)
  if(NVCC)
    nvcc_output(${name} ${ARGN})
    list(APPEND programs ${name})
  endif()
endmacro()

# These options keep out libstdc++, whose first allocation would hide from call_add.cu what twinwarp left on the heap.
nvcc_program(add.o SOURCE programs/add.cu OPTIONS -c -Xcompiler -fPIC,-fno-threadsafe-statics,-fno-exceptions)
nvcc_program(call_add.o SOURCE programs/call_add.cu OPTIONS -c -x c++)
set(add ${here}/call_add.o ${here}/add.o)
nvcc_program(add-static INPUTS ${add})
nvcc_program(add-shared INPUTS ${add} OPTIONS -cudart shared)
nvcc_program(add-without-pie INPUTS ${add} OPTIONS -Xcompiler -no-pie)
nvcc_program(add-lz4 SOURCE programs/add.cu INPUTS ${here}/call_add.o OPTIONS -Xfatbin -compress-all --compress-mode=speed)
nvcc_program(add-without-ptx SOURCE programs/add.cu INPUTS ${here}/call_add.o OPTIONS -gencode arch=compute_90,code=sm_90)
nvcc_program(libadd.so INPUTS ${here}/add.o OPTIONS -shared)
nvcc_program(add-in-library INPUTS ${here}/call_add.o ${here}/libadd.so)
nvcc_program(linked_second.o SOURCE programs/linked_second.cu OPTIONS -dc)
nvcc_program(linked SOURCE programs/linked_first.cu INPUTS ${here}/linked_second.o OPTIONS -rdc=true)
add_executable(open-add programs/open_add.c)
add_nvcc_test(cuda/binaries-from-nvcc COMMAND ${binaries} nvcc)

add_command_test(cuda/exports NEEDS libcudart LOADS_TWINWARP COMMAND ${binaries} exports ${TOOLKIT_CUDART})

nvcc_program(runtime SOURCE runtime.cu OPTIONS -std=c++17 -I${PROJECT_SOURCE_DIR}
             "-DH100_ATTRIBUTES=\"${PROJECT_SOURCE_DIR}/tests/hardware/workloads/h100-cuda-attributes.txt\"")
foreach(mode functional timing)
  foreach(part device graph launch memory stream texture)
    add_nvcc_test(cuda/${part}-${mode} COMMAND ${run} --mode ${mode} --gpu h100,h100 ./runtime ${part})
  endforeach()
endforeach()

add_nvcc_test(cuda/timed COMMAND ${run} ./runtime timed)

nvcc_program(rules SOURCE rules.cu OPTIONS -std=c++17 -lcuda)
add_nvcc_test(cuda/rules COMMAND ${run} --mode functional ./rules graph option sampling)
add_nvcc_test(cuda/rules-timed COMMAND ${run} --set gpu.sms=4 --set l2.bytes=2621440 ./rules timed)

nvcc_program(clusters SOURCE clusters.cu OPTIONS -std=c++17 -lcuda)
foreach(mode functional timing)
  add_nvcc_test(cuda/clusters-${mode} COMMAND ${run} --mode ${mode} ./clusters)
endforeach()

nvcc_program(sharing SOURCE sharing.cu OPTIONS -std=c++17 -lcuda)
add_nvcc_test(cuda/sharing COMMAND ${run} ./sharing)
add_nvcc_test(cuda/sharing-checked COMMAND ${run} --mode functional --check all ./sharing)

nvcc_program(loaded.ptx SOURCE programs/loaded.cu OPTIONS -ptx)
nvcc_program(loaded.fatbin SOURCE programs/loaded.cu OPTIONS -fatbin)
nvcc_program(loaded.cubin SOURCE programs/loaded.cu OPTIONS -cubin)
nvcc_program(loaded-with-lines.cubin SOURCE programs/loaded.cu OPTIONS -cubin -lineinfo)
nvcc_program(driver SOURCE driver.cu OPTIONS -std=c++17 -I${PROJECT_SOURCE_DIR} -lcuda)
foreach(mode functional timing)
  add_nvcc_test(cuda/driver-${mode} COMMAND ${run} --mode ${mode} --gpu h100,h100 ./driver)
endforeach()

set(options_plain -lineinfo)
set(options_debug -G)
set(options_other -rdc=true --use_fast_math --default-stream per-thread)
foreach(build plain debug other)
  nvcc_program(language-${build} SOURCE language.cu
               OPTIONS -std=c++17 -Xptxas -suppress-stack-size-warning -Xnvlink -suppress-stack-size-warning ${options_${build}})
  foreach(mode functional timing)
    add_nvcc_test(cuda/language-${build}-${mode} COMMAND ${run} --mode ${mode} ./language-${build})
  endforeach()
endforeach()
add_custom_target(cuda-test-programs ALL DEPENDS ${programs})

# Thrust and CUB are slow to compile, so a test of its own builds them.
if(NVCC)
  nvcc_output(libraries SOURCE libraries.cu OPTIONS -std=c++17)
  add_custom_target(cuda-libraries DEPENDS libraries)
endif()
add_nvcc_test(cuda/libraries-build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target cuda-libraries)
set_tests_properties(cuda/libraries-build PROPERTIES FIXTURES_SETUP cuda-libraries LABELS slow)
foreach(mode functional timing)
  add_nvcc_test(cuda/libraries-${mode} COMMAND ${run} --mode ${mode} ./libraries)
  set_tests_properties(cuda/libraries-${mode} PROPERTIES FIXTURES_REQUIRED cuda-libraries LABELS slow)
endforeach()
add_nvcc_test(cuda/libraries-checked COMMAND ${run} --mode functional --check all ./libraries)
set_tests_properties(cuda/libraries-checked PROPERTIES FIXTURES_REQUIRED cuda-libraries LABELS slow)

if(NVCC)
  foreach(program waiting guest)
    nvcc_output(${program} SOURCE ${program}.cu OPTIONS -std=c++17)
  endforeach()
  add_custom_target(cuda-host-programs ALL DEPENDS waiting guest)
endif()
add_nvcc_test(cuda/waiting COMMAND ${run} ./waiting)
add_nvcc_test(cuda/guest COMMAND ${TWINWARP_BIN}/twinwarp run --stats guest.jsonl ./guest)

# How CUDA code is found, chosen and compiled.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_python_test(loading/driver-symbols driver_symbols.py ${here}/driver_symbols.txt
                ${PROJECT_SOURCE_DIR}/frontend-cuda/driver/unsupported.def ENVIRONMENT LD_LIBRARY_PATH=${TWINWARP_LIB})

if(NVCC)
  # build_kernels(OUTPUT CODES [OPTION]...): each of the codes is as 90:sm_90, for -gencode.
  macro(build_kernels output codes)
    string(REGEX REPLACE "([0-9a]+):([^ ]+) ?" "-gencode;arch=compute_\\1,code=\\2;" targets "${codes}")
    string(REGEX MATCH "[a-z]+$" form ${output})
    nvcc_output(${output} SOURCE kernels.cu OPTIONS -${form} ${targets} ${ARGN})
    list(APPEND builds ${output})
  endmacro()
  set(options -Xptxas=--fmad=false,-dlcm=cg,--maxntid=256,--minnctapersm=4,-w)
  build_kernels(plain.ptx 90:compute_90)
  build_kernels(plain.fatbin "90:sm_90 90:compute_90")
  build_kernels(options.fatbin "90:sm_90 90:compute_90" ${options})
  build_kernels(options-ptx.fatbin 90:compute_90 ${options})
  build_kernels(options.cubin 90:sm_90 -lineinfo ${options})
  build_kernels(older-ptx.fatbin "75:compute_75 90:sm_90")
  build_kernels(both-sides.fatbin "75:compute_75 90:sm_90 120:compute_120" -DAS_PYTORCH)
  build_kernels(from-older.fatbin "75:sm_90 75:compute_75 80:compute_80")
  build_kernels(specific-ptx.fatbin "90:sm_90 90a:compute_90a 120:compute_120")
  build_kernels(kept-ptx.fatbin 90:sm_90 -lineinfo)
  build_kernels(first.cubin 90:sm_90 -rdc=true -lineinfo -Dreport=other_report -Dbounded=b -Donly_on_hopper=o -Dhungry=h
                -Dchase=c)
  build_kernels(second.cubin 90:sm_90 -rdc=true -lineinfo -Xptxas=--fmad=false)
  add_custom_command(OUTPUT linked.cubin COMMAND ${NVCC} -arch=sm_90 -dlink -cubin first.cubin second.cubin -o linked.cubin
                     DEPENDS first.cubin second.cubin VERBATIM)
  nvcc_output(loading SOURCE loading.cu OPTIONS -std=c++17 -I${PROJECT_SOURCE_DIR} -lcuda)
  nvcc_output(crowded SOURCE crowded.cu)
  nvcc_output(crowded-ptx SOURCE crowded.cu OPTIONS -gencode arch=compute_90,code=compute_90)
  add_custom_target(loading-programs ALL DEPENDS ${builds} linked.cubin loading crowded crowded-ptx)
endif()
add_nvcc_test(loading/code COMMAND ${TWINWARP_BIN}/twinwarp run --quiet --gpu h100,a100,h100 ./loading)
add_python_tests(NEEDS nvcc)

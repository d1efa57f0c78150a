# How CUDA code is found, chosen and compiled.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME loading/driver-symbols
         COMMAND env LD_LIBRARY_PATH=${TWINWARP_LIB} python3 -B ${here}/driver_symbols.py ${here}/driver_symbols.txt
                 ${PROJECT_SOURCE_DIR}/frontend-cuda/driver/unsupported.def)
loads_twinwarp(loading/driver-symbols)

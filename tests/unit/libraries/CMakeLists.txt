# The first GPU has few SMs, so that small products get large tiles too.
file(CONFIGURE OUTPUT small.ini CONTENT "preset = h100\n[gpu]\nsms = 8\n")
add_unit_tests(ENVIRONMENT TWINWARP_GPU=${CMAKE_CURRENT_BINARY_DIR}/small.ini,a100,v100,gtx480 TWINWARP_MODE=functional
                           TWINWARP_QUIET=1
               LIBRARIES tw-products tw-library-call tw-base cudart twinwarp-core twinwarp-icd OpenCL::OpenCL m)

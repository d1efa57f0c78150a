// Every other name of CUDA 12 and 13 is exported too, so that no call slips through to a real runtime. Each fails by
// name.
#include "frontend-cuda/common/runtime.h"

cuda_error refuse_call(const char *call, const char *feature) {
    __attribute__((cleanup(call_leave), unused)) const cuda_error entered = call_enter(call, NEEDS_LOCK);
    return fail(CUDA_NOT_SUPPORTED, "twinwarp does not implement %s", feature);
}

#define MISSING(name)                                                                                                  \
    API(name, void) { return refuse_call(#name, FEATURE); }
#include "frontend-cuda/common/unsupported.def"

// The rest of cuFFT, so that a program which names it loads where NVIDIA's is not installed.
#include "libraries/fft/fft.h"

static fft_status refuse(const char *name, const char *advice) {
    say_error("twinwarp does not implement %s; %s", name, advice);
    return FFT_NOT_SUPPORTED;
}

#define MISSING(name, advice)                                                                                          \
    EXPORT fft_status cufftXt##name(void) { return refuse(__func__, advice); }
#define FOR_GPUS(name) MISSING(name, "make a plan for each GPU")
#define FOR_CALLBACKS(name) MISSING(name, "do a callback's work in a kernel before or after the transform")
// clang-format off
FOR_GPUS(SetGPUs) FOR_GPUS(Malloc) FOR_GPUS(Memcpy) FOR_GPUS(Free) FOR_GPUS(QueryPlan) FOR_GPUS(ExecDescriptor)
FOR_GPUS(ExecDescriptorC2C) FOR_GPUS(ExecDescriptorC2R) FOR_GPUS(ExecDescriptorR2C)
FOR_GPUS(ExecDescriptorZ2Z) FOR_GPUS(ExecDescriptorZ2D) FOR_GPUS(ExecDescriptorD2Z)
FOR_CALLBACKS(SetCallback) FOR_CALLBACKS(SetJITCallback) FOR_CALLBACKS(ClearCallback)
FOR_CALLBACKS(SetCallbackSharedSize) MISSING(MakePlanGuru64, "use cufftXtMakePlanMany")
    // clang-format on

// Under --use_fast_math, these take the place of the single-precision built-ins that math.h has declared.
#pragma once

#include "intrinsics.h"
#include "math.h"

#define TW_FAST __device__ __forceinline__ __attribute__((nodebug)) float
TW_FAST __twinwarp_sin(float x) { return __sinf(x); }
TW_FAST __twinwarp_cos(float x) { return __cosf(x); }
TW_FAST __twinwarp_tan(float x) { return __tanf(x); }
TW_FAST __twinwarp_sincos(float x, float *cosine) { return *cosine = __cosf(x), __sinf(x); }
TW_FAST __twinwarp_exp(float x) { return __expf(x); }
TW_FAST __twinwarp_exp10(float x) { return __exp10f(x); }
TW_FAST __twinwarp_log(float x) { return __logf(x); }
TW_FAST __twinwarp_log2(float x) { return __log2f(x); }
TW_FAST __twinwarp_log10(float x) { return __log10f(x); }
TW_FAST __twinwarp_pow(float x, float y) { return __powf(x, y); }

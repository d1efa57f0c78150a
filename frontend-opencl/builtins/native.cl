// The functions that are one or two instructions of the special-function unit.
#include "builtins.h"

FUNCTION1(float, native_exp2, x) { return __nvvm_ex2_approx_f(x); }
FUNCTION1(float, native_exp, x) { return native_exp2(x * M_LOG2E_F); }
FUNCTION1(float, native_exp10, x) { return native_exp2(x * (float)(M_LN10 / M_LN2)); }
FUNCTION1(float, native_log2, x) { return __nvvm_lg2_approx_f(x); }
FUNCTION1(float, native_log, x) { return native_log2(x) * M_LN2_F; }
FUNCTION1(float, native_log10, x) { return native_log2(x) * (float)(M_LN2 / M_LN10); }
FUNCTION2(float, native_powr, x, y) { return native_exp2(y * native_log2(x)); }
FUNCTION1(float, native_sin, x) { return __nvvm_sin_approx_f(x); }
FUNCTION1(float, native_cos, x) { return __nvvm_cos_approx_f(x); }
FUNCTION2(float, native_divide, x, y) { return __nvvm_div_approx_f(x, y); }
FUNCTION1(float, native_tan, x) { return native_divide(native_sin(x), native_cos(x)); }
FUNCTION1(float, native_recip, x) { return native_divide(1, x); }
FUNCTION1(float, native_sqrt, x) { return __nvvm_sqrt_approx_f(x); }
FUNCTION1(float, native_rsqrt, x) { return __nvvm_rsqrt_approx_f(x); }
FUNCTION1(float, rsqrt, x) { return native_rsqrt(x); }

// OpenCL has no such function. Relaxed maths calls it.
BUILTIN float native_sincos(float x, private float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}
WITH_SECOND_RESULT(float, native_sincos, float)

// The half_ forms may be 8192 ulps off. The unit's logarithms and sines have no such relative bound.
FUNCTION2(float, half_divide, x, y) { return rough_quotient(x, y); }
FUNCTION1(float, half_recip, x) { return rough_quotient(1.0f, x); }
FUNCTION1(float, half_exp, x) { return native_exp(x); }
FUNCTION1(float, half_exp2, x) { return native_exp2(x); }
FUNCTION1(float, half_exp10, x) { return native_exp10(x); }
FUNCTION1(float, half_sqrt, x) { return native_sqrt(x); }
FUNCTION1(float, half_rsqrt, x) { return native_rsqrt(x); }
FUNCTION1(float, half_log, x) { return log(x); }
FUNCTION1(float, half_log2, x) { return log2(x); }
FUNCTION1(float, half_log10, x) { return log10(x); }
FUNCTION1(float, half_sin, x) { return sin(x); }
FUNCTION1(float, half_cos, x) { return cos(x); }
FUNCTION1(float, half_tan, x) { return tan(x); }
FUNCTION2(float, half_powr, x, y) { return powr(x, y); }

#define FAST_GEOMETRY(type)                                                                                            \
    BUILTIN float fast_length(type p) { return native_sqrt(dot(p, p)); }                                               \
    BUILTIN float fast_distance(type p, type q) { return fast_length(p - q); }                                         \
    BUILTIN type fast_normalize(type p) { return dot(p, p) == 0 ? p : p * native_rsqrt(dot(p, p)); }

FAST_GEOMETRY(float)
FAST_GEOMETRY(float2)
FAST_GEOMETRY(float3)
FAST_GEOMETRY(float4)

// The maths library. Its functions are the OpenCL built-ins, which `twinwarp cc` links in under their mangled names,
// and keep to OpenCL's error bounds.
#pragma once

#include "keywords.h"

// clang-format off
#define TW_STRING(text) #text
// `length` is that of OpenCL's name, and `codes` are its parameters as mangled.
#define TW_BUILTIN(result, name, length, codes, ...)                                                                   \
    __device__ result __twinwarp_##name(__VA_ARGS__) __asm__(TW_STRING(_Z##length##name##codes));

#define TW_OF_INTEGER(name, type) TW_DEVICE double name(type x) { return name((double)x); }
#define TW_UNARY(name, length)                                                                                         \
    TW_BUILTIN(float, name, length, f, float)                                                                          \
    TW_BUILTIN(double, name, length, d, double)                                                                        \
    TW_DEVICE float name##f(float x) { return __twinwarp_##name(x); }                                                  \
    TW_DEVICE float name(float x) { return __twinwarp_##name(x); }                                                     \
    TW_DEVICE double name(double x) { return __twinwarp_##name(x); }                                                   \
    TW_OF_INTEGER(name, int) TW_OF_INTEGER(name, unsigned) TW_OF_INTEGER(name, long)                                   \
    TW_OF_INTEGER(name, unsigned long) TW_OF_INTEGER(name, long long)                                                  \
    namespace std { using ::name, ::name##f; }
#define TW_BINARY(name, length)                                                                                        \
    TW_BUILTIN(float, name, length, ff, float, float)                                                                  \
    TW_BUILTIN(double, name, length, dd, double, double)                                                               \
    TW_DEVICE float name##f(float x, float y) { return __twinwarp_##name(x, y); }                                      \
    TW_DEVICE float name(float x, float y) { return __twinwarp_##name(x, y); }                                         \
    TW_DEVICE double name(double x, double y) { return __twinwarp_##name(x, y); }                                      \
    namespace std { using ::name, ::name##f; }

TW_UNARY(sin, 3) TW_UNARY(cos, 3) TW_UNARY(tan, 3) TW_UNARY(sinpi, 5) TW_UNARY(cospi, 5)
TW_UNARY(asin, 4) TW_UNARY(acos, 4) TW_UNARY(atan, 4) TW_BINARY(atan2, 5) TW_BINARY(hypot, 5)
TW_UNARY(sinh, 4) TW_UNARY(cosh, 4) TW_UNARY(tanh, 4) TW_UNARY(asinh, 5) TW_UNARY(acosh, 5) TW_UNARY(atanh, 5)
TW_UNARY(exp, 3) TW_UNARY(exp2, 4) TW_UNARY(exp10, 5) TW_UNARY(expm1, 5) TW_BINARY(pow, 3)
TW_UNARY(log, 3) TW_UNARY(log2, 4) TW_UNARY(log10, 5) TW_UNARY(log1p, 5) TW_UNARY(logb, 4)
TW_UNARY(sqrt, 4) TW_UNARY(rsqrt, 5) TW_UNARY(cbrt, 4)
TW_UNARY(erf, 3) TW_UNARY(erfc, 4) TW_UNARY(tgamma, 6) TW_UNARY(lgamma, 6)
TW_UNARY(fabs, 4) TW_UNARY(floor, 5) TW_UNARY(ceil, 4) TW_UNARY(trunc, 5) TW_UNARY(round, 5) TW_UNARY(rint, 4)
TW_BINARY(fmin, 4) TW_BINARY(fmax, 4) TW_BINARY(fdim, 4) TW_BINARY(fmod, 4) TW_BINARY(remainder, 9)
TW_BINARY(copysign, 8) TW_BINARY(nextafter, 9)
TW_BUILTIN(float, ldexp, 5, fi, float, int) TW_BUILTIN(double, ldexp, 5, di, double, int)
TW_BUILTIN(float, frexp, 5, fPi, float, int *) TW_BUILTIN(double, frexp, 5, dPi, double, int *)
TW_BUILTIN(float, modf, 4, fPf, float, float *) TW_BUILTIN(double, modf, 4, dPd, double, double *)
TW_BUILTIN(float, sincos, 6, fPf, float, float *) TW_BUILTIN(double, sincos, 6, dPd, double, double *)
TW_BUILTIN(int, ilogb, 5, f, float) TW_BUILTIN(int, ilogb, 5, d, double)

// The reciprocal may be in range where the length is not.
template <class T> TW_DEVICE T __twinwarp_rhypot(T x, T y) {
    T scale = fabs(x) > 1 || fabs(y) > 1 ? T(0.25) : T(256);
    return scale / hypot(x * scale, y * scale);
}
TW_DEVICE float rhypotf(float x, float y) { return __twinwarp_rhypot(x, y); }
TW_DEVICE double rhypot(double x, double y) { return __twinwarp_rhypot(x, y); }

// In the lower tail the rounding of erfc's argument would cost hundreds of ulps, so the slope there makes it good.
template <class T> TW_DEVICE T __twinwarp_normcdf(T x) {
    constexpr double root = -0.70710678118654752, root_low = 4.8336466567264567e-17;
    T high = x * T(root), half = erfc(high) / 2;
    if (!(x < -1 && x > -40)) return half;
    T rest = sizeof(T) == sizeof(float) ? __builtin_fmaf(x, root, -high) : __builtin_fma(x, root, -high);
    return half - half * (2 * high * (rest + x * T(root - T(root) + root_low)));
}

// Those of other shapes, in one precision and under one of its names.
#define TW_OTHERS(T, f, builtin_f)                                                                                     \
    TW_DEVICE T fma##f(T x, T y, T z) { return __builtin_fma##builtin_f(x, y, z); }                                    \
    TW_DEVICE T ldexp##f(T x, int power) { return __twinwarp_ldexp(x, power); }                                        \
    TW_DEVICE T scalbn##f(T x, int power) { return __twinwarp_ldexp(x, power); }                                       \
    TW_DEVICE T frexp##f(T x, int *power) { return __twinwarp_frexp(x, power); }                                       \
    TW_DEVICE T modf##f(T x, T *whole) { return __twinwarp_modf(x, whole); }                                           \
    TW_DEVICE int ilogb##f(T x) { return __twinwarp_ilogb(x); }                                                        \
    TW_DEVICE void sincos##f(T x, T *sine, T *cosine) { *sine = __twinwarp_sincos(x, cosine); }                        \
    TW_DEVICE void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); }                      \
    TW_DEVICE T nearbyint##f(T x) { return rint(x); }                                                                  \
    TW_DEVICE long lrint##f(T x) { return rint(x); }                                                                   \
    TW_DEVICE long long llrint##f(T x) { return rint(x); }                                                             \
    TW_DEVICE long lround##f(T x) { return round(x); }                                                                 \
    TW_DEVICE long long llround##f(T x) { return round(x); }                                                           \
    TW_DEVICE T rcbrt##f(T x) { return 1 / cbrt(x); }                                                                  \
    TW_DEVICE T normcdf##f(T x) { return __twinwarp_normcdf(x); }
TW_OTHERS(float, f, f)
TW_OTHERS(float, , f)
TW_OTHERS(double, , )

#define TW_TESTS(T)                                                                                                    \
    TW_DEVICE bool isnan(T x) { return __builtin_isnan(x); }                                                           \
    TW_DEVICE bool isinf(T x) { return __builtin_isinf(x); }                                                           \
    TW_DEVICE bool isfinite(T x) { return __builtin_isfinite(x); }                                                     \
    TW_DEVICE bool signbit(T x) { return __builtin_signbit(x); }                                                       \
    TW_DEVICE T abs(T x) { return fabs(x); }                                                                           \
    TW_DEVICE double pow(T x, int power) { return pow(double(x), double(power)); }
TW_TESTS(float)
TW_TESTS(double)
TW_DEVICE int abs(int x) { return x < 0 ? -x : x; }
TW_DEVICE long abs(long x) { return x < 0 ? -x : x; }
TW_DEVICE long long abs(long long x) { return x < 0 ? -x : x; }
TW_DEVICE long labs(long x) { return abs(x); }
TW_DEVICE long long llabs(long long x) { return abs(x); }
TW_DEVICE float fdividef(float x, float y) { return x / y; }
namespace std {
using ::abs, ::fma, ::fmaf, ::frexp, ::ilogb, ::isfinite, ::isinf, ::isnan, ::labs, ::ldexp, ::llabs, ::llrint, ::llround;
using ::lrint, ::lround, ::modf, ::nearbyint, ::scalbn, ::signbit;
}

// These serve the host too, as in CUDA.
#define TW_EXTREMES(A, B, least, most)                                                                                 \
    __host__ TW_DEVICE auto min(A a, B b) -> decltype(a + b) { decltype(a + b) x = a, y = b; return least; } \
    __host__ TW_DEVICE auto max(A a, B b) -> decltype(a + b) { decltype(a + b) x = a, y = b; return most; }
#define TW_WHOLE_EXTREMES(T)                                                                                           \
    TW_EXTREMES(T, T, x < y ? x : y, x > y ? x : y) TW_EXTREMES(unsigned T, unsigned T, x < y ? x : y, x > y ? x : y)  \
    TW_EXTREMES(T, unsigned T, x < y ? x : y, x > y ? x : y) TW_EXTREMES(unsigned T, T, x < y ? x : y, x > y ? x : y)
TW_WHOLE_EXTREMES(int)
TW_WHOLE_EXTREMES(long)
TW_WHOLE_EXTREMES(long long)
TW_EXTREMES(float, float, __builtin_fminf(x, y), __builtin_fmaxf(x, y))
TW_EXTREMES(double, double, __builtin_fmin(x, y), __builtin_fmax(x, y))
TW_EXTREMES(float, double, __builtin_fmin(x, y), __builtin_fmax(x, y))
TW_EXTREMES(double, float, __builtin_fmin(x, y), __builtin_fmax(x, y))
// clang-format on

// A loop for each maths function and precision, which sums it over an x and a y that lie between 0 and 1.
#include "dialect.h"

#ifdef __CUDACC__
#pragma nv_diag_suppress 177 // most leave y unused
#define pown(x, n) pow(x, (real)(n))
#endif

#define FUNCTION(name, type, ...)                                                                                      \
    KERNEL void name(GLOBAL type *out, int points) {                                                                   \
        typedef type real;                                                                                             \
        int i = ID;                                                                                                    \
        real x = (1 + i % 61) * (real)0.015625, y = (1 + i % 53) * (real)0.015625, sum = 0;                            \
        for (int k = 0; k < points; k++, x *= (real)0.998046875) sum += __VA_ARGS__;                                   \
        out[i] = sum;                                                                                                  \
    }

// functions: 2 of 512; new_floats 256
FUNCTION(divide_float, float, x / y)
// functions: 2 of 512; new_floats 256
FUNCTION(reciprocal_float, float, 1 / x)
// functions: 2 of 512; new_floats 256
FUNCTION(sqrt_float, float, sqrt(x))
// functions: 2 of 512; new_floats 256
FUNCTION(rsqrt_float, float, rsqrt(x))
// functions: 2 of 512; new_floats 256
FUNCTION(cbrt_float, float, cbrt(x))
// functions: 2 of 512; new_floats 256
FUNCTION(exp_float, float, exp(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(exp2_float, float, exp2(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(exp10_float, float, exp10(x))
// functions: 2 of 512; new_floats 256
FUNCTION(expm1_float, float, expm1(x))
// functions: 2 of 512; new_floats 256
FUNCTION(log_float, float, log(x))
// functions: 2 of 512; new_floats 256
FUNCTION(log2_float, float, log2(x))
// functions: 2 of 512; new_floats 256
FUNCTION(log10_float, float, log10(x))
// functions: 2 of 512; new_floats 256
FUNCTION(log1p_float, float, log1p(x))
// functions: 2 of 512; new_floats 256
FUNCTION(pow_float, float, pow(x, y + x))
// functions: 2 of 512; new_floats 256
FUNCTION(pow_fixed_float, float, pow(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(pow_square_float, float, pow(x, (real)2))
// functions: 2 of 512; new_floats 256
FUNCTION(pown_float, float, pown(x, 1 + (i & 7)))
// functions: 2 of 512; new_floats 256
FUNCTION(sin_float, float, sin(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(cos_float, float, cos(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(tan_float, float, tan(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(sinpi_float, float, sinpi(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(cospi_float, float, cospi(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(sincos_float, float, ({ real s, c; SINCOS(8 * x, s, c); s * y + c; }))
// functions: 2 of 512; new_floats 256
FUNCTION(asin_float, float, asin(x))
// functions: 2 of 512; new_floats 256
FUNCTION(acos_float, float, acos(x))
// functions: 2 of 512; new_floats 256
FUNCTION(atan_float, float, atan(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(atan2_float, float, atan2(y, x))
// functions: 2 of 512; new_floats 256
FUNCTION(sinh_float, float, sinh(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(cosh_float, float, cosh(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(tanh_float, float, tanh(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(asinh_float, float, asinh(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(acosh_float, float, acosh(1 + x))
// functions: 2 of 512; new_floats 256
FUNCTION(atanh_float, float, atanh(x))
// functions: 2 of 512; new_floats 256
FUNCTION(erf_float, float, erf(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(erfc_float, float, erfc(2 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(hypot_float, float, hypot(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(fmod_float, float, fmod(100 * x, y + 1))
// functions: 2 of 512; new_floats 256
FUNCTION(remainder_float, float, remainder(100 * x, y + 1))
// functions: 2 of 512; new_floats 256
FUNCTION(remquo_float, float, ({ int q; real rest = remquo(100 * x, y + 1, &q); rest + (q & 7); }))
// functions: 2 of 512; new_floats 256
FUNCTION(fma_float, float, fma(x, y, x))
// functions: 2 of 512; new_floats 256
FUNCTION(fabs_float, float, fabs(x - y))
// functions: 2 of 512; new_floats 256
FUNCTION(copysign_float, float, copysign(x, x - y))
// functions: 2 of 512; new_floats 256
FUNCTION(fmax_float, float, fmax(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(fmin_float, float, fmin(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(fdim_float, float, fdim(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(nextafter_float, float, nextafter(x, y))
// functions: 2 of 512; new_floats 256
FUNCTION(isnan_float, float, isnan(x - y) ? y : x)
// functions: 2 of 512; new_floats 256
FUNCTION(isinf_float, float, isinf(x - y) ? y : x)
// functions: 2 of 512; new_floats 256
FUNCTION(ceil_float, float, ceil(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(trunc_float, float, trunc(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(rint_float, float, rint(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(floor_float, float, floor(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(round_float, float, round(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(modf_float, float, ({ real whole, part = modf(8 * x, &whole); part * y + whole; }))
// functions: 2 of 512; new_floats 256
FUNCTION(ldexp_float, float, ldexp(x, (int)(8 * y)))
// functions: 2 of 512; new_floats 256
FUNCTION(ldexp_varying_float, float, ldexp(y, (int)(8 * x)))
// functions: 2 of 512; new_floats 256
FUNCTION(frexp_float, float, ({ int n; real part = frexp(x, &n); part + n; }))
// functions: 2 of 512; new_floats 256
FUNCTION(ilogb_float, float, ilogb(x))
// functions: 2 of 512; new_floats 256
FUNCTION(logb_float, float, logb(x))
// functions: 2 of 512; new_floats 256
FUNCTION(lgamma_float, float, lgamma(8 * x))
// functions: 2 of 512; new_floats 256
FUNCTION(tgamma_float, float, tgamma(8 * x))

// functions: 2 of 512; new_doubles 256
FUNCTION(divide_double, double, x / y)
// functions: 2 of 512; new_doubles 256
FUNCTION(reciprocal_double, double, 1 / x)
// functions: 2 of 512; new_doubles 256
FUNCTION(sqrt_double, double, sqrt(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(rsqrt_double, double, rsqrt(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(cbrt_double, double, cbrt(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(exp_double, double, exp(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(exp2_double, double, exp2(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(exp10_double, double, exp10(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(expm1_double, double, expm1(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(log_double, double, log(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(log2_double, double, log2(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(log10_double, double, log10(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(log1p_double, double, log1p(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(pow_double, double, pow(x, y + x))
// functions: 2 of 512; new_doubles 256
FUNCTION(pow_fixed_double, double, pow(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(pow_square_double, double, pow(x, (real)2))
// functions: 2 of 512; new_doubles 256
FUNCTION(pown_double, double, pown(x, 1 + (i & 7)))
// functions: 2 of 512; new_doubles 256
FUNCTION(sin_double, double, sin(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(cos_double, double, cos(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(tan_double, double, tan(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(sinpi_double, double, sinpi(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(cospi_double, double, cospi(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(sincos_double, double, ({ real s, c; SINCOS(8 * x, s, c); s * y + c; }))
// functions: 2 of 512; new_doubles 256
FUNCTION(asin_double, double, asin(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(acos_double, double, acos(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(atan_double, double, atan(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(atan2_double, double, atan2(y, x))
// functions: 2 of 512; new_doubles 256
FUNCTION(sinh_double, double, sinh(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(cosh_double, double, cosh(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(tanh_double, double, tanh(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(asinh_double, double, asinh(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(acosh_double, double, acosh(1 + x))
// functions: 2 of 512; new_doubles 256
FUNCTION(atanh_double, double, atanh(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(erf_double, double, erf(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(erfc_double, double, erfc(2 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(hypot_double, double, hypot(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(fmod_double, double, fmod(100 * x, y + 1))
// functions: 2 of 512; new_doubles 256
FUNCTION(remainder_double, double, remainder(100 * x, y + 1))
// functions: 2 of 512; new_doubles 256
FUNCTION(remquo_double, double, ({ int q; real rest = remquo(100 * x, y + 1, &q); rest + (q & 7); }))
// functions: 2 of 512; new_doubles 256
FUNCTION(fma_double, double, fma(x, y, x))
// functions: 2 of 512; new_doubles 256
FUNCTION(fabs_double, double, fabs(x - y))
// functions: 2 of 512; new_doubles 256
FUNCTION(copysign_double, double, copysign(x, x - y))
// functions: 2 of 512; new_doubles 256
FUNCTION(fmax_double, double, fmax(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(fmin_double, double, fmin(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(fdim_double, double, fdim(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(nextafter_double, double, nextafter(x, y))
// functions: 2 of 512; new_doubles 256
FUNCTION(isnan_double, double, isnan(x - y) ? y : x)
// functions: 2 of 512; new_doubles 256
FUNCTION(isinf_double, double, isinf(x - y) ? y : x)
// functions: 2 of 512; new_doubles 256
FUNCTION(ceil_double, double, ceil(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(trunc_double, double, trunc(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(rint_double, double, rint(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(floor_double, double, floor(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(round_double, double, round(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(modf_double, double, ({ real whole, part = modf(8 * x, &whole); part * y + whole; }))
// functions: 2 of 512; new_doubles 256
FUNCTION(ldexp_double, double, ldexp(x, (int)(8 * y)))
// functions: 2 of 512; new_doubles 256
FUNCTION(ldexp_varying_double, double, ldexp(y, (int)(8 * x)))
// functions: 2 of 512; new_doubles 256
FUNCTION(frexp_double, double, ({ int n; real part = frexp(x, &n); part + n; }))
// functions: 2 of 512; new_doubles 256
FUNCTION(ilogb_double, double, ilogb(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(logb_double, double, logb(x))
// functions: 2 of 512; new_doubles 256
FUNCTION(lgamma_double, double, lgamma(8 * x))
// functions: 2 of 512; new_doubles 256
FUNCTION(tgamma_double, double, tgamma(8 * x))

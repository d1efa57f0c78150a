// libclc's maths is written for any GPU and takes about twice the instructions that NVIDIA's does. These forms use
// fused multiply-add and the special-function unit, and branch where NVIDIA's do, so that they cost about as much.
// This file has what differs between float and double; the math_*.h files have what is written once for both.
#include "builtins.h"
#include "coefficients.h"

// clang stops declaring a name on demand once one of its overloads is defined.
#include <opencl-c.h>

// An unevaluated sum, with about twice the precision.
#define PAIR(type)                                                                                                     \
    typedef struct {                                                                                                   \
        type high, low;                                                                                                \
    } type##_pair;                                                                                                     \
    HELPER type##_pair exact_product(type a, type b) { return (type##_pair){a * b, fma(a, b, -(a * b))}; }             \
    /* The first term is the larger, or zero. */                                                                       \
    HELPER type##_pair exact_sum(type a, type b) { return (type##_pair){a + b, (a - (a + b)) + b}; }                   \
    /* Both values are computed, where ?: might branch around one. */                                                  \
    HELPER type either(bool is_first, type first, type second) { return is_first ? first : second; }                   \
    HELPER type horner(constant type *terms, int count, type x) {                                                      \
        type sum = terms[count - 1];                                                                                   \
        _Pragma("unroll") for (int i = count - 2; i >= 0; i--) sum = fma(sum, x, terms[i]);                            \
        return sum;                                                                                                    \
    }
PAIR(float)
PAIR(double)
#define HORNER(terms, x) horner(terms, sizeof terms / sizeof *terms, x)

#define LOG10_2 0x1.34413509f79ffp-2
// What ln(2) lacks once it is rounded to the type.
#define LN2_LOW_float -0x1.05c61p-29f
#define LN2_LOW_double 0x1.abc9e3b39803fp-56

// Adding one of these rounds a number to an integer, which is then in the low bits of the sum.
#define ROUNDER_float 0x1.8p23f
#define ROUNDER_double 0x1.8p52
HELPER int rounded(float sum) { return as_int(sum) - as_int(ROUNDER_float); }
HELPER int rounded(double sum) { return as_int2(sum).x; }

HELPER int nearest_int(float x) { return __nvvm_f2i_rn(x); }
HELPER int nearest_int(double x) { return __nvvm_d2i_rn(x); }

// A double is two registers. LLVM would part and join them with 64-bit shifts and masks.
HELPER int high_word(double x) { return __nvvm_d2i_hi(x); }

HELPER int stored_exponent(float x) { return as_int(x) >> 23 & 0xff; }
HELPER int stored_exponent(double x) { return high_word(x) >> 20 & 0x7ff; }

// x 2^n, where both it and x are normal, or n is 0.
HELPER float shifted(float x, int n) { return as_float(as_int(x) + (n << 23)); }
HELPER double shifted(double x, int n) { return __nvvm_lohi_i2d(__nvvm_d2i_lo(x), high_word(x) + (n << 20)); }

HELPER float power_of_two(float unused, int n) { return as_float((n + 127) << 23); }
HELPER double power_of_two(double unused, int n) { return __nvvm_lohi_i2d(0, (n + 1023) << 20); }

// Of a normal number whose reciprocal is normal, to about an ulp.
HELPER float reciprocal(float x) { return __nvvm_rcp_approx_ftz_f(x); }
HELPER double reciprocal(double x) {
    double guess = __nvvm_rcp_approx_ftz_d(x), error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

// Splits a positive number into 2^exponent and a factor within sqrt(2) of 1, which it returns.
HELPER float split_normal(float x, int *exponent) {
    *exponent = (as_int(x) - as_int(M_SQRT1_2_F)) >> 23;
    return shifted(x, -*exponent);
}

HELPER double split_normal(double x, int *exponent) {
    *exponent = (high_word(x) - as_int2(M_SQRT1_2).y) >> 20;
    return shifted(x, -*exponent);
}

// Likewise if it may be denormal.
#define SPLIT(type, least_normal)                                                                                      \
    HELPER type split(type x, type *exponent) {                                                                        \
        bool is_tiny = x < least_normal;                                                                               \
        int whole;                                                                                                     \
        type factor = split_normal(is_tiny ? x * 0x1p54f : x, &whole);                                                 \
        *exponent = is_tiny ? whole - 54 : whole;                                                                      \
        return factor;                                                                                                 \
    }
SPLIT(float, FLT_MIN)
SPLIT(double, DBL_MIN)

// Exponentials

// 2^(x * rate + extra - shift), where `rate` is a pair whose low part is positive, and `extra` is tiny. The whole part
// of the power is kept to the exponents of normal numbers, which one saturating instruction does.
HELPER float scaled_exp2(float x, float_pair rate, float extra, int shift) {
    float sum = fma(__nvvm_saturate_f(fma(x, rate.high / 252, 0.5f)), 252.0f, ROUNDER_float + 1 - shift);
    float fraction = fma(x, rate.high, ROUNDER_float + 127 - shift - sum);
    return __nvvm_ex2_approx_ftz_f(fma(x, rate.low, fraction) + extra) * as_float(as_int(sum) << 23);
}

// e^(high + low) / 2^shift
HELPER float exp_of_sum(float high, float low, int shift) {
    return scaled_exp2(high, (float_pair){M_LOG2E_F, M_LOG2E - M_LOG2E_F}, low * M_LOG2E_F, shift);
}

FUNCTION1(float, exp2, x) { return __nvvm_ex2_approx_f(x); }

FUNCTION1(float, exp10, x) {
    const double rate = M_LN10 / M_LN2;
    return scaled_exp2(x, (float_pair){rate, rate - (float)rate}, -0.0f, 0);
}

// 2^n * e^r, of which `x` is the natural logarithm within a factor of 4. Past `safe`, 2^n may not be a normal number.
HELPER double finish_exp(double x, double safe, int n, double r) {
    double value = fma(fma(HORNER(expm1_double, r), r, 1.0), r, 1.0);
    double result = shifted(value, n);
    if (RARELY(!(fabs(x) < safe)))
        result = fabs(x) < 1.5 * safe ? shifted(value, n >> 1) * power_of_two(x, n - (n >> 1))
                 : x < 0              ? 0
                                      : x + INFINITY;
    return result;
}

HELPER double exp_of_sum(double high, double low, int shift) {
    double sum = fma(high, M_LOG2E, ROUNDER_double), n = sum - ROUNDER_double;
    return finish_exp(high, 700.0, rounded(sum) - shift, fma(n, -LN2_LOW_double, fma(n, -M_LN2, high)) + low);
}

FUNCTION1(double, exp2, x) {
    double sum = x + ROUNDER_double;
    return finish_exp(x, 1010.0, rounded(sum), (x - (sum - ROUNDER_double)) * M_LN2);
}

FUNCTION1(double, exp10, x) {
    double sum = fma(x, M_LN10 / M_LN2, ROUNDER_double), n = sum - ROUNDER_double;
    return finish_exp(x, 300.0, rounded(sum), fma(n, 0x1.9dc1da994fd21p-59, fma(n, -LOG10_2, x)) * M_LN10);
}

// Logarithms. Each is multiplied by `scale`, whose low part is 0 if it is 1.

HELPER float log_near_one(float f) { return fma(HORNER(log1p_float, f) * f, f, f); }

// The exponent of x, in its place among a float's bits, for a factor within sqrt(2) of 1.
HELPER int exponent_bits(float x) { return (as_int(x) - as_int(M_SQRT1_2_F)) & -(1 << 23); }

HELPER bool is_positive_and_finite(float x) { return as_uint(x) - 1 < as_uint(FLT_MAX); }
HELPER bool is_positive_and_finite(double x) { return as_ulong(x) - 1 < as_ulong(DBL_MAX); }

// The special-function unit knows the answers for zero, infinity and negative numbers.
HELPER float logarithm(float x, double_pair scale) {
    bool is_tiny = x < FLT_MIN;
    if (is_tiny) x *= 0x1p24f;
    int bits = exponent_bits(x);
    float exponent = fma(bits, 0x1p-23f, is_tiny ? -24.0f : 0), f = as_float(as_int(x) - bits) - 1;
    float usual = fma(exponent, (float)(scale.high * M_LN2), log_near_one(f) * (float)scale.high);
    float special = __nvvm_lg2_approx_ftz_f(x);
    return is_positive_and_finite(x) ? usual : special;
}

// (1 + x) / 2^n - 1 is x / 2^n - (1 - 1 / 2^n), in which the low bits of x survive, and the sign of a zero.
FUNCTION1(float, log1p, x) {
    int bits = -exponent_bits(1 + x);
    float f = as_float(as_int(x) + bits) - fma(as_float(as_int(4.0f) + bits), -0.25f, 1.0f);
    if (RARELY(!is_positive_and_finite(1 + x))) return __nvvm_lg2_approx_ftz_f(1 + x);
    return fma(bits, -0x1p-23f * M_LN2_F, log_near_one(f));
}

// ln(1 + f) is 2 atanh(s) for s = f / (2 + f). This is atanh(s) - s, plus `low`.
HELPER double atanh_excess(double s, double low) {
    return fma(fma(HORNER(atanh_double, s * s), s * s, 1.0 / 3) * (s * s), s, low);
}

// The roundings of s and of the sum are made good, for less than an ulp.
HELPER double scaled_log(double f, double exponent, double_pair scale) {
    double inverse = reciprocal(2 + f), s = f * inverse, tail = atanh_excess(s, fma(-s, f, fma(s, -2.0, f)) * inverse);
    double high = fma(exponent, M_LN2, s + s), low = fma(exponent, M_LN2, -high) + (s + s);
    low = fma(exponent, LN2_LOW_double, fma(tail, 2.0, low));
    return scale.low == 0 ? high + low : fma(high, scale.high, fma(high, scale.low, low * scale.high));
}

HELPER double special_log(double x) { return x == 0 ? -INFINITY : x > 0 ? x : NAN; }

HELPER double logarithm(double x, double_pair scale) {
    double exponent, f = split(x, &exponent) - 1;
    return RARELY(!is_positive_and_finite(x)) ? special_log(x) : scaled_log(f, exponent, scale);
}

// Near 0, 2 s is x - x s. Elsewhere it goes as for a float.
FUNCTION1(double, log1p, x) {
    int n;
    split_normal(1 + x, &n);
    if (n == 0) {
        double s = x / (2 + x);
        return x - fma(atanh_excess(s, 0), -2.0, x * s);
    }
    if (RARELY((uint)high_word(1 + x) - 1 >= as_uint2(DBL_MAX).y)) return special_log(1 + x);
    return scaled_log(shifted(x, -n) + fma(power_of_two(x, 2 - n), 0.25, -1.0), n, (double_pair){1, 0});
}

// Roots

// To about an ulp.
HELPER float rough_sqrt(float x) { return __nvvm_sqrt_approx_f(x); }
HELPER double rough_sqrt(double x) { return sqrt(x); }

FUNCTION1(double, rsqrt, x) { return __nvvm_rsqrt_approx_d(x); }

// A step of Newton's method refines a times a rough a^(-2/3).
HELPER float positive_cbrt(float a) {
    float inverse = __nvvm_ex2_approx_ftz_f(__nvvm_lg2_approx_f(a) * (-2.0f / 3)), root = a * inverse;
    return fma(fma(-root, root * inverse, 1.0f), root * (1.0f / 3), root);
}

HELPER double positive_cbrt(double a) {
    bool is_tiny = a < DBL_MIN;
    if (is_tiny) a *= 0x1p54;
    int third = ((uint)high_word(a) >> 20) / 3 - 1023 / 3;
    double reduced = shifted(a, -3 * third);
    double root = __nvvm_ex2_approx_ftz_f(__nvvm_lg2_approx_ftz_f(reduced) * (1.0f / 3));
    for (int step = 0; step < 2; step++) root = fma(fma(-reduced, reciprocal(root * root), root), -1.0 / 3, root);
    return shifted(root, is_tiny ? third - 54 / 3 : third);
}

// Angles

// sin(r + quarters pi / 2), for |r| <= pi / 4.
HELPER float sine(float r, int quarters) {
    float z = r * r, value = quarters & 1 ? fma(HORNER(cos_float, z), z, 1.0f) : fma(HORNER(sin_float, z) * z, r, r);
    return quarters & 2 ? -value : value;
}

HELPER double sine(double r, int quarters) {
    double z = r * r, value;
    if (quarters & 1)
        value = fma(HORNER(cos_double, z), z, 1.0);
    else
        value = fma(HORNER(sin_double, z) * z, r, r);
    return __nvvm_lohi_i2d(__nvvm_d2i_lo(value), high_word(value) ^ (quarters & 2) << 30);
}

// Returns x - k pi / 2 and k modulo 4 for the nearest k, by multiplying x with those 192 bits of 2 / pi that neither
// give whole turns nor vanish. |x| is at least 1.
HELPER double2 reduce_huge_angle(double x) {
    if (!isfinite(x)) return (double2)(x - x, 0);
    ulong mantissa = as_ulong(x) % (1ul << 52) + (1ul << 52);
    int first_bit = stored_exponent(x) - 1075 + 62, shift = first_bit % 64;
    ulong window[3];
    for (int i = 0; i < 3; i++)
        window[i] = two_over_pi[first_bit / 64 + i] << shift | two_over_pi[first_bit / 64 + i + 1] >> 1 >> (63 - shift);
    ulong carried = mul_hi(mantissa, window[2]), low = mantissa * window[1] + carried;
    ulong high = mantissa * window[0] + mul_hi(mantissa, window[1]) + (low < carried);

    double quarter_turns = (high + (1ul << 61)) >> 62;
    double upper = (long)(high << 2 | low >> 62), lower = (double)(low << 2) * 0x1p-64;
    double rest = fma(upper, M_PI_2, fma(upper, 0x1.1a62633145c07p-54, lower * M_PI_2)) * 0x1p-64;
    return x < 0 ? (double2)(-rest, -quarter_turns) : (double2)(rest, quarter_turns);
}

// Remainders. These give a modulo b, for a finite a >= b > 0, and some the low bits of the quotient.

// For a quotient below 2^20, where a rough one rounds to the right whole number or to the next.
HELPER float near_modulo(float a, float b) {
    float rest = fma(-rint(rough_quotient(a, b)), b, a);
    return rest < 0 ? rest + b : rest;
}

HELPER float modulo(float a, float b) {
#pragma nounroll
    while (RARELY(a >= b * 0x1p20f)) a = near_modulo(a, ldexp(b, ilogb(a) - ilogb(b) - 19));
    return near_modulo(a, b);
}

// A bit at a time, so that the cost grows with the quotient's length as NVIDIA's does.
HELPER float modulo(float a, float b, uint *quotient) {
    int places = ilogb(a) - ilogb(b);
    *quotient = 0;
#pragma nounroll
    for (b = ldexp(b, places); places >= 0; places--, b *= 0.5f) {
        *quotient = 2 * *quotient + (a >= b);
        a = a >= b ? a - b : a;
    }
    return a;
}

// The 53 bits of a positive, finite number, and its exponent as stored: below 1 for a denormal number.
HELPER long significand(double x, int *exponent) {
    bool is_tiny = x < DBL_MIN;
    if (is_tiny) x *= 0x1p54;
    *exponent = stored_exponent(x) - (is_tiny ? 54 : 0);
    return as_ulong(x) % (1ul << 52) + (1ul << 52);
}

HELPER double modulo(double a, double b, uint *quotient) {
    int a_exponent, b_exponent;
    long rest = significand(a, &a_exponent), divisor = significand(b, &b_exponent);
    *quotient = 0;
#pragma unroll 4
    for (int place = a_exponent; place >= b_exponent; place--) {
        *quotient = 2 * *quotient + (rest >= divisor);
        rest = 2 * (rest >= divisor ? rest - divisor : rest);
    }
    return ldexp((double)rest, b_exponent - 1023 - 53);
}

HELPER double modulo(double a, double b) {
    uint quotient;
    return modulo(a, b, &quotient);
}

FUNCTION1(float, erf, x) {
    float a = fmin(fabs(x), 4.0f), small = fma(HORNER(small_erf_float, x * x), x, x);
    float large = copysign(1 - __nvvm_ex2_approx_ftz_f(HORNER(erf_float, a) * (a * -M_LOG2E_F)), x);
    return fabs(x) > 1 ? large : small;
}

#define JOIN(a, b) a##b
#define EXPANDED_JOIN(a, b) JOIN(a, b)
#define TYPED(prefix) EXPANDED_JOIN(prefix##_, real)
#define pair EXPANDED_JOIN(real, _pair)
#define POLYNOMIAL(name, x) HORNER(TYPED(name), x)
#define ROUNDER TYPED(ROUNDER)
#define R(number) ((real)(number))
// Adding it changes nothing, not even a zero's sign.
#define NOTHING R(-0.0)

#define real float
#define BY_TYPE(for_float, for_double) (for_float)
#include "math_exponential.h"
#include "math_trigonometric.h"
#include "math_parts.h"
#include "math_special.h"
#undef real
#undef BY_TYPE

#define real double
#define BY_TYPE(for_float, for_double) (for_double)
#include "math_exponential.h"
#include "math_trigonometric.h"
#include "math_parts.h"
#include "math_special.h"

FUNCTION1(double, erf, x) {
    double a = at_most(fabs(x), 6.0);
    return copysign(expm1_in_range(-a * HORNER(erf_double, a)), x);
}

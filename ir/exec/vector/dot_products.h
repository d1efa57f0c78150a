// The tensor core's arithmetic: one column of D at a time, for 16 of its rows at once.
#pragma once

#include "ir/exec/vector/lanes.h"
#include "ir/formats/numbers.h"

#include <fenv.h>
#include <math.h>

enum { MOST_LINES = 32, MOST_WORDS = 16, MOST_TERMS = 32, BAND = 16 };
#define EVERY_ROW(row) for (unsigned row = 0; row < BAND; row++)

// A matrix as words of its lines: [position][line]. A double takes two positions, its low word first.
struct grid {
    _Alignas(64) u32 word[2 * MOST_WORDS][MOST_LINES];
};

enum {
    ALIGNED_BITS = 25,      // what a term keeps below the point, once aligned to the largest exponent
    LEAST_EXPONENT = -133,  // the adder aligns to none lower
    ZERO_EXPONENT = -10000, // so that a zero never decides the alignment
    SPECIAL_EXPONENT = 300, // of an infinity, whose significand is 1 or -1, or a NaN
};

// A band of floating-point factors, each significand * 2^exponent. A denormal is not normalised.
struct factors {
    _Alignas(64) float significand[MOST_TERMS][BAND];
    _Alignas(64) s32 exponent[MOST_TERMS][BAND];
};

ALWAYS_INLINE float power_of_two(s32 exponent) { return bits_float((u32)(exponent + 127) << 23); }

// Returns whether there is an infinity or a NaN.
ALWAYS_INLINE bool split_floats(const u32 *restrict bits, unsigned exponent_bits, unsigned fraction_bits,
                                float *restrict significand, s32 *restrict exponent) {
    u32 top = (1U << exponent_bits) - 1, specials = 0;
    EVERY_ROW(row) {
        u32 field = bits[row] >> fraction_bits & top, fraction = bits[row] & ((1U << fraction_bits) - 1);
        u32 whole = fraction | MIN(field, 1) << fraction_bits, special = -(u32)(field == top);
        u32 magnitude = float_bits((float)(s32)whole * power_of_two(-(s32)fraction_bits));
        significand[row] = bits_float(magnitude | bits[row] >> (exponent_bits + fraction_bits) << 31);
        exponent[row] = special ? SPECIAL_EXPONENT : whole ? (s32)(MAX(field, 1) - top / 2) : ZERO_EXPONENT;
        specials |= special;
    }
    return specials;
}

// The tensor core takes 8-bit floats as halves.
ALWAYS_INLINE u32 half_from_e4m3(u32 bits) {
    u32 field = bits >> 3 & 15, whole = (bits & 7) | MIN(field, 1) << 3;
    u32 single = float_bits((float)(s32)whole * power_of_two((s32)MAX(field, 1) - 10));
    u32 magnitude = (bits & 0x7f) == 0x7f ? 0x7fff : whole ? (single >> 13) - ((127 - 15) << 10) : 0;
    return magnitude | (bits & 0x80) << 8;
}

// Splits the element of each word that starts `shift` bits up.
ALWAYS_INLINE bool split_elements(const u32 *words, enum ir_type type, unsigned shift, float *significand,
                                  s32 *exponent) {
    ROW bits[BAND];
    EVERY_ROW(row) bits[row] = words[row] >> shift;
    switch (type) {
    case IR_F32: return split_floats(bits, 8, 23, significand, exponent);
    case IR_TF32: EVERY_ROW(row) bits[row] >>= 13; return split_floats(bits, 8, 10, significand, exponent);
    case IR_BF16: return split_floats(bits, 8, 7, significand, exponent);
    case IR_E5M2: return split_floats(bits, 5, 2, significand, exponent);
    case IR_E4M3: EVERY_ROW(row) bits[row] = half_from_e4m3(bits[row]); break;
    default: break;
    }
    return split_floats(bits, 5, 10, significand, exponent);
}

ALWAYS_INLINE s32 align(float significand, s32 below_largest) {
    return (s32)(significand * power_of_two(ALIGNED_BITS - MIN(below_largest, 64)));
}

ALWAYS_INLINE double double_power_of_two(s32 exponent) { return bits_double((u64)(exponent + 1023) << 52); }

// Rounds toward zero, yet overflows to infinity.
ALWAYS_INLINE u32 truncate_to_single(double value) {
    double magnitude = fabs(value);
    u32 normal = (u32)(double_bits(magnitude) >> 29) - ((1023U - 127) << 23);
    u32 denormal = (s32)(MIN(magnitude, 0x1p-126) * 0x1p149);
    u32 bits = magnitude >= 0x1p128 ? 0x7f800000 : magnitude < 0x1p-126 ? denormal : normal;
    return bits | (bits ? (u32)(double_bits(value) >> 32) & F32_SIGN : 0);
}

// Rounds to nearest, by adding a number whose last place is the half's.
ALWAYS_INLINE u32 round_to_half(double value) {
    double magnitude = MIN(fabs(value), 0x1p16);
    u64 field = MAX(double_bits(magnitude) >> 52, 1023 - 14);
    u32 bits = (u32)double_bits(magnitude + bits_double((field + 42) << 52)) + ((u32)(field - (1023 - 14)) << 10);
    return bits | (bits ? (u32)(double_bits(value) >> 48) & 0x8000 : 0);
}

// Adds products to `sums`, which are halves or singles. The products are exact. They and the addend are aligned to the
// largest exponent among them and truncated, then added exactly. Returns whether an addend was not finite.
ALWAYS_INLINE bool add_products(const struct factors *a, const struct factors *b, unsigned column, unsigned count,
                                enum ir_type type, u32 *restrict sums) {
    _Alignas(64) float addend[BAND];
    _Alignas(64) s32 addend_exponent[BAND], largest[BAND], total[BAND] = {0};
    bool has_specials = split_elements(sums, type, 0, addend, addend_exponent);
    EVERY_ROW(row) largest[row] = MAX(addend_exponent[row], LEAST_EXPONENT);
    for (unsigned k = 0; k < count; k++)
        EVERY_ROW(row) largest[row] = MAX(largest[row], a->exponent[k][row] + b->exponent[k][column]);
    for (unsigned k = 0; k < count; k++) // at most 16 are not zero, and those fit
        EVERY_ROW(row)
    total[row] = (s32)((u32)total[row] + (u32)align(a->significand[k][row] * b->significand[k][column],
                                                    largest[row] - a->exponent[k][row] - b->exponent[k][column]));
    _Alignas(64) double exact[BAND];
    EVERY_ROW(row)
    exact[row] = ((double)total[row] + align(addend[row], largest[row] - addend_exponent[row])) *
                 double_power_of_two(largest[row] - ALIGNED_BITS);
    if (type == IR_F32)
        EVERY_ROW(row) sums[row] = truncate_to_single(exact[row]);
    else
        EVERY_ROW(row) sums[row] = round_to_half(exact[row]);
    return has_specials;
}

ALWAYS_INLINE s32 integer_at(u32 word, unsigned shift, unsigned bits, bool is_signed) {
    u32 high = word << (32 - bits - shift);
    return is_signed ? (s32)high >> (32 - bits) : (s32)(high >> (32 - bits));
}

ALWAYS_INLINE u32 count_bits(u32 word) {
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// Fused, and rounded once in the given direction.
static inline u64 fuse_doubles(u64 a, u64 b, u64 c, enum rounding rounding) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (!rounding) return propagate_nan_f64(fma(bits_double(a), bits_double(b), bits_double(c)), a, b, c);
    volatile double x = bits_double(a), result;
    fesetround(modes[rounding]);
    result = fma(x, bits_double(b), bits_double(c));
    fesetround(FE_TONEAREST);
    return propagate_nan_f64(result, a, b, c);
}

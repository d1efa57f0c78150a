// The factors of a matrix product, taken apart once and laid out for dot_products.h.
//
// A *line* is a row of A or a column of B, and a *chunk* is 16 bytes of each of eight lines. It fills a row of lanes as
// in mma's registers: four neighbouring lanes hold a line. A *term* is a position along the lines. Terms are numbered
// by chunk, then by the element's place in its word, and last by that word's place in the chunk.
#pragma once

#include "ir/exec/vector/lanes.h"
#include "ir/formats/numbers.h"

#include <math.h>

enum { CHUNK_LINES = 8, CHUNK_BYTES = 16, CHUNK_WORDS = 4, MOST_CHUNKS = 4, MOST_TERMS = 128 };

// Eight lines.
struct band {
    const u32 *chunks[MOST_CHUNKS];
};

// Exponents that no number has. Sums of two keep their meaning, and a special one prevails.
enum {
    ZERO_EXPONENT = -1000,   // so that a zero never decides the alignment
    ABSENT_EXPONENT = -1001, // of what a sparse A leaves out, which is no factor even beside an infinity
    SPECIAL_EXPONENT = 4000, // of an infinity or a NaN
};

// Every type's values are exact as singles. Single bits stay in their words, and only floats have exponents.
#define FACTORS(width)                                                                                                 \
    union {                                                                                                            \
        _Alignas(64) float value[MOST_TERMS][2][width];                                                                \
        _Alignas(64) u32 bits[MOST_TERMS][2][width];                                                                   \
    };                                                                                                                 \
    _Alignas(64) s16 exponent[MOST_TERMS][2][width];

// Two bands of A. Each lane has the factor for the row of D that it holds.
struct a_factors {
    FACTORS(WARP_LANES)
};

// A band of B: its even lines, and its odd. Any four neighbouring lanes hold those columns of D.
struct b_factors {
    FACTORS(CHUNK_WORDS)
};
#undef FACTORS

struct factor_format {
    enum ir_type type;
    unsigned chunks; // in a line, were it dense
    bool is_negated;
    bool is_widened; // an 8-bit float becomes a half first, so that none is denormal
};

// Of every four halves, or bytes for narrower types, a sparse A holds two. Four bits of metadata say which.
struct sparsity {
    const u32 *metadata; // a row, or NULL for a dense A
    unsigned selector;   // of the lanes that hold it
};

void FOR_THIS_ISA(split_a)(struct a_factors *factors, const struct band bands[2], struct factor_format format,
                           struct sparsity sparsity);
void FOR_THIS_ISA(split_b)(struct b_factors *factors, const struct band *band, struct factor_format format);

static inline unsigned terms_in_chunk(enum ir_type type) {
    return type == IR_B1 ? CHUNK_WORDS : 8 * CHUNK_BYTES / ir_bits(type);
}

static const ROW zero_row[WARP_LANES];

ALWAYS_INLINE float power_of_two(s32 exponent) { return bits_float((u32)(exponent + 127) << 23); }

// A denormal has the exponent of the least normal number.
struct factor {
    float value;
    s32 exponent;
};

// For the types that are the high bits of a single.
ALWAYS_INLINE struct factor split_single(u32 bits) {
    s32 field = (s32)(bits >> 23 & 255);
    return (struct factor){bits_float(bits), field == 255 ? SPECIAL_EXPONENT
                                             : bits << 1  ? MAX(field, 1) - 127
                                                          : ZERO_EXPONENT};
}

// `bits` may have anything above the number. With four bits of exponent there is no infinity, and one NaN.
ALWAYS_INLINE struct factor split_narrow(u32 bits, unsigned exponent_bits, unsigned fraction_bits) {
    s32 top = (1 << exponent_bits) - 1, ones = (1 << fraction_bits) - 1;
    s32 field = (s32)(bits >> fraction_bits) & top, fraction = (s32)bits & ones;
    s32 whole = fraction | MIN(field, 1) << fraction_bits, exponent = MAX(field, 1) - top / 2;
    bool is_special = (field == top) & (exponent_bits > 4 || fraction == ones);
    u32 finite = float_bits((float)whole * power_of_two(exponent - (s32)fraction_bits));
    u32 magnitude = is_special ? float_bits(INFINITY) | (u32)fraction << (23 - fraction_bits) : finite;
    return (struct factor){bits_float(magnitude | bits >> (exponent_bits + fraction_bits) << 31),
                           is_special ? SPECIAL_EXPONENT
                           : whole    ? exponent
                                      : ZERO_EXPONENT};
}

ALWAYS_INLINE struct factor split_half(u32 bits) { return split_narrow(bits, 5, 10); }

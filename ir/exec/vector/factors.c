#include "ir/exec/vector/factors.h"

#include "ir/exec/vector/matrix.h"

ALWAYS_INLINE struct factor split_integer(u32 bits, unsigned width, bool is_signed) {
    u32 high = bits << (32 - width);
    return (struct factor){.value = (float)(is_signed ? (s32)high >> (32 - width) : (s32)(high >> (32 - width)))};
}

ALWAYS_INLINE struct factor normalise(struct factor factor) { return split_single(float_bits(factor.value)); }

// Splits the element of each word that starts `shift` bits up.
ALWAYS_INLINE void split_row(const u32 *restrict words, struct factor_format format, unsigned shift,
                             u32 *restrict values, s16 *restrict exponents) {
    u32 sign = format.is_negated ? F32_SIGN : 0;
#define SPLIT_AS(expression)                                                                                           \
    EVERY_LANE (lane) {                                                                                                \
        u32 bits = words[lane] >> shift;                                                                               \
        struct factor factor = expression;                                                                             \
        values[lane] = float_bits(factor.value) ^ sign;                                                                \
        exponents[lane] = (s16)factor.exponent;                                                                        \
    }                                                                                                                  \
    return
    switch (format.type) {
    case IR_F16: SPLIT_AS(split_half(bits));
    case IR_BF16: SPLIT_AS(split_single(bits << 16));
    case IR_TF32: SPLIT_AS(split_single(bits >> 13 << 13));
    case IR_E5M2: SPLIT_AS(split_narrow(bits, 5, 2));
    case IR_E4M3:
        if (format.is_widened) {
            SPLIT_AS(normalise(split_narrow(bits, 4, 3)));
        }
        SPLIT_AS(split_narrow(bits, 4, 3));
    case IR_B1: SPLIT_AS((struct factor){.value = bits_float(bits)});
    default: SPLIT_AS(split_integer(bits, ir_bits(format.type), ir_is_signed(format.type)));
    }
#undef SPLIT_AS
}

static unsigned element_bits(enum ir_type type) { return 32 * CHUNK_WORDS / terms_in_chunk(type); }

// A sparse band made dense.
struct spread_band {
    ROW words[MOST_CHUNKS][WARP_LANES];
    ROW present[MOST_CHUNKS][WARP_LANES]; // the bits that it really has
};

static void spread(struct spread_band *to, const struct band *band, unsigned half, struct factor_format format,
                   struct sparsity sparsity) {
    unsigned bits = ir_bits(format.type) < 16 ? 8 : 16, chunk_bits = 8 * CHUNK_BYTES;
    memset(to, 0, sizeof *to);
    for (unsigned piece = 0; piece < format.chunks / 2 * chunk_bits / bits; piece++) {
        unsigned holder = bits == 16 ? sparsity.selector * format.chunks / 2 + piece / 8
                                     : sparsity.selector * 2 + piece / 16 * 2 + half;
        unsigned shift = bits == 16 ? 16 * half + 2 * (piece % 8) : 2 * (piece % 16), from = piece * bits;
        for (unsigned first = 0; first < WARP_LANES; first += CHUNK_WORDS) {
            unsigned at = (piece / 2 * 4 + (sparsity.metadata[first + holder] >> shift & 3)) * bits;
            u32 word = band->chunks[from / chunk_bits][first + from / 32 % CHUNK_WORDS];
            unsigned lane = first + at / 32 % CHUNK_WORDS;
            to->words[at / chunk_bits][lane] |= (word >> from % 32 & low_bits(bits)) << at % 32;
            to->present[at / chunk_bits][lane] |= low_bits(bits) << at % 32;
        }
    }
}

// Makes four terms of a row, by giving each of a line's lanes the same word.
ALWAYS_INLINE void deal_out(struct a_factors *factors, unsigned first, unsigned half, const u32 *restrict values,
                            const s16 *restrict exponents) {
    u64 fours[CHUNK_LINES];
    memcpy(fours, exponents, sizeof fours);
#pragma GCC unroll 4
    for (unsigned word = 0; word < CHUNK_WORDS; word++) {
        u32 *to = factors->bits[first + word][half];
        u64 *four_to = (u64 *)factors->exponent[first + word][half];
        for (unsigned at = 0; at < WARP_LANES; at += CHUNK_WORDS)
            to[at] = to[at + 1] = to[at + 2] = to[at + 3] = values[at + word];
        for (unsigned line = 0; line < CHUNK_LINES; line++) {
            u64 one = fours[line] >> 16 * word & UINT16_MAX, two = one | one << 16;
            four_to[line] = two | two << 32;
        }
    }
}

void FOR_THIS_ISA(split_a)(struct a_factors *factors, const struct band bands[2], struct factor_format format,
                           struct sparsity sparsity) {
    unsigned step = element_bits(format.type);
    for (unsigned half = 0; half < 2; half++) {
        struct spread_band dense;
        if (sparsity.metadata) spread(&dense, &bands[half], half, format, sparsity);
        for (unsigned chunk = 0, term = 0; chunk < format.chunks; chunk++)
            for (unsigned shift = 0; shift < 32; shift += step, term += CHUNK_WORDS) {
                ROW values[WARP_LANES];
                _Alignas(64) s16 exponents[WARP_LANES];
                split_row(sparsity.metadata ? dense.words[chunk] : bands[half].chunks[chunk], format, shift, values,
                          exponents);
                if (sparsity.metadata)
                    EVERY_LANE (lane)
                        exponents[lane] =
                            (s16)(dense.present[chunk][lane] >> shift & 1 ? exponents[lane] : ABSENT_EXPONENT);
                deal_out(factors, term, half, values, exponents);
            }
    }
}

void FOR_THIS_ISA(split_b)(struct b_factors *factors, const struct band *band, struct factor_format format) {
    unsigned step = element_bits(format.type);
    for (unsigned chunk = 0, term = 0; chunk < format.chunks; chunk++) {
        ROW by_terms[WARP_LANES];
        const u32 *by_lines = band->chunks[chunk];
        _Alignas(64) s32 offsets[WARP_LANES];
        EVERY_LANE (lane) offsets[lane] = (s32)(4 * (lane % 4 * 8 + (lane & 4) + lane / 8));
        permute_row(by_terms, by_lines, offsets);
        for (unsigned shift = 0; shift < 32; shift += step, term += CHUNK_WORDS)
            split_row(by_terms, format, shift, (u32 *)&factors->bits[term], (s16 *)&factors->exponent[term]);
    }
}

#include "ir/exec/vector/dot_products.h"

#define EVERY_ROW(row) _Pragma("GCC unroll 4") for (unsigned row = 0; row < TILE_ROWS; row++)
#define EVERY_TERM(term, terms)                                                                                        \
    _Pragma("GCC unroll 16") for (unsigned term = 0, end = 64 - __builtin_clzll(terms); term < end;                    \
                                  term++) if ((terms) >> term & 1)

typedef float floats __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef u32 words __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef s32 integers __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef s16 shorts __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef u64 pairs __attribute__((vector_size(VECTOR_BYTES), may_alias));
enum { WORD_LANES = VECTOR_BYTES / 4, SHORT_LANES = VECTOR_BYTES / 2 };

// Fills a vector with a term of B.
ALWAYS_INLINE floats repeat_values(const float *four) {
#if defined __AVX512F__
    return _mm512_broadcast_f32x4(_mm_load_ps(four));
#elif defined __AVX2__
    return _mm256_broadcast_ps((const __m128 *)four);
#else
    return *(const floats *)four;
#endif
}
ALWAYS_INLINE shorts repeat_exponents(const s16 *four) { return (shorts)((pairs){0} + *(const u64 *)four); }

ALWAYS_INLINE shorts larger(shorts a, shorts b) {
#if defined __AVX512F__
    return (shorts)_mm512_max_epi16((__m512i)a, (__m512i)b);
#elif defined __AVX2__
    return (shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined __SSE2__
    return (shorts)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return a ^ ((a ^ b) & (b > a));
#endif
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

ALWAYS_INLINE u32 kept_of_single(const struct adder *adder) { return UINT32_MAX << (23 - adder->fraction_bits); }

ALWAYS_INLINE struct factor addend_of(const struct tile_sums *sums, bool is_half, unsigned row, unsigned lane) {
    return is_half ? split_half(sums->from[row / 2][lane] >> 16 * (row % 2)) : split_single(sums->from[row][lane]);
}

// One sum, whatever its numbers. This is the definition, which add_quickly meets for those of ordinary size.
static u32 add_exactly(const struct a_factors *a, const struct b_factors *b, const struct adder *adder,
                       struct factor addend, unsigned row, unsigned lane) {
    enum { LEAST_EXPONENT = -133 }; // the adder aligns to none lower
    double terms[1 + 64] = {addend.value}, total = addend.value;
    s32 largest = MAX(addend.exponent, LEAST_EXPONENT);
    unsigned count = 1;
    each_bit (term, adder->terms) {
        if (a->exponent[term][row / 2][lane] == ABSENT_EXPONENT) continue;
        largest = MAX(largest, a->exponent[term][row / 2][lane] + b->exponent[term][row % 2][lane % CHUNK_WORDS]);
        total += terms[count++] = (double)a->value[term][row / 2][lane] * b->value[term][row % 2][lane % CHUNK_WORDS];
    }
    if (!isfinite(total)) return format_encode(adder->type, total, ROUND_NEAREST);
    s32 unit = largest - (s32)adder->aligned_bits;
    s64 units = 0;
    while (count--) units += (s64)(terms[count] * double_power_of_two(-unit));
    total = (double)units * double_power_of_two(unit);
    return adder->type == IR_F16 ? round_to_half(total) : truncate_to_single(total) & kept_of_single(adder);
}

static __attribute__((noinline)) void add_slowly(const struct a_factors *a, const struct b_factors *b,
                                                 const struct adder *adder, const struct tile_sums *sums) {
    bool is_half = adder->type == IR_F16;
    ROW results[TILE_ROWS][WARP_LANES] = {0};
    for (unsigned row = 0; row < TILE_ROWS; row++)
        EVERY_LANE (lane)
            results[row >> is_half][lane] |= add_exactly(a, b, adder, addend_of(sums, is_half, row, lane), row, lane)
                                             << 16 * (row & is_half);
    for (unsigned row = 0; row < (unsigned)TILE_ROWS >> is_half; row++) copy_row(sums->to[row], results[row]);
}

// A tile on its way through the adder. A unit is the last place of a sum's aligned terms.
struct tile {
    _Alignas(64) s16 largest[TILE_ROWS][WARP_LANES];  // of the products' exponents
    _Alignas(64) float scale[TILE_ROWS][WARP_LANES];  // the reciprocal of the unit
    _Alignas(64) float addend[TILE_ROWS][WARP_LANES]; // in units
    _Alignas(64) s32 products[TILE_ROWS][WARP_LANES]; // likewise
};

ALWAYS_INLINE void find_largest(const struct a_factors *a, const struct b_factors *b, uint64_t terms,
                                struct tile *tile) {
    for (unsigned lane = 0; lane < WARP_LANES; lane += SHORT_LANES) {
        shorts largest[TILE_ROWS];
        EVERY_ROW (row) largest[row] = (shorts){0} + ZERO_EXPONENT;
        EVERY_TERM(term, terms)
        EVERY_ROW (row)
            largest[row] = larger(largest[row], *(const shorts *)&a->exponent[term][row / 2][lane] +
                                                    repeat_exponents(b->exponent[term][row % 2]));
        EVERY_ROW (row) *(shorts *)&tile->largest[row][lane] = largest[row];
    }
}

// Returns false unless every sum has an exponent at which singles hold the scale, the result and each product that is
// a unit or more, or else has only zeros.
ALWAYS_INLINE bool find_scales(const struct adder *adder, const struct tile_sums *sums, bool is_half,
                               struct tile *restrict tile) {
    enum { LEAST = -96, MOST = 120, OF_ZEROS = ZERO_EXPONENT / 2 };
    s32 aligned_bits = (s32)adder->aligned_bits;
    ROW is_extreme[WARP_LANES];
    EVERY_LANE (lane) {
        s32 beyond = 0; // negative if so
        EVERY_ROW (row) {
            u32 bits = sums->from[row >> is_half][lane];
            // All that matters of a special or a denormal single is that it is out of range.
            struct factor addend =
                is_half ? addend_of(sums, true, row, lane)
                        : (struct factor){bits_float(bits), bits << 1 ? (s32)(bits << 1 >> 24) - 127 : ZERO_EXPONENT};
            s32 largest = MAX(addend.exponent, tile->largest[row][lane]);
            beyond |= (MOST - largest) | ((largest - LEAST) & (OF_ZEROS - largest));
            tile->scale[row][lane] = power_of_two(aligned_bits - MAX(largest, LEAST));
            tile->addend[row][lane] = addend.value * tile->scale[row][lane];
        }
        is_extreme[lane] = beyond;
    }
    return !lanes_where(is_extreme);
}

// Returns false if the addend could take a sum past 32 bits.
ALWAYS_INLINE bool add_up_products(const struct a_factors *a, const struct b_factors *b, uint64_t terms,
                                   struct tile *tile) {
    ROW is_large[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane += WORD_LANES) {
        words totals[TILE_ROWS] = {0}, large = {0};
        floats scales[TILE_ROWS];
        EVERY_ROW (row) scales[row] = *(floats *)&tile->scale[row][lane];
        EVERY_TERM(term, terms)
        EVERY_ROW (row) {
            floats product = *(const floats *)&a->value[term][row / 2][lane] * repeat_values(b->value[term][row % 2]);
            totals[row] += (words) __builtin_convertvector(product * scales[row], integers);
        }
        EVERY_ROW (row) {
            *(words *)&tile->products[row][lane] = totals[row];
            large |= totals[row] + (1U << 30);
        }
        *(words *)&is_large[lane] = large;
    }
    return !lanes_where(is_large);
}

ALWAYS_INLINE float unit_at(const struct tile *tile, unsigned row, unsigned lane) {
    return bits_float(2 * float_bits(1) - float_bits(tile->scale[row][lane]));
}

ALWAYS_INLINE s32 units_at(const struct tile *tile, unsigned row, unsigned lane) {
    return tile->products[row][lane] + (s32)tile->addend[row][lane];
}

ALWAYS_INLINE float single_toward_zero(s32 whole) {
    float nearest = (float)whole;
    return bits_float(float_bits(nearest) - (abs((s32)nearest) > abs(whole)));
}

ALWAYS_INLINE void write_singles(const struct tile *tile, const struct adder *adder, const struct tile_sums *sums) {
    u32 kept = kept_of_single(adder);
    EVERY_ROW (row) {
        u32 *restrict to = sums->to[row];
        EVERY_LANE (lane)
            to[lane] = float_bits(single_toward_zero(units_at(tile, row, lane)) * unit_at(tile, row, lane)) & kept;
    }
}

ALWAYS_INLINE void write_halves(const struct tile *tile, const struct tile_sums *sums) {
    ROW halves[TILE_ROWS][WARP_LANES];
    for (unsigned row = 0; row < TILE_ROWS; row++)
        EVERY_LANE (lane)
            halves[row][lane] = round_to_half((double)units_at(tile, row, lane) * unit_at(tile, row, lane));
    for (unsigned row = 0; row < TILE_ROWS; row += 2)
        EVERY_LANE (lane) sums->to[row / 2][lane] = halves[row][lane] | halves[row + 1][lane] << 16;
}

// Returns false, having written nothing, if some number is not of ordinary size.
ALWAYS_INLINE bool add_quickly(const struct a_factors *a, const struct b_factors *b, const struct adder *adder,
                               const struct tile_sums *sums, bool is_half) {
    struct tile tile;
    find_largest(a, b, adder->terms, &tile);
    if (!find_scales(adder, sums, is_half, &tile) || !add_up_products(a, b, adder->terms, &tile)) return false;
    if (is_half)
        write_halves(&tile, sums);
    else
        write_singles(&tile, adder, sums);
    return true;
}

void FOR_THIS_ISA(add_floats)(const struct a_factors *a, const struct b_factors *b, const struct adder *adder,
                              const struct tile_sums *sums) {
    static const struct adder usual = FULL_ADDER(0xffff, IR_F32); // has code of its own, without loops
    bool is_usual =
        adder->terms == usual.terms && adder->type == usual.type && adder->aligned_bits == usual.aligned_bits;
    bool is_done = is_usual                ? add_quickly(a, b, &usual, sums, false)
                   : adder->type == IR_F32 ? add_quickly(a, b, adder, sums, false)
                                           : add_quickly(a, b, adder, sums, true);
    if (UNLIKELY(!is_done)) add_slowly(a, b, adder, sums);
}

ALWAYS_INLINE words count_bits(words word) {
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

enum integer_sum FOR_THIS_ISA(integer_sum_of)(const struct ir_inst *inst) {
    if (inst->type[IR_MATRIX_A] == IR_B1) return ir_has(inst, MOD_XOR) ? COUNTS_DIFFERENCES : COUNTS_COMMON_BITS;
    return ir_has(inst, MOD_SATFINITE) ? SATURATES : WRAPS;
}

// One instruction's products add up to less than 2^24, so singles hold them exactly.
void FOR_THIS_ISA(add_integers)(const struct a_factors *a, const struct b_factors *b, unsigned terms,
                                enum integer_sum kind, const struct tile_sums *sums) {
    bool counts = kind == COUNTS_COMMON_BITS || kind == COUNTS_DIFFERENCES;
    for (unsigned lane = 0; lane < WARP_LANES; lane += WORD_LANES) {
        floats totals[TILE_ROWS] = {0};
        words bits[TILE_ROWS] = {0};
        for (unsigned term = 0; term < terms; term++)
            EVERY_ROW (row) {
                floats x = *(const floats *)&a->value[term][row / 2][lane], y = repeat_values(b->value[term][row % 2]);
                if (counts)
                    bits[row] += count_bits(kind == COUNTS_DIFFERENCES ? (words)x ^ (words)y : (words)x & (words)y);
                else
                    totals[row] += x * y;
            }
        EVERY_ROW (row) {
            words addend = *(const words *)&sums->from[row][lane];
            words products = bits[row] + (words) __builtin_convertvector(totals[row], integers),
                  sum = addend + products;
            words overflows =
                kind == SATURATES ? (words)((integers)((sum ^ addend) & (sum ^ products)) >> 31) : (words){0};
            *(words *)&sums->to[row][lane] = (sum & ~overflows) | ((INT32_MAX + (addend >> 31)) & overflows);
        }
    }
}

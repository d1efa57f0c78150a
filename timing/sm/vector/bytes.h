// What the host does with sixteen bytes in one instruction, where it can.
#pragma once

#include "timing/sm/subcore/subcore.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define EVERY_BYTE(i) for (unsigned i = 0; i < sizeof(byte_vector); i++)

ALWAYS_INLINE byte_vector larger_bytes(byte_vector a, byte_vector b) {
#ifdef __SSE2__
    return (byte_vector)_mm_max_epu8((__m128i)a, (__m128i)b);
#else
    return choose_bytes((byte_vector)(a > b), a, b);
#endif
}

ALWAYS_INLINE byte_vector add_bytes_saturating(byte_vector a, byte_vector b) {
#ifdef __SSE2__
    return (byte_vector)_mm_adds_epu8((__m128i)a, (__m128i)b);
#else
    return (a + b) | (byte_vector)(a + b < a);
#endif
}

ALWAYS_INLINE byte_vector look_up_bytes(byte_vector table, byte_vector indexes) {
#ifdef __SSSE3__
    return (byte_vector)_mm_shuffle_epi8((__m128i)table, (__m128i)indexes);
#else
    EVERY_BYTE(i) indexes[i] = table[indexes[i]];
    return indexes;
#endif
}

ALWAYS_INLINE byte_vector blend_bytes(byte_vector mask, byte_vector if_set, byte_vector if_clear) {
#if defined __SSE4_1__ && !defined __AVX512VL__
    return (byte_vector)_mm_blendv_epi8((__m128i)if_clear, (__m128i)if_set, (__m128i)mask);
#else
    return choose_bytes(mask, if_set, if_clear);
#endif
}

// A bit for each byte of a mask.
ALWAYS_INLINE uint64_t bits_of_bytes(byte_vector mask) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)mask);
#else
    uint64_t bits = 0;
    EVERY_BYTE(i) bits |= (uint64_t)(mask[i] & 1) << i;
    return bits;
#endif
}

// The rest see a vector as eight pairs of a low and a high byte, which compare as numbers.
typedef uint16_t pair_vector __attribute__((vector_size(16)));

// Gives the least pair, and then its index.
ALWAYS_INLINE pair_vector least_pair(pair_vector pairs) {
#ifdef __SSE4_1__
    return (pair_vector)_mm_minpos_epu16((__m128i)pairs);
#else
    unsigned least = UINT32_MAX;
    for (unsigned i = 0; i < 8; i++) least = MIN(least, pairs[i] << 3 | i);
    return (pair_vector){least >> 3, least % 8};
#endif
}

ALWAYS_INLINE pair_vector smaller_pairs(pair_vector a, pair_vector b) {
#ifdef __SSE4_1__
    return (pair_vector)_mm_min_epu16((__m128i)a, (__m128i)b);
#else
    return b ^ ((a ^ b) & (pair_vector)(a < b));
#endif
}

// Makes sixteen pairs, and gives eight of them, among which is the least.
ALWAYS_INLINE pair_vector pair_up(byte_vector low, byte_vector high) {
    return smaller_pairs(
        (pair_vector)__builtin_shufflevector(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
        (pair_vector)__builtin_shufflevector(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
}

// The high byte of the first pair, in every byte.
ALWAYS_INLINE byte_vector spread_high_byte(pair_vector pairs) {
    return look_up_bytes((byte_vector)pairs, all_bytes(1));
}

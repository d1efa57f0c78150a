// The ranks of policies/lru.c, eight at a time.
#pragma once

#include "base/util.h"
#include <string.h>

// Ranks are below 128, so eight of them can be compared at once: the top bits of this sum mark those above `rank`.
ALWAYS_INLINE uint64_t lru_above(const uint8_t *eight_ranks, unsigned rank) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t eight;
    memcpy(&eight, eight_ranks, 8);
    return (eight + ones * (127 - rank)) >> 7 & ones;
}

// For eight of the ways, of which `way` is the one that had the rank `old`, if it is below 8.
ALWAYS_INLINE void lru_promote_eight(uint8_t *eight_ranks, unsigned way, unsigned old, unsigned ways) {
    uint64_t eight;
    memcpy(&eight, eight_ranks, 8);
    eight += (way < 8 ? (uint64_t)(ways - 1 - old) << way * 8 : 0) - lru_above(eight_ranks, old);
    memcpy(eight_ranks, &eight, 8);
}

// Returns 8 if the oldest is not among them.
ALWAYS_INLINE unsigned lru_oldest_of_eight(const uint8_t *eight_ranks) {
    uint64_t zeros = lru_above(eight_ranks, 0) ^ 0x0101010101010101;
    return zeros ? __builtin_ctzll(zeros) / 8U : 8;
}

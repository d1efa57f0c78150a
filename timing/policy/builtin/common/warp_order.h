// Orders among warps, which are given as a mask of slots that is not empty.
#pragma once

#include "base/util.h"
#include "timing/policy/plugin.h"

static inline unsigned oldest_warp(const uint64_t *age, uint64_t slots) {
    uint64_t oldest = UINT64_MAX; // an age with its slot below it
    each_bit (slot, slots) oldest = MIN(oldest, age[slot] << 6 | slot);
    return oldest % 64;
}

static inline unsigned next_in_turn(uint64_t slots, unsigned last) {
    return __builtin_ctzll(slots & ~low_bits(last + 1) ?: slots);
}

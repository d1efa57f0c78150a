// When a warp's operands are ready, and what its waiting counts as.
#pragma once

#include "timing/sm/sm.h"

#define STILL_LOADING (UINT32_C(1) << 31) // the least entry for the cycle NEVER

ALWAYS_INLINE uint32_t scoreboard_entry(const struct sm *sm, uint64_t cycle, enum stall stall) {
    uint64_t most = STILL_LOADING >> STALL_BITS;
    return (cycle == NEVER ? most : MIN(cycle - sm->origin, most / 2 + most / 4)) << STALL_BITS | stall;
}

ALWAYS_INLINE uint64_t cycle_of_entry(const struct sm *sm, uint32_t entry) {
    return sm->origin + (entry >> STALL_BITS);
}

// Gives every warp slot at least that many places.
void scoreboards_widen(struct sm *sm, uint32_t places);
void scoreboards_free(struct sm *sm);
// Moves the origin on, if entries for an epoch that starts then might not fit.
void scoreboards_keep_up(struct sm *sm, uint64_t start);

ALWAYS_INLINE void count_stall(uint64_t *counters, uint64_t *op_counters, size_t stall, uint64_t cycles) {
    count_event(counters, op_counters, FIRST_STALL + stall, cycles);
}

ALWAYS_INLINE uint32_t later_entry(uint32_t a, uint32_t b) {
    bool is_later = b > a;
    __asm__("" : "+r"(b)); // or GCC sees a maximum, and takes the long way through the vector unit
    return is_later ? b : a;
}

// The latest entry among an instruction's guard and its near places.
ALWAYS_INLINE uint32_t latest_operand(const struct sm *sm, const uint32_t *scoreboard, const struct op_cost *cost) {
    _Static_assert(NEAR_PLACES == 4, "each is read here");
    uint32_t first = later_entry(scoreboard[cost->near[0]], scoreboard[cost->near[1]]);
    uint32_t second = later_entry(scoreboard[cost->near[2]], scoreboard[cost->near[3]]);
    return later_entry(later_entry(first, scoreboard[cost->guard] + sm->guard_delay), second);
}

ALWAYS_INLINE bool is_fetched(const struct timed_warp *warp, const struct op_cost *cost) {
    return LIKELY(warp->fetched >> cost->code_granule & 1) || cost->code_line == warp->code_line;
}

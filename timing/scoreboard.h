// When a warp's operands are ready, and what its waiting counts as.
#pragma once

#include "timing/sm.h"

// A profile counts in `op_counters` too.
ALWAYS_INLINE void count_stall(uint64_t *counters, uint64_t *op_counters, size_t stall, uint64_t cycles) {
    counters[FIRST_STALL + stall] += cycles;
    if (op_counters) op_counters[FIRST_STALL + stall] += cycles;
}

// The latest entry among an instruction's guard and its near places.
ALWAYS_INLINE uint64_t latest_operand(const struct sm *sm, const uint64_t *scoreboard, const struct op_cost *cost) {
    _Static_assert(NEAR_PLACES == 4, "each is read here");
    uint64_t guard = scoreboard[cost->guard] + sm->guard_delay;
    uint64_t first = MAX(scoreboard[cost->near[0]], scoreboard[cost->near[1]]);
    uint64_t second = MAX(scoreboard[cost->near[2]], scoreboard[cost->near[3]]);
    first = MAX(first, guard);
    return MAX(first, second);
}

ALWAYS_INLINE bool is_fetched(const struct timed_warp *warp, const struct op_cost *cost) {
    return LIKELY(warp->fetched >> cost->code_granule & 1) || cost->code_line == warp->code_line;
}

// A launch, as the timing model sees it.
#pragma once

#include "ir/exec/core.h"
#include "timing/cost/cost.h"
#include "timing/memory/l2_wishes.h"
#include "timing/sm/occupancy.h"

#define NEVER UINT64_MAX
enum { MAX_LAUNCHES = 128, MAX_EPOCH_CYCLES = 255 };

enum counter {
#define COUNTER(id, ...) id,
#include "timing/counters.def"
#undef COUNTER
    FIRST_STALL, // warp cycles, for each enum stall
    COUNTER_COUNT = FIRST_STALL + STALL_COUNT
};
// Each SM and partition counts apart, for each launch slot, and the sums are taken when a launch ends.
typedef uint64_t counters[COUNTER_COUNT];

// A profile counts in `op_counters` too.
ALWAYS_INLINE void count_event(uint64_t *own, uint64_t *op_counters, size_t counter, uint64_t amount) {
    own[counter] += amount;
    if (op_counters) op_counters[counter] += amount;
}

// Those of a launch at the moment when it was stopped.
struct last_figures {
    uint64_t cycle;
    struct exec_tally *tally; // of what had issued
    counters totals;
};

struct timed_launch {
    struct exec_launch exec; // first, so that a block leads back here
    struct kernel_costs *costs;
    // For a profile: each worker's counters by program counter, made when it first needs them. Otherwise NULL.
    counters **op_counters;
    struct resources block_needs;
    struct l2_wishes l2; // its window's start is a physical address
    uint32_t l1_bytes;   // what shared memory leaves
    uint32_t seats;      // if it warms: the blocks that an SM would hold at once
    uint8_t slot;        // below MAX_LAUNCHES, and unique among the running launches
    int priority;
    bool warms;                        // it is fast-forwarded, and a later one may be timed
    bool is_cold;                      // it started with empty caches
    bool is_stopped;                   // it failed: its blocks end at once, and no more start
    struct last_figures *last_figures; // or NULL

    // The dispatcher's:
    uint64_t ready_at, last_done_at;
    uint64_t blocks, blocks_started, blocks_done;
};

static inline struct timed_launch *timed_launch_of(const struct exec_block *block) {
    return (struct timed_launch *)block->launch;
}

// The time of wgmma. An SM's four tensor cores work on one group's product at a time, in the order of their issue, and
// share its operands on their way from shared memory. Its warps go on meanwhile, until they ask to wait.
#pragma once

#include "timing/launch.h"
#include "timing/sm/async_queue.h"

struct sm;
struct timed_block;
struct timed_warp;

struct group_unit {
    uint64_t free_at;
    uint32_t interval, passes;                 // of the last product that it has taken, which stands for all
    bool has_wide_sums;                        // likewise
    FIFO(uint64_t) ends;                       // of the work on each product that it holds
    const struct op_cost *arrived[CORE_WARPS]; // the wgmma that each warp issued last
    struct async_queue queues[CORE_WARPS];
};

// A product, as an observer sees it once its times are settled.
struct timed_product {
    const struct timed_block *block;
    uint64_t warps; // slots
    uint32_t pc;
    uint64_t issued_at, starts_at, ends_at; // the last two of its turn on the tensor cores
    uint64_t ready_at;                      // from when a wait lets its warps use D
};

// Times a warp's wgmma, or an instruction that groups or awaits them.
void groups_issue(struct sm *sm, unsigned slot);
// These four warps have all issued a wgmma. Sets when each may go on.
void groups_start_product(struct sm *sm, uint64_t warps);
// While the unit is busy, it has most of the register file's ports and of the banks. This stretches what the
// instruction that has just issued holds of those. `banks_were_free_at` is from before it.
void groups_hinder(struct sm *sm, const struct timed_warp *warp, const struct op_cost *cost,
                   uint64_t banks_were_free_at);
void groups_free(struct group_unit *unit);

// The time of wgmma. An SM's four tensor cores work on one group's product at a time, in the order of their issue, and
// share its operands on their way from shared memory. Its warps go on meanwhile, until they ask to wait.
#pragma once

#include "timing/launch.h"
#include "timing/sm/async_queue.h"

struct sm;
struct timed_block;

struct group_unit {
    uint64_t free_at;
    FIFO(uint64_t) ends; // of the work on each product that it holds
    uint64_t banks_free_at;
    uint64_t passes[MAX_LAUNCHES];             // each launch's count of passes over the banks, after its last product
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
void groups_free(struct group_unit *unit);

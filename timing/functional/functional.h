// The functional model of an SM. It drives the same core as the timing model (timing/sm/sm.h), but gives its blocks a
// quantum of instructions in each epoch, in place of cycles.
//
// It runs each block as far as it can before it starts the next. So blocks that never wait reuse one set of registers,
// and blocks that do wait fill the GPU as on hardware.
#pragma once

#include "ir/exec/cluster/parcel.h"
#include "timing/dispatcher.h"
#include "timing/functional/waiters.h"

struct functional_sm {
    struct exec_core *core; // NULL until the SM first gets a block
    struct dispatcher *dispatcher;
    uint64_t blocks;       // a bit for each of the core's slots that holds a functional block
    uint64_t clock;        // nominal: one cycle for each step. It can be ahead of the timing model's.
    uint64_t past_barrier; // the warps that have made no global load since their last barrier
    struct sm_waiters waiters;
    ARRAY(struct block_message) starts; // of clusters' blocks, in this epoch
    ARRAY(struct exec_parcel) parcels;  // for its next turn
};

// Runs one quantum, during which `watcher` sees the core. Returns the steps taken.
uint64_t functional_run(struct functional_sm *sm, const struct exec_watcher *watcher, uint64_t now);
// Ends the blocks of a launch that has been stopped.
void functional_abandon(struct functional_sm *sm, const struct exec_watcher *watcher, const struct chip_launch *launch);
void functional_free(struct functional_sm *sm);

// Hands blocks to SMs, one at a time and in turn. It stands on the memory side of the crossbar.
#pragma once

#include "base/fifo.h"
#include "timing/memory/message.h"

struct dispatch {
    struct block_message message;
    uint32_t sm;
};

struct dispatcher {
    const struct gpu_config *config;
    ARRAY(struct timed_launch *) waiting; // launches with blocks to start, oldest first
    const struct timed_launch *current;
    struct resources *used; // for each SM
    bool *is_candidate;
    FIFO(uint32_t) candidates;         // SMs that may have room for a block of `current`
    ARRAY(struct block_message) done;  // this epoch's
    ARRAY(struct dispatch) dispatched; // this epoch's
    uint64_t now;                      // in ticks: when the next block may leave
};

void dispatcher_init(struct dispatcher *dispatcher, const struct gpu_config *config);
void dispatcher_free(struct dispatcher *dispatcher);
void dispatcher_add(struct dispatcher *dispatcher, struct timed_launch *launch);
// Starts no more blocks of the launch.
void dispatcher_remove(struct dispatcher *dispatcher, const struct timed_launch *launch);
// Runs the cycles from `from` up to `horizon`. It has been given every "done" that arrives before that.
void dispatcher_run(struct dispatcher *dispatcher, uint64_t from, uint64_t horizon);
// The first cycle at which it has something to do unasked, or NEVER.
uint64_t dispatcher_next_event(const struct dispatcher *dispatcher);

// A warp's asynchronous copies. They write no register, so the warp waits for them only where it says so.
#pragma once

#include "base/fifo.h"

struct copy_entry {
    enum { COPY_IN_FLIGHT, COPY_LANDED, COPY_GROUP_END, COPY_ARRIVAL } kind;
    uint64_t ready_at; // once landed
    char *mbarrier;    // of an arrival, which is made when all copies before it have landed
};

struct copies {
    FIFO(struct copy_entry) queue;   // from the oldest copy in flight on
    uint64_t ready_at;               // of all that have left the queue
    uint32_t entered;                // how many entries there have been: the number of the next
    uint32_t groups, groups_allowed; // in the queue; and while the warp waits, how many may stay there
};

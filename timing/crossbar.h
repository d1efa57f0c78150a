// Carries packets between the SMs and the memory partitions. Each host thread sorts what it sends into a mailbag of its
// own, and a receiver gathers from all bags, so no step is serial.
#pragma once

#include "timing/inbox.h"

#include <stdatomic.h>

struct sm;

struct mailbag {
    _Alignas(HOST_LINE_BYTES) packet_list *requests; // by partition, and after those for the link to other GPUs
    packet_list *replies;                            // by SM
    packet_list sorted;
};

struct crossbar {
    struct mailbag *bags;
    uint32_t bag_count, partition_count, sm_count;
    // The bags from these on are empty, of requests and of replies. Each is set to 1 before the senders run.
    atomic_uint sm_workers, partition_workers;
    unsigned side_shift; // from a channel to its partition
};

static inline void crossbar_count_in(atomic_uint *workers, unsigned worker) {
    for (unsigned count = *workers; count <= worker && !atomic_compare_exchange_weak(workers, &count, worker + 1);) {
    }
}

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned threads);
void crossbar_free(struct crossbar *crossbar);
// Takes the requests that leave the SM before the cycle `end`, and returns their number.
uint32_t crossbar_send(const struct crossbar *crossbar, unsigned worker, struct sm *sm, uint64_t end);
// Takes what was sent to a partition from the cycle `start` on, in the order of times and then of SMs.
// The list is the worker's own until its next call.
const packet_list *crossbar_take_requests(const struct crossbar *crossbar, unsigned worker, uint32_t partition,
                                          uint64_t start);
bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm);
// Delivers to the SM's inbox, in an order that depends on the host's threads.
void crossbar_take_replies(const struct crossbar *crossbar, struct sm *sm, struct due_replies *due);

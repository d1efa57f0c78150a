// Carries packets between the SMs and the memory partitions. Each host thread sorts what it sends into a mailbag of its
// own, and a receiver gathers from all bags, so no step is serial.
#pragma once

#include "timing/memory/inbox.h"

#include <stdatomic.h>

struct sm;

// What one thread has sent in one direction. Only that thread writes here, so that its cache keeps the lines.
struct mailbag {
    _Alignas(HOST_LINE_BYTES) packet_list *lists; // by receiver
    uint64_t round;                               // in which they were filled
    _Alignas(HOST_LINE_BYTES) packet_list sorted; // of requests: where the thread sorts those that it takes
};

struct direction {
    struct mailbag *bags;
    uint32_t receivers;
    uint64_t round;
    atomic_uint senders; // no bag from this one on has been used in this round
};

struct crossbar {
    struct direction requests; // to the partitions, and after those to the link to other GPUs
    struct direction replies;  // to the SMs
    uint32_t bag_count;
    unsigned side_shift; // from a channel to its partition
};

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned threads);
void crossbar_free(struct crossbar *crossbar);
// Comes before the senders run, and drops what they sent before.
void crossbar_open_round(struct direction *direction);
// The worker's lists for this round.
packet_list *crossbar_lists(struct direction *direction, unsigned worker);
// Takes the requests that leave the SM before the cycle `end`, and returns their number.
uint32_t crossbar_send(struct crossbar *crossbar, unsigned worker, struct sm *sm, uint64_t end);
// What was sent to a partition from the cycle `start` on, in the order of times and then of SMs.
// The list is the worker's own until its next call.
const packet_list *crossbar_take_requests(const struct crossbar *crossbar, unsigned worker, uint32_t partition,
                                          uint64_t start);
bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm);
// Delivers to the SM's inbox, in an order that depends on the host's threads.
void crossbar_take_replies(const struct crossbar *crossbar, struct sm *sm, struct due_replies *due);

// The crossbar between the SMs and the memory partitions.
//
// A request enters at its SM's port (sm_port.h), and leaves at a partition's (memory_port.h). Its reply goes the other
// way. The ports hold all the timing, and each lies within the part that it serves, since one host thread runs both.
// This file carries the packets between them, once in each epoch. Each thread sorts what it sends into queues of its
// own, and a receiver gathers from those of all threads, so no step is serial.
#pragma once

#include "timing/memory/crossbar/memory_port.h"
#include "timing/memory/crossbar/sm_port.h"

#include <stdatomic.h>

// What one thread has sent into a network. Only that thread writes here, so that its cache keeps the lines.
struct output_queues {
    _Alignas(HOST_LINE_BYTES) packet_list *lists; // by receiver
    uint64_t round;                               // in which they were filled
    _Alignas(HOST_LINE_BYTES) packet_list sorted; // of requests: where the thread sorts those that it takes
};

struct network {
    struct output_queues *queues; // by worker
    uint32_t receivers;
    uint64_t round;
    atomic_uint senders; // no worker from this one on has sent in this round
};

struct crossbar {
    struct network requests; // to the partitions, and after those to the link to other GPUs
    struct network replies;  // to the SMs
    uint32_t workers;
    unsigned side_shift; // from a channel to its partition
};

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned workers);
void crossbar_free(struct crossbar *crossbar);
// Comes before the senders run, and drops what they sent before.
void crossbar_open_round(struct network *network);

// The steps of the epoch from `start` to `end`, in their order.
bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm);
// Lists the replies that land at an SM in the epoch, in `due->sorted`. Later ones wait in its port.
void crossbar_deliver(const struct crossbar *crossbar, struct sm_port *port, struct due_replies *due, uint64_t start,
                      uint64_t end);
// Takes the requests that leave an SM in the epoch, and returns their number.
uint32_t crossbar_collect(struct crossbar *crossbar, unsigned worker, struct sm_port *port, uint64_t end);
// Gives a port those of them that are for it, and room for its replies. The requests last until the worker's next call.
void crossbar_connect(struct crossbar *crossbar, unsigned worker, struct memory_port *port, uint64_t start);

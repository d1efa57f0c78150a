// One request on its way through L2, and its reply.
#pragma once

#include "timing/memory/l2/slices.h"
#include "timing/policy/adapters/l2.h"

struct transaction {
    struct l2 *l2;
    const struct packet *packet;
    struct slice *near, *home; // its line's slices: on its SM's side, and on its channel's
    uint32_t key, sector_count;
    uint64_t arrival, time; // in ticks
    uint64_t *counters;
    uint32_t hits;  // sectors, in the last slice that it came to
    bool is_repeat; // it modifies the line that its slice modified last
    bool is_merged; // it rides on another read, so no slice sees it
    bool is_echo;   // the coalescer has its data from another read
    bool has_hooks; // L2 has. The partition's loop is compiled for each value.
};

static inline struct transaction transaction_for(struct l2 *l2, const struct packet *packet, uint64_t time,
                                                 bool has_hooks) {
    if (has_hooks) l2_hooks_visit(l2, packet, time);
    uint32_t key = key_of(l2, packet->channel, packet->line);
    return (struct transaction){.l2 = l2,
                                .packet = packet,
                                .near = slice_for(l2, packet->sm & side_bit(l2), key),
                                .home = home_slice(l2, key),
                                .key = key,
                                .sector_count = sector_count(packet->sectors),
                                .arrival = time,
                                .time = time,
                                .counters = l2->counters[packet->launch],
                                .has_hooks = has_hooks};
}

static inline bool is_far(const struct transaction *request) { return request->near != request->home; }

// When its reply leaves, if it waits for nothing more.
static inline uint64_t reply_time(const struct transaction *request, bool went_far) {
    return request->time + request->l2->latency + (went_far ? request->l2->far_latency : 0);
}

static inline void reply(const struct transaction *request, bool went_far) {
    memory_port_reply(request->l2->port, request->packet, reply_time(request, went_far));
}

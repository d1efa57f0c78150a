// Describes what a partition serves, for the policies of its L2 slices and DRAM channels, and for access traces.
// Only l2_hooks_attach and l2_hooks_free may be called for an L2 that has no hooks. Times are in ticks.
#pragma once

#include "timing/memory/l2/l2.h"
#include "timing/policy/adapters/origins.h"

struct l2_hooks {
    struct tw_request request; // the one being served
    uint64_t time;
    struct l2 *l2;
    const struct origins *origins; // by SM
    struct site *site;
    uint32_t first_channel;
    bool is_warming; // so DRAM sees nothing of it
};

void l2_hooks_attach(struct l2 *l2);
void l2_hooks_free(struct l2 *l2);

// Adds what depends on the slice that sees a request. `line` counts within its channel.
ALWAYS_INLINE void place_request(const struct l2 *l2, struct tw_request *request, uint32_t line, uint64_t time) {
    request->cycle = time / TICKS_PER_CYCLE;
    request->line = l2->side_slices == 1 ? line : line / l2->side_slices;
}

// This and the next two say what L2 serves from now on.
ALWAYS_INLINE void l2_hooks_visit(const struct l2 *l2, const struct packet *packet, uint64_t time) {
    struct l2_hooks *hooks = l2->hooks;
    hooks->site->launch = packet->launch;
    hooks->time = time;
    hooks->is_warming = false;
    hooks->request = describe_packet(hooks->origins, packet);
    place_request(l2, &hooks->request, packet->line, time);
}

// It also makes room for a line that has been awaited.
void l2_hooks_fill(struct l2 *l2, const struct miss *miss, uint64_t time);
void l2_hooks_warm(struct l2 *l2, struct line_place place, struct touch touch, const struct chip_launch *launch,
                   uint64_t now);

// A slice has looked the request up.
ALWAYS_INLINE void l2_hooks_look_up(struct l2_hooks *hooks, const struct slice *slice, unsigned hits) {
    if (is_traced(TW_L2))
        trace_access(hooks->site, TW_L2, slice->cache.hooks->unit)->hits = hits & hooks->request.sectors;
}

// Describes what caused a miss. Returns NULL if L2 did.
const struct tw_request *l2_hooks_cause(const struct l2 *l2, const struct miss *miss, struct tw_request *cause);

// Describes what an L1 serves, for its policies, for those of L2, and for access traces. A line's key is its physical
// number. Only l1_hooks_attach and l1_hooks_free may be called for an L1 whose cache has no hooks.
#pragma once

#include "timing/policy/adapters/origins.h"
#include "timing/sm/sm.h"

struct l1_hooks {
    struct tw_request request; // the line being served
    struct tw_warp warp;
    const struct l1_access *access;
    struct origins *origins; // NULL unless L2 has hooks
    uint32_t sender;         // of the access, among those; NO_LINK until it sends a request
    bool may_await;          // its policy of allocation is not inlined
    struct sm *sm;
    ARRAY(struct described_request) fills; // if it may await: by the number of their misses, what asked for them
};

void l1_hooks_attach(struct sm *sm);
void l1_hooks_free(struct sm *sm);
// Says which instruction the next access is from.
void l1_hooks_begin(struct l1 *l1, const struct l1_access *access, const struct op_cost *cost,
                    const struct buffered_span *span);
// Takes an epoch's replies, before anything reads their tags.
void l1_hooks_receive(struct l1 *l1, const struct packet *const *replies, size_t count);
// Makes room for a line that has been awaited.
void l1_hooks_fill(struct l1 *l1, const struct packet *fill);
// Sends the dirty lines to L2, as the last warp of a launch leaves the SM.
void l1_hooks_write_back(struct sm *sm, unsigned slot);
void l1_hooks_keep_fill(struct l1_hooks *hooks, uint32_t miss, enum tw_request_kind kind, struct line_access line);

ALWAYS_INLINE struct l1_hooks *l1_hooks_of(const struct l1 *l1) { return l1->cache.hooks->owner; }

// These three are the steps of each line of an access. The second is for each request that it leads to.
ALWAYS_INLINE void l1_hooks_look_up(const struct l1 *l1, struct line_access line, unsigned position) {
    struct tw_request *request = &l1_hooks_of(l1)->request;
    request->line = line.line;
    request->address = request->line * LINE_BYTES;
    request->sectors = line.sectors;
    request->position = position;
}

ALWAYS_INLINE void l1_hooks_send(struct l1_hooks *hooks, struct packet *packet, enum tw_request_kind kind,
                                 struct line_access line) {
    if (hooks->may_await && packet->kind == PACKET_FILL) l1_hooks_keep_fill(hooks, packet->tag, kind, line);
    if (!hooks->origins) return;
    if (hooks->sender == NO_LINK) hooks->sender = origins_add_sender(hooks->origins, &hooks->warp);
    origins_add(hooks->origins, packet,
                (struct origin){.line = line.line,
                                .sender = hooks->sender,
                                .kind = kind,
                                .lines = hooks->request.lines,
                                .position = hooks->request.position});
}

ALWAYS_INLINE void l1_hooks_served(const struct l1 *l1, unsigned hits) {
    if (is_traced(TW_L1)) trace_access(l1->cache.hooks->site, TW_L1, l1->cache.hooks->unit)->hits = hits;
}

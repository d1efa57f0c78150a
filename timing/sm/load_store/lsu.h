// The load/store unit, as the issue loop and the hooks of L1's policies see it.
#pragma once

#include "timing/sm/sm.h"

struct access {
    struct sm *sm;
    const struct buffered_span *span; // NULL if L1 acts by itself
    const struct op_cost *cost;
    uint64_t *counters, *op_counters; // the second is NULL without a profile
    uint64_t time;                    // when it passes the tags
    uint32_t load;                    // in sm->loads, if something waits for it
    uint32_t replies;
    uint8_t warp, launch;
    bool is_partial, is_on_peer; // for the requests that it sends
};

// Queues a request for L2. `tag` comes back with a read's or an atomic's reply.
void lsu_send(struct access *access, enum packet_kind kind, struct line_access line, uint32_t tag);
// Joins a store to an earlier one of its line that still waits for the crossbar. If it cannot, the caller sends it.
bool lsu_merge_write(struct access *access, struct line_access line);
// Times the spans at the front of the warp's run-ahead buffer. Returns when their results are ready, or NEVER if
// replies will tell.
uint64_t lsu_access(struct sm *sm, struct timed_warp *warp, bool has_result);
uint64_t lsu_shuffle(struct sm *sm, struct timed_warp *warp);
void lsu_receive(struct sm *sm, const struct packet *reply);

// Shared memory and L1 are one array, which serves one pass a cycle. Returns the cycle of the last.
ALWAYS_INLINE uint64_t take_passes(struct sm *sm, unsigned passes) {
    uint64_t first = MAX(sm->lsu_free, sm->now);
    sm->lsu_free = first + passes;
    return first + (uint64_t)(passes - 1) * sm->config->lsu_replay_cycles;
}

// Returns what a request for the line waits for its translation.
ALWAYS_INLINE unsigned translate(struct sm *sm, uint32_t line) {
    uint32_t page = line >> __builtin_ctz(sm->config->tlb_page_bytes / LINE_BYTES);
    if (LIKELY(page + 1 == sm->last_page)) return 0;
    sm->last_page = page + 1;
    unsigned walk = sm->first_walk_cycles;
    sm->first_walk_cycles = 0;
    return walk + (cache_touch(&sm->tlb, page) ? 0 : sm->config->tlb_miss_cycles);
}

// When its queue takes another instruction.
ALWAYS_INLINE uint64_t lsu_open(const struct sm *sm) {
    return sm->lsu_free - MIN(sm->lsu_free, sm->config->lsu_queue_cycles);
}

// As lsu_access, with a short cut for one span of shared memory and for none.
ALWAYS_INLINE uint64_t lsu_access_plainly(struct sm *sm, struct timed_warp *warp, uint64_t *op_counters) {
    const struct buffered_span *span = &warp->ahead.items[warp->ahead.next].span;
    if (!span->is_plain) return lsu_access(sm, warp, warp->cost->write_count);
    host_prefetch((const char *)&warp->ahead.items[warp->ahead.next++] + HOST_LINE_BYTES);
    count_event(warp->counters, op_counters, BANK_CONFLICTS, span->passes - span->ideal);
    count_event(warp->counters, op_counters, SHARED_WAVEFRONTS, span->passes);
    uint64_t done = (take_passes(sm, span->passes) + sm->config->shared_latency) & -(uint64_t)(span->passes != 0);
    return MAX(done, sm->now + warp->cost->latency);
}

// What the load/store unit shares with the hooks of L1's policies.
#pragma once

#include "timing/sm.h"

struct access {
    struct sm *sm;
    struct traced_span span;
    const struct op_cost *cost;
    uint64_t *counters, *op_counters; // the second is NULL without a profile
    uint64_t time;                    // when it passes the tags
    uint32_t load;                    // in sm->loads, if something waits for it
    uint32_t replies;
    uint8_t warp, launch;
};

// Queues a request for L2. `tag` comes back with a read's or an atomic's reply.
void lsu_send(struct access *access, enum packet_kind kind, struct line_access line, uint32_t tag);
// Joins a store to an earlier one of its line that still waits for the crossbar. If it cannot, the caller sends it.
bool lsu_merge_write(struct access *access, struct line_access line);
// Times the spans at the front of the warp's trace. Returns when their results are ready, or NEVER if replies will
// tell.
uint64_t lsu_access(struct sm *sm, struct timed_warp *warp, bool has_result);
uint64_t lsu_shuffle(struct sm *sm, struct timed_warp *warp);
void lsu_receive(struct sm *sm, const struct packet *reply);

// Shared memory and L1 are one array, which serves one pass a cycle. Returns the cycle of the last.
ALWAYS_INLINE uint64_t take_passes(struct sm *sm, unsigned passes) {
    uint64_t first = MAX(sm->lsu_free, sm->now);
    sm->lsu_free = first + passes;
    return first + (uint64_t)(passes - 1) * sm->config->lsu_replay_cycles;
}

// When its queue takes another instruction.
ALWAYS_INLINE uint64_t lsu_open(const struct sm *sm) {
    return sm->lsu_free - MIN(sm->lsu_free, sm->config->lsu_queue_cycles);
}

// As lsu_access, with a short cut for one span of shared memory and for none. It keeps no profile.
ALWAYS_INLINE uint64_t lsu_access_plainly(struct sm *sm, struct timed_warp *warp) {
    struct traced_span span = warp->trace.items[warp->trace.next].span;
    if (!span.is_plain) return lsu_access(sm, warp, warp->cost->write_count);
    host_prefetch(&warp->trace.items[warp->trace.next++] + 6);
    warp->counters[BANK_CONFLICTS] += span.passes - span.ideal;
    warp->counters[SHARED_WAVEFRONTS] += span.passes;
    uint64_t done = (take_passes(sm, span.passes) + sm->config->shared_latency) & -(uint64_t)(span.passes != 0);
    return MAX(done, sm->now + warp->cost->latency);
}

ALWAYS_INLINE void prefetch_line(const struct sm *sm, uint32_t line, bool may_miss) {
    cache_prefetch(&sm->l1, line);
    if (may_miss) host_prefetch(&sm->misses.buckets[miss_bucket(line)]);
}

// Asks the host for what the warp's next instruction, an access through L1, will need first.
ALWAYS_INLINE void lsu_prefetch(const struct sm *sm, const struct timed_warp *warp) {
    const union trace_entry *entry = warp->trace.items + warp->trace.next;
    if (!warp->steps_left || !warp->cost->accesses || !entry->span.lines) return;
    prefetch_line(sm, entry[1].line.line, true);
}

ALWAYS_INLINE void prefetch_warp(const struct sm *sm, size_t slot) {
    host_prefetch(&sm->warps[slot].cost);
    host_prefetch(&sm->warps[slot].trace);
    host_prefetch(sm->scoreboards + slot * sm->scoreboard_places);
}

// Likewise for a reply, in three steps, since its miss names its load, and that its warp.
ALWAYS_INLINE void lsu_prefetch_reply(const struct sm *sm, const struct packet *reply, unsigned step) {
    if (UNLIKELY(sm->l1.hooks)) return;
    if (reply->kind != PACKET_FILL) {
        if (step == 1)
            host_prefetch(brings_data(reply) ? (void *)&sm->loads.items[reply->tag] : &sm->warps[reply->tag].stores);
        return;
    }
    const struct miss *miss = &sm->misses.open.items[reply->tag];
    if (step == 0) {
        host_prefetch(miss);
    } else if (step == 1) {
        cache_prefetch(&sm->l1, misses_prefetch(&sm->misses, reply->tag)->line);
        host_prefetch(&sm->loads.items[miss->waiter]);
    } else {
        prefetch_warp(sm, sm->loads.items[miss->waiter].warp);
    }
}

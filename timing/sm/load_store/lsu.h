// An SM's load/store unit. lsu.c takes each coalesced span of an instruction to shared memory, the constant cache or
// L1. replies.c takes what comes back from L2 to the warps that wait for it.
#pragma once

#include "timing/sm/load_store/shared_memory.h"

// Times the spans at the front of the warp's run-ahead buffer. Returns when their results are ready, or NEVER if
// replies will tell.
uint64_t lsu_access(struct sm *sm, struct timed_warp *warp, bool has_result);
uint64_t lsu_copy(struct sm *sm, struct timed_warp *warp); // the same for a cp.async
uint64_t lsu_shuffle(struct sm *sm, struct timed_warp *warp);
void lsu_receive(struct sm *sm, const struct packet *reply);
// The tag is a pending load if the reply is awaited, and otherwise the warp.
void lsu_receive_from_peer(struct sm *sm, unsigned launch, bool is_awaited, uint32_t tag);

// As lsu_access, with a short cut for one span of shared memory and for none.
ALWAYS_INLINE uint64_t lsu_access_plainly(struct sm *sm, struct timed_warp *warp, uint64_t *op_counters) {
    const struct buffered_span *span = &warp->ahead.items[warp->ahead.next].span;
    if (!span->is_plain) return lsu_access(sm, warp, warp->cost->write_count);
    host_prefetch((const char *)&warp->ahead.items[warp->ahead.next++] + HOST_LINE_BYTES);
    uint64_t done = shared_access(sm, warp, op_counters, span, false) & -(uint64_t)(span->passes != 0);
    return MAX(done, sm->now + warp->cost->latency);
}

// An access to L1 whose requests count for this warp and launch. Nothing waits for it yet.
ALWAYS_INLINE struct l1_access lsu_access_for(struct sm *sm, unsigned warp, unsigned launch) {
    return (struct l1_access){.time = sm->now,
                              .launch_requests = &sm->residencies[launch]->requests,
                              .warp_stores = &sm->warps[warp].stores,
                              .waiter = NO_LINK,
                              .warp = warp,
                              .launch = launch};
}

// When its queue takes another instruction.
ALWAYS_INLINE uint64_t lsu_open(const struct sm *sm) { return banks_open_at(&sm->banks, sm->config); }

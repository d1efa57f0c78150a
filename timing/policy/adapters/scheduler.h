// An SM's warp schedulers, one for each sub-core. The policy either ranks each warp, after which the issue loop needs
// only that order, or picks among the ready warps at each issue.
#pragma once

#include "timing/sm/sm.h"

// Roughly how the scheduler serves warps that do not wait, for a launch that is not timed.
enum warp_order { IN_TURN, OLDEST_FIRST, YOUNGEST_FIRST };
enum warp_order scheduler_order(const struct policies *policies);

void schedulers_start(struct sm *sm);
void schedulers_free(struct sm *sm);
// Blames a scheduler whose answer was no ready warp, if that is wrong or has gone on for too long.
void scheduler_check(struct sm *sm, struct policy *scheduler, unsigned answer);
const struct tw_warp *scheduler_serve_warp(struct tw_self *self, unsigned slot);

static inline uint64_t resident_warps(const struct sm *sm) { return sm->used_warps & ~sm->retired; }

// The warp's scheduler, ready to count for that warp's launch.
ALWAYS_INLINE struct tw_self *scheduler_of(const struct sm *sm, size_t slot) {
    const struct timed_warp *warp = &sm->warps[slot];
    if (sm->scheduler->counters) sm->subcores[warp->subcore].scheduler->site->launch = warp->launch;
    return &sm->subcores[warp->subcore].scheduler->self;
}

// `hook` is one of those that only learn of a warp, and may be NULL.
ALWAYS_INLINE void scheduler_tell(const struct sm *sm, void (*hook)(struct tw_self *, unsigned), unsigned slot) {
    if (UNLIKELY(hook)) hook(scheduler_of(sm, slot), slot);
}

ALWAYS_INLINE int64_t scheduler_rank(const struct sm *sm, unsigned slot) {
    struct tw_ranked_warp warp = {slot, sm->polled >> slot & 1, (int64_t)sm->age[slot]};
    return sm->scheduler->rank_warp(scheduler_of(sm, slot), &warp);
}

// Returns one of the ready warps, or NULL to leave the cycle idle.
ALWAYS_INLINE struct timed_warp *scheduler_pick(struct sm *sm, const struct subcore *subcore, uint64_t ready) {
    uint64_t resident = resident_warps(sm) & subcore->warps;
    struct tw_warps warps = {.cycle = sm->now,
                             .ready = ready,
                             .resident = resident,
                             .loading = sm->loading & subcore->warps,
                             .polled = sm->polled & resident,
                             .age = sm->age,
                             .last = subcore->by_priority[LAST_ISSUED]->slot,
                             .at_barrier = sm->at_barrier & resident};
    if (sm->scheduler->counters) subcore->scheduler->site->launch = sm->warps[__builtin_ctzll(ready)].launch;
    unsigned slot = sm->scheduler->pick_warp(&subcore->scheduler->self, &warps);
    if (LIKELY(slot < TW_WARP_SLOTS && ready >> slot & 1)) return &sm->warps[slot];
    if (UNLIKELY(slot != TW_NO_WARP || sm->now >= sm->next_progress_check))
        scheduler_check(sm, subcore->scheduler, slot);
    return NULL;
}

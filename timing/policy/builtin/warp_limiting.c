// Greedy-then-oldest among only the sm.active_warps oldest warps, so that fewer compete for L1. Those at a barrier do
// not count, or the rest could never join them.
#include "timing/policy/builtin/warp_order.h"
#include "timing/policy/plugin.h"

static void start(struct tw_self *self) { *(unsigned *)self->state = (unsigned)tw_number(self, "active_warps"); }

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    unsigned places = *(unsigned *)self->state;
    uint64_t allowed = 0;
    for (uint64_t rest = warps->resident; rest && places;) {
        unsigned slot = oldest_warp(warps->age, rest);
        rest &= ~(UINT64_C(1) << slot);
        bool is_ready = warps->ready >> slot & 1;
        allowed |= warps->ready & UINT64_C(1) << slot;
        places -= is_ready || !tw_warp_in(self, slot)->is_at_barrier;
    }
    return allowed ? greedy_then_oldest(warps, allowed) : TW_NO_WARP;
}

const struct tw_policy warp_limiting_scheduler = {TW_WARP_SCHEDULER, "warp-limiting", sizeof(unsigned), .start = start,
                                                  .pick_warp = pick};

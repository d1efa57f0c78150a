// Greedy-then-oldest among only the sm.active_warps oldest warps, so that fewer compete for L1. Those at a barrier do
// not count, or the rest could never join them.
#include "timing/policy/builtin/common/warp_order.h"
#include "timing/policy/plugin.h"

static void start(struct tw_self *self) { *(unsigned *)self->state = (unsigned)tw_number(self, "active_warps"); }

static unsigned count_older(const struct tw_warps *warps, unsigned slot) {
    unsigned count = 0;
    each_bit (other, warps->resident & ~warps->at_barrier) count += warps->age[other] < warps->age[slot];
    return count;
}

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    unsigned places = *(unsigned *)self->state;
    // To stay with a warp that polls could starve the one that it waits for.
    bool can_stay = (warps->ready & ~warps->polled) >> warps->last & 1;
    if (can_stay && count_older(warps, warps->last) < places) return warps->last;
    unsigned oldest = oldest_warp(warps->age, warps->ready);
    return count_older(warps, oldest) < places ? oldest : TW_NO_WARP;
}

const struct tw_policy warp_limiting_scheduler = {TW_WARP_SCHEDULER, "warp-limiting", sizeof(unsigned), .start = start,
                                                  .pick_warp = pick};

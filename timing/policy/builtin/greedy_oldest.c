// Stays with a warp until it stalls, then takes the oldest.
#include "timing/policy/builtin/warp_order.h"
#include "timing/policy/plugin.h"

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    (void)self;
    return greedy_then_oldest(warps, warps->ready);
}

const struct tw_policy greedy_oldest_scheduler = {TW_WARP_SCHEDULER, "greedy-oldest", .pick_warp = pick};

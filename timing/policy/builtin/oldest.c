// Always takes the oldest warp that can issue.
#include "timing/policy/builtin/warp_order.h"
#include "timing/policy/plugin.h"

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    (void)self;
    return oldest_warp(warps->age, warps->ready);
}

const struct tw_policy oldest_scheduler = {TW_WARP_SCHEDULER, "oldest", .pick_warp = pick};

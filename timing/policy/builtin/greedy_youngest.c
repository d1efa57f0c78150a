// Stays with a warp until it stalls, then takes the one that started last. Those that poll come after the others.
#include "timing/policy/builtin/warp_order.h"
#include "timing/policy/plugin.h"

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    (void)self;
    uint64_t working = warps->ready & ~warps->polled, youngest = 0; // an age with its slot below it
    if (!working || can_stay(warps, warps->ready)) return greedy_then_oldest(warps, warps->ready);
    each_bit (slot, working) youngest = MAX(youngest, warps->age[slot] << 6 | slot);
    return youngest % 64;
}

const struct tw_policy greedy_youngest_scheduler = {TW_WARP_SCHEDULER, "greedy-youngest", .pick_warp = pick};

// Stays with a warp until it stalls, then takes the one that started last. Those that poll come after the others,
// oldest first, or they could starve the warp that they wait for.
#include "timing/policy/plugin.h"

static int64_t rank(struct tw_self *self, const struct tw_ranked_warp *warp) {
    (void)self;
    return warp->has_polled ? warp->age : -warp->age;
}

const struct tw_policy greedy_youngest_scheduler = {TW_WARP_SCHEDULER, "greedy-youngest", .rank_warp = rank,
                                                    .is_greedy = true};

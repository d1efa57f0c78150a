// Stays with a warp until it stalls, then takes the oldest.
#include "timing/policy/plugin.h"

static int64_t rank(struct tw_self *self, const struct tw_ranked_warp *warp) {
    (void)self;
    return warp->age;
}

const struct tw_policy greedy_oldest_scheduler = {TW_WARP_SCHEDULER, "greedy-oldest", .rank_warp = rank,
                                                  .is_greedy = true};

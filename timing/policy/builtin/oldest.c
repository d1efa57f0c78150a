// Always takes the oldest warp that can issue.
#include "timing/policy/plugin.h"

static int64_t rank(struct tw_self *self, const struct tw_ranked_warp *warp) {
    (void)self;
    return warp->age;
}

const struct tw_policy oldest_scheduler = {TW_WARP_SCHEDULER, "oldest", .rank_warp = rank};

// Evicts the line that came in longest ago.
#include "timing/policy/builtin/common/way_order.h"
#include "timing/policy/plugin.h"

static void on_insert(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)self, (void)request;
    make_newest(set, way);
}

static unsigned pick_victim(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)self, (void)request;
    return way_ranked(set, 0);
}

const struct tw_policy fifo_replacement = {TW_REPLACEMENT, "fifo", .pick_victim = pick_victim, .on_insert = on_insert,
                                           .way_bytes = 1};

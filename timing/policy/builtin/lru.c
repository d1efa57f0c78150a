// Evicts the line that was used longest ago.
#include "timing/policy/builtin/common/builtin.h"
#include "timing/policy/builtin/common/way_order.h"

static inline void lru_promote(struct tw_self *self, const struct tw_set *set, unsigned way,
                               const struct tw_request *request) {
    (void)self, (void)request;
    make_newest(set, way);
}

static inline unsigned lru_victim(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)self, (void)request;
    return way_ranked(set, 0);
}

BUILTIN_POLICY lru_replacement = {
    .kind = TW_REPLACEMENT,
    .name = "lru",
    .way_bytes = 1,
    .on_insert = lru_promote,
    .on_hit = lru_promote,
    .pick_victim = lru_victim,
};

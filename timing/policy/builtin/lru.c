// Evicts the line that was used, or that came in, longest ago.
// A way's byte is its rank: ways - 1 for the newest, 0 for the oldest or empty.
#include "timing/policy/plugin.h"

static void promote(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)self, (void)request;
    uint8_t *rank = set->state, old = rank[way];
    for (unsigned i = 0; i < set->ways; i++) rank[i] = i == way ? set->ways - 1 : rank[i] - (unsigned)(rank[i] > old);
}

static unsigned oldest(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)self, (void)request;
    const uint8_t *rank = set->state;
    unsigned way = 0;
    while (way + 1 < set->ways && rank[way]) way++;
    return way;
}

const struct tw_policy lru_replacement = {TW_REPLACEMENT,    "lru",         .pick_victim = oldest, .on_insert = promote,
                                          .on_hit = promote, .way_bytes = 1};
const struct tw_policy fifo_replacement = {TW_REPLACEMENT, "fifo", .pick_victim = oldest, .on_insert = promote,
                                           .way_bytes = 1};

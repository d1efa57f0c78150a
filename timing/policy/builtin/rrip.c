// Static re-reference interval prediction, with two bits. A new line is expected later than one that has hit, so a
// scan does not push out what is being reused.
#include "timing/policy/plugin.h"

enum { SOON = 0, LATE = 2, DISTANT = 3 };

static void on_insert(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)self, (void)request;
    ((uint8_t *)set->state)[way] = LATE;
}

static void on_hit(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)self, (void)request;
    ((uint8_t *)set->state)[way] = SOON;
}

// Ages the whole set until a line is distant.
static unsigned pick_victim(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)self, (void)request;
    uint8_t *interval = set->state;
    unsigned victim = 0;
    for (unsigned way = 1; way < set->ways; way++)
        if (interval[way] > interval[victim]) victim = way;
    unsigned aging = DISTANT - interval[victim];
    for (unsigned way = 0; way < set->ways; way++) interval[way] += aging;
    return victim;
}

const struct tw_policy rrip_replacement = {TW_REPLACEMENT,         "rrip",           .pick_victim = pick_victim,
                                           .on_insert = on_insert, .on_hit = on_hit, .way_bytes = 1};

// Evicts any line. Each cache has its own sequence, which is the same in every run.
#include "timing/policy/plugin.h"

static void start(struct tw_self *self) { *(uint64_t *)self->state = self->unit; }

static unsigned pick_victim(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)request;
    uint64_t *seed = self->state;
    *seed = *seed * 6364136223846793005 + 1442695040888963407; // a linear congruence, whose high bits are the best
    return (*seed >> 32) * set->ways >> 32;
}

const struct tw_policy random_replacement = {TW_REPLACEMENT, "random", sizeof(uint64_t), .start = start,
                                             .pick_victim = pick_victim};

// Bimodal insertion (Qureshi and others, ISCA 2007): LRU, except that most new lines start as the next to go. Part of
// a working set that is larger than the cache then stays in it. docs/research-tutorial.md studies this plug-in.
#include <twinwarp/plugin.h>

enum { KEPT };
static const struct tw_counter counters[] = {
    [KEPT] = {"kept", "New lines that started as the most recently used"},
    {0},
};

static const struct tw_key keys[] = {
    {"period", TW_WHOLE_NUMBER, "32", 1, 1024, "lines", "One new line in so many starts as the most recently used"},
    {0},
};

// Each cache has one of these. Each way of each set also has a uint64_t: when its line was last used.
struct state {
    uint64_t period, inserted, clock;
};

static void start(struct tw_self *self) {
    struct state *state = self->state;
    state->period = (uint64_t)tw_number(self, "period");
}

static void on_hit(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)request;
    struct state *state = self->state;
    uint64_t *last_used = set->state;
    last_used[way] = ++state->clock;
}

static void on_insert(struct tw_self *self, const struct tw_set *set, unsigned way, const struct tw_request *request) {
    (void)request;
    struct state *state = self->state;
    uint64_t *last_used = set->state;
    bool is_kept = ++state->inserted % state->period == 0;
    last_used[way] = is_kept ? ++state->clock : 0;
    tw_count(self, KEPT, is_kept);
}

static unsigned pick_victim(struct tw_self *self, const struct tw_set *set, const struct tw_request *request) {
    (void)self, (void)request;
    const uint64_t *last_used = set->state;
    unsigned victim = 0;
    for (unsigned way = 1; way < set->ways; way++)
        if (last_used[way] < last_used[victim]) victim = way;
    return victim;
}

static const struct tw_policy bimodal = {
    .kind = TW_REPLACEMENT,
    .name = "bimodal",
    .state_bytes = sizeof(struct state),
    .way_bytes = sizeof(uint64_t),
    .counters = counters,
    .start = start,
    .on_hit = on_hit,
    .on_insert = on_insert,
    .pick_victim = pick_victim,
};
static const struct tw_policy *const policies[] = {&bimodal, NULL};

TW_PLUGIN(.name = "bimodal", .policies = policies, .keys = keys);

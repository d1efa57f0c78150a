// A policy of each kind, which chooses as the built-in one named beside it does, and an observer with a key.
#include <twinwarp/plugin.h>

#define UNUSED __attribute__((unused))

static unsigned pick_oldest(struct tw_self *self UNUSED, const struct tw_warps *warps) {
    unsigned oldest = __builtin_ctzll(warps->ready);
    for (uint64_t rest = warps->ready; rest; rest &= rest - 1)
        if (warps->age[__builtin_ctzll(rest)] < warps->age[oldest]) oldest = __builtin_ctzll(rest);
    return oldest;
}

enum { SOON = 0, LATE = 2, DISTANT = 3 };

static void expect_late(struct tw_self *self UNUSED, const struct tw_set *set, unsigned way,
                        const struct tw_request *request UNUSED) {
    ((uint8_t *)set->state)[way] = LATE;
}

static void expect_soon(struct tw_self *self UNUSED, const struct tw_set *set, unsigned way,
                        const struct tw_request *request UNUSED) {
    ((uint8_t *)set->state)[way] = SOON;
}

static unsigned pick_distant(struct tw_self *self UNUSED, const struct tw_set *set,
                             const struct tw_request *request UNUSED) {
    uint8_t *interval = set->state;
    unsigned victim = 0;
    for (unsigned way = 1; way < set->ways; way++)
        if (interval[way] > interval[victim]) victim = way;
    unsigned aging = DISTANT - interval[victim];
    for (unsigned way = 0; way < set->ways; way++) interval[way] += aging;
    return victim;
}

static uint32_t low_part(const struct tw_self *self UNUSED, uint32_t number, uint32_t count) { return number % count; }

static enum tw_write_policy evict(struct tw_self *self UNUSED, const struct tw_request *request UNUSED) {
    return TW_WRITE_EVICT;
}

static enum tw_write_allocate fetch(struct tw_self *self UNUSED, const struct tw_request *request UNUSED) {
    return TW_FETCH_ALWAYS;
}

static bool always(struct tw_self *self UNUSED, const struct tw_request *request UNUSED) { return true; }

static void read_next_line(struct tw_self *self, const struct tw_request *request, unsigned hits) {
    if (hits != request->sectors) tw_prefetch(self, request->line + 1, TW_WHOLE_LINE);
}

static unsigned pick_first(struct tw_self *self UNUSED, const struct tw_dram_queue *queue UNUSED) { return 0; }

#define POLICY(policy_kind, ...)                                                                                       \
    &(const struct tw_policy) { .kind = policy_kind, .name = "stored", __VA_ARGS__ }
static const struct tw_policy *const policies[] = {
    POLICY(TW_WARP_SCHEDULER, .pick_warp = pick_oldest), // oldest
    POLICY(TW_REPLACEMENT, .pick_victim = pick_distant, .on_insert = expect_late, .on_hit = expect_soon,
           .way_bytes = 1),                                              // rrip
    POLICY(TW_INDEX, .set_of = low_part),                                // linear
    POLICY(TW_WRITE_POLICY, .on_write = evict),                          // write-evict
    POLICY(TW_WRITE_ALLOCATE, .on_write_miss = fetch),                   // always-fetch
    POLICY(TW_ALLOCATION, .waits_for_fill = always),                     // on-fill
    POLICY(TW_BYPASS, .bypasses = always),                               // all
    POLICY(TW_PREFETCHER, .on_load = read_next_line),                    // next-line
    POLICY(TW_ADDRESS_MAP, .channel_of = low_part, .bank_of = low_part), // linear
    POLICY(TW_DRAM_SCHEDULER, .pick_request = pick_first),               // fifo
    NULL,
};

static const struct tw_key keys[] = {{"weight", TW_WHOLE_NUMBER, "1", 1, 9, "", "What an instruction counts"}, {0}};
static const struct tw_counter counters[] = {{"lanes", "Instructions, one for each lane, times the weight"}, {0}};

static void start(struct tw_self *self) { *(unsigned *)self->state = (unsigned)tw_number(self, "weight"); }

static void count_lanes(struct tw_self *self, const struct tw_observed_launch *launch UNUSED,
                        const struct tw_warp *warp UNUSED, uint32_t lanes) {
    tw_count(self, 0, (uint64_t)__builtin_popcount(lanes) * *(unsigned *)self->state);
}

static const struct tw_observer observer = {
    .state_bytes = sizeof(unsigned), .counters = counters, .start = start, .on_execute = count_lanes};

TW_PLUGIN(.name = "stored", .policies = policies, .keys = keys, .observer = &observer);

#include "ir/passes/analysis/cfg.h"
#include "tests/check.h"
#include "tests/unit/device/seeded.h"

static struct cfg graph_of(uint32_t blocks) {
    struct cfg cfg = {0};
    while (cfg.blocks.count < blocks) array_push(&cfg.blocks, {0});
    return cfg;
}

// The blocks that paths from `from` reach without entering those in `seen`, which they join.
static uint32_t reach(const struct cfg *cfg, uint32_t from, uint32_t seen) {
    if (seen >> from & 1) return seen;
    seen |= 1U << from;
    array_each (to, &cfg->blocks.items[from].successors) seen = reach(cfg, *to, seen);
    return seen;
}

TEST(a_dominator_is_a_block_that_every_path_passes) {
    for (unsigned round = 0; round < 2000; round++) {
        uint32_t count = 1 + random_below(24);
        struct cfg cfg = graph_of(count);
        for (uint32_t edges = count + random_below(count); edges; edges--) {
            uint32_t from = random_below(count);
            cfg_add_edge(&cfg, from, random_below(2) ? (from + 1) % count : random_below(count));
        }
        uint32_t *dominator = cfg_dominators(&cfg, 0, false), reached = reach(&cfg, 0, 0);
        for (uint32_t block = 1; block < count; block++)
            assert_int_equal(dominator[block] != NO_BLOCK, reached >> block & 1);
        each_bit (block, reached) {
            uint32_t found = 0, expected = 0;
            for (uint32_t at = block; at; at = dominator[at]) found |= 1U << dominator[at];
            each_bit (other, reached) expected |= (~reach(&cfg, 0, 1U << other) >> block & 1) << other;
            assert_int_equal(found, expected);
        }
        free(dominator);
        cfg_free(&cfg);
    }
}

// As in a long unrolled loop with a break. A quadratic algorithm would take minutes.
TEST(many_branches_may_lead_to_one_block) {
    enum { LAST = 300000 };
    struct cfg cfg = graph_of(LAST + 1);
    for (uint32_t block = 1; block <= LAST; block++) {
        cfg_add_edge(&cfg, block - 1, block);
        cfg_add_edge(&cfg, block, LAST);
    }
    uint32_t *dominator = cfg_dominators(&cfg, 0, false);
    assert_int_equal(dominator[LAST], 1);
    free(dominator);
    cfg_free(&cfg);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dominator_is_a_block_that_every_path_passes),
        cmocka_unit_test(many_branches_may_lead_to_one_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

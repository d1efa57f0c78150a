#include "tests/unit/device/engine/bed.h"

#include <stdlib.h>

// Both memory and every metric, against a run on one thread. A launch beside it has the other mode.
static void assert_same_on_more_threads(struct trial trial) {
    static const unsigned counts[] = {2, 3, 8};
    uint32_t *expected = malloc(sizeof bed_data);
    struct trial beside = trial.beside ? *trial.beside : (struct trial){0};
    if (trial.beside) trial.beside = &beside;
    for (int timed = 0; timed < 2; timed++) {
        trial.timed = timed;
        beside.timed = !timed;
        trial.host_threads = 1;
        struct outcome alone = run_trial(trial);
        memcpy(expected, bed_data, sizeof bed_data);
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            trial.host_threads = counts[i];
            struct outcome outcome = run_trial(trial);
            assert_int_equal(outcome.status, alone.status);
            assert_string_equal(outcome.messages, alone.messages);
            assert_int_equal(outcome.launch.end_ps, alone.launch.end_ps);
            assert_int_equal(outcome.end_beside_ps, alone.end_beside_ps);
            assert_int_equal(memcmp(bed_data, expected, sizeof bed_data), 0);
            for (size_t j = 0; j < alone.launch.metric_count; j++)
                assert_true(outcome.launch.metrics[j].value == alone.launch.metrics[j].value);
        }
    }
    free(expected);
}

TEST(races_and_float_atomics_come_out_the_same) {
    assert_same_on_more_threads(
        (struct trial){.file = "litmus.ptx", .kernel = "races", .blocks = 1500, .threads = 128, .n = 6});
    assert_int_not_equal(bed_data[0], 0);
}

TEST(barriers_and_shared_memory_come_out_the_same) {
    assert_same_on_more_threads(
        (struct trial){.file = "timing.ptx", .kernel = "tiles", .blocks = 400, .threads = 256, .n = 5});
}

TEST(a_register_that_was_never_written_comes_out_the_same) {
    assert_same_on_more_threads(
        (struct trial){.file = "timing.ptx", .kernel = "unwritten", .blocks = 3000, .threads = 128, .n = 1500});
    assert_int_equal(bed_data[1499 * 128 + 1], 2 * 1499);
}

TEST(races_between_the_modes_come_out_the_same) {
    assert_same_on_more_threads((struct trial){.file = "litmus.ptx",
                                               .kernel = "races",
                                               .blocks = 300,
                                               .threads = 128,
                                               .n = 20,
                                               .beside = &(struct trial){.blocks = 300, .threads = 128, .n = 20}});
}

TEST(races_in_a_launch_that_changes_mode_come_out_the_same) {
    assert_same_on_more_threads((struct trial){.file = "litmus.ptx",
                                               .kernel = "races",
                                               .blocks = 600,
                                               .threads = 128,
                                               .n = 6,
                                               .warming = WARMS_IN_DETAIL,
                                               .settings = "gpu.sms=4 l2.bytes=327680"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(races_and_float_atomics_come_out_the_same),
        cmocka_unit_test(barriers_and_shared_memory_come_out_the_same),
        cmocka_unit_test(a_register_that_was_never_written_comes_out_the_same),
        cmocka_unit_test(races_between_the_modes_come_out_the_same),
        cmocka_unit_test(races_in_a_launch_that_changes_mode_come_out_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

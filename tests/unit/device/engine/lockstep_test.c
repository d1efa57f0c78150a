// Which lanes are together again after a divergence, before Volta and since.
#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "lockstep.ptx", .kernel = name, __VA_ARGS__})
#define FERMI "preset=gtx480"
#define PASCAL "gpu.compute_major=6"

enum { STRAYS = 32 };

TEST(in_lockstep_lanes_wait_for_one_that_retries) {
    const char *const gpus[] = {FERMI, PASCAL};
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        struct trial trial = TRIAL("retry", .blocks = 12, .threads = 64, .settings = gpus[i]);
        each_variant (&trial) {
            run_cleanly(trial);
            assert_int_equal(bed_data[0], 24);
            assert_int_equal(bed_data[STRAYS], 0);
        }
    }
}

TEST(in_lockstep_a_lock_that_is_released_within_its_loop_works) {
    struct trial trial = TRIAL("lock_in_loop", .blocks = 2, .threads = 64, .settings = FERMI);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[1], 128);
        assert_int_equal(bed_data[STRAYS], 0);
    }
}

TEST(in_lockstep_a_spin_lock_within_a_warp_is_a_deadlock) {
    for (int timed = 0; timed < 2; timed++) {
        struct outcome outcome = run_trial((struct trial){
            .file = "divergence.ptx", .kernel = "lock", .threads = 64, .n = 1, .timed = timed, .settings = FERMI});
        assert_int_equal(outcome.status, TW_DEADLOCK);
        assert_contains(outcome.messages, "runs in lockstep");
    }
}

TEST(in_lockstep_a_part_of_a_warp_stands_for_the_whole) {
    struct trial trial = TRIAL("half_synchronises", .threads = 64, .settings = FERMI);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[0], 5);
        assert_int_equal(bed_data[STRAYS], 0);
    }
}

TEST(a_loop_that_waits_for_nobody_never_yields) {
    struct trial trials[] = {TRIAL("long_loop", .threads = 32, .n = 140000),
                             TRIAL("counted_polls", .threads = 32, .n = 9)};
    for (struct trial *trial = trials; trial < trials + COUNT_OF(trials); trial++)
        each_variant (trial) {
            run_cleanly(*trial);
            assert_int_equal(bed_data[STRAYS], 0);
        }
}

TEST(an_early_return_keeps_no_other_lanes_apart) {
    const char *const gpus[] = {FERMI, NULL};
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        struct trial trial = TRIAL("early_returns", .threads = 32, .settings = gpus[i]);
        each_variant (&trial) {
            run_cleanly(trial);
            assert_int_equal(bed_data[0], UINT32_MAX >> 1);
            assert_int_equal(bed_data[1], UINT32_MAX >> 2);
        }
    }
}

TEST(since_volta_any_loop_that_stands_still_yields) { run_cleanly(TRIAL("plain_poll", .threads = 32)); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_lockstep_lanes_wait_for_one_that_retries),
        cmocka_unit_test(in_lockstep_a_lock_that_is_released_within_its_loop_works),
        cmocka_unit_test(in_lockstep_a_spin_lock_within_a_warp_is_a_deadlock),
        cmocka_unit_test(in_lockstep_a_part_of_a_warp_stands_for_the_whole),
        cmocka_unit_test(a_loop_that_waits_for_nobody_never_yields),
        cmocka_unit_test(an_early_return_keeps_no_other_lanes_apart),
        cmocka_unit_test(since_volta_any_loop_that_stands_still_yields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "divergence.ptx", .kernel = name, __VA_ARGS__})

TEST(a_lock_is_contended_within_a_warp_and_across_blocks) {
    for (uint32_t unlocks_by_store = 0; unlocks_by_store < 2; unlocks_by_store++) {
        struct trial trial = TRIAL("lock", .blocks = 3, .threads = 40, .n = unlocks_by_store);
        each_variant (&trial) {
            run_cleanly(trial);
            assert_int_equal(bed_data[32], 3 * 40);
            assert_int_equal(bed_data[0], 0);
        }
    }
}

TEST(a_lock_in_shared_memory_is_taken_again_and_again) {
    struct trial trial = TRIAL("shared_lock", .threads = 70, .n = 3);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[0], 70 * 3);
    }
}

TEST(a_shuffle_pairs_lanes_from_different_branches) {
    struct trial trial = TRIAL("paired_shuffle", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t lane = 0; lane < 32; lane++)
            assert_int_equal(bed_data[lane], (lane ^ 1) + (lane & 1 ? 10200 : 20100));
    }
}

TEST(a_join_that_blocks_a_shuffle_is_broken) {
    struct trial trial = TRIAL("shuffle_past_join", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t lane = 0; lane < 32; lane++) assert_int_equal(bed_data[lane], lane ^ 16);
    }
}

TEST(lanes_leave_a_loop_one_by_one_and_meet_after_it) {
    struct trial trial = TRIAL("reconverge", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t lane = 0; lane < 32; lane++) {
            assert_int_equal(bed_data[2 * lane], UINT32_MAX << lane);
            assert_int_equal(bed_data[2 * lane + 1], UINT32_MAX);
        }
    }
}

TEST(a_break_within_an_if_keeps_no_other_lanes_apart) {
    struct trial trial = TRIAL("break_in_if", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t turn = 0; turn < 16; turn++)
            assert_int_equal(bed_data[turn], 0x55555555 | 0xaaaaaaaa << 2 * turn << 2);
        assert_int_equal(bed_data[32], UINT32_MAX);
    }
}

TEST(a_spin_loop_with_branches_of_its_own_still_yields) {
    struct trial trial = TRIAL("busy_lock", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[32], 32);
    }
}

TEST(a_spinning_split_yields_to_the_one_that_it_waits_for) {
    struct trial trial = TRIAL("handshake", .threads = 2);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[1], 7);
    }
}

TEST(spinning_warps_do_not_starve_a_younger_one) {
    struct trial trial =
        TRIAL("youngest_sets_flag", .blocks = 2, .threads = 1024, .settings = "gpu.sms=1 sm.subcores=1");
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[0], 2 * 1023);
    }
}

TEST(a_barrier_gathers_lanes_from_both_branches_and_ignores_those_that_left) {
    struct trial trial = TRIAL("barrier_in_branches", .threads = 128, .n = 75);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t thread = 0; thread < 128; thread++)
            assert_int_equal(bed_data[thread], thread < 75 ? 38000 + 74 - thread : 0);
    }
}

TEST(named_barriers_hand_values_between_warps) {
    struct trial trial = TRIAL("producer_consumer", .threads = 64, .n = 10);
    each_variant (&trial) {
        run_cleanly(trial);
        assert_int_equal(bed_data[0], 55);
    }
}

TEST(lanes_recurse_to_different_depths_through_different_pointers) {
    static const uint32_t fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55};
    struct trial trial = TRIAL("calls", .threads = 64, .n = 11);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t thread = 0; thread < 64; thread++)
            assert_int_equal(bed_data[thread], thread & 1 ? 2 * (thread % 11) : fibonacci[thread % 11]);
    }
}

TEST(the_arms_of_a_jump_table_meet_again) {
    struct trial trial = TRIAL("jump_table", .threads = 32);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t lane = 0; lane < 32; lane++) assert_int_equal(bed_data[lane], 10 + lane % 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_is_contended_within_a_warp_and_across_blocks),
        cmocka_unit_test(a_lock_in_shared_memory_is_taken_again_and_again),
        cmocka_unit_test(a_shuffle_pairs_lanes_from_different_branches),
        cmocka_unit_test(a_join_that_blocks_a_shuffle_is_broken),
        cmocka_unit_test(lanes_leave_a_loop_one_by_one_and_meet_after_it),
        cmocka_unit_test(a_break_within_an_if_keeps_no_other_lanes_apart),
        cmocka_unit_test(a_spin_loop_with_branches_of_its_own_still_yields),
        cmocka_unit_test(a_spinning_split_yields_to_the_one_that_it_waits_for),
        cmocka_unit_test(spinning_warps_do_not_starve_a_younger_one),
        cmocka_unit_test(a_barrier_gathers_lanes_from_both_branches_and_ignores_those_that_left),
        cmocka_unit_test(named_barriers_hand_values_between_warps),
        cmocka_unit_test(lanes_recurse_to_different_depths_through_different_pointers),
        cmocka_unit_test(the_arms_of_a_jump_table_meet_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

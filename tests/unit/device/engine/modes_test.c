// Timed and functional blocks on one GPU: side by side, and within one launch.
#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "modes.ptx", .kernel = name, __VA_ARGS__})
#define SMALL_L2 "gpu.sms=4 crossbar.clusters=1 dram.channels=2 l2.slices=2 l2.bytes="

TEST(functional_mode_builds_no_caches) {
    for (int timed = 0; timed < 2; timed++)
        assert_int_equal(run_cleanly(TRIAL("census", .blocks = 300, .n = 1, .timed = timed)).built_caches, timed);
}

TEST(blocks_of_both_modes_share_the_room_of_an_sm) {
    for (int timed = 0; timed < 2; timed++) {
        run_cleanly(TRIAL("census", .blocks = 12, .threads = 512, .n = 100, .timed = timed, .settings = "gpu.sms=4",
                          .beside = &(struct trial){.blocks = 40, .threads = 512, .n = 100, .timed = !timed}));
        for (size_t sm = 0; sm < 4; sm++) {
            assert_int_equal(bed_data[32 * sm], 0);
            assert_int_equal(bed_data[32 * sm + 1], 2048 / 512);
        }
        assert_int_equal(bed_data[2] + bed_data[34] + bed_data[66] + bed_data[98], (12 + 40) * 100);
    }
}

// The second launch would fill the GPU with blocks that wait for the first's.
TEST(the_older_launch_gets_room_first_whatever_its_mode) {
    for (int timed = 0; timed < 2; timed++) {
        run_cleanly(TRIAL("signal_or_wait", .blocks = 500, .threads = 512, .timed = timed, .settings = "gpu.sms=4",
                          .beside = &(struct trial){.blocks = 40, .threads = 512, .n = 500, .timed = !timed}));
        assert_int_equal(bed_data[0], 500);
    }
}

TEST(a_wait_across_modes_ends_or_is_found_to_be_a_deadlock) {
    for (int timed = 0; timed < 2; timed++) {
        struct trial trial = TRIAL("signal_or_wait", .blocks = 4, .threads = 32, .n = 100, .timed = timed,
                                   .settings = "gpu.sms=4", .beside = &(struct trial){.blocks = 100, .timed = !timed});
        run_cleanly(trial);
        trial.n++;
        assert_int_equal(run_trial(trial).status, TW_DEADLOCK);
    }
}

static void assert_relayed(uint32_t blocks, uint32_t turns) {
    assert_int_equal(bed_data[0], blocks * 64 * turns);
    for (uint32_t i = 0; i < blocks * 64; i++) assert_int_equal(bed_data[32 + i], (1U << turns) - 1);
}

// The size of L2 sets how much is timed before the resident blocks pass to the functional model. The larger grid also
// begins with functional blocks.
TEST(a_block_can_leave_timing_at_any_point) {
    for (uint32_t kib = 8; kib <= 2048; kib *= 4)
        for (uint32_t blocks = 20; blocks <= 1100; blocks *= 55) {
            char settings[128];
            snprintf(settings, sizeof settings, SMALL_L2 "%u", kib << 10);
            run_cleanly(TRIAL("relay", .blocks = blocks, .threads = 64, .n = 8, .warming = WARMS_IN_DETAIL,
                              .settings = settings));
            assert_relayed(blocks, 8);
        }
}

TEST(a_launch_that_changes_mode_counts_each_instruction_once) {
    struct trial trial = {
        .file = "timing.ptx", .kernel = "tiles", .blocks = 300, .threads = 256, .n = 5, .settings = SMALL_L2 "65536"};
    struct outcome functional = run_cleanly(trial);
    trial.warming = WARMS_IN_DETAIL;
    struct outcome warming = run_cleanly(trial);
    assert_true(warming.built_caches);
    assert_int_equal(warming.launch.metric_count, functional.launch.metric_count);
    for (size_t i = 0; i < functional.launch.metric_count; i++)
        assert_true(warming.launch.metrics[i].value == functional.launch.metrics[i].value);
}

TEST(detailed_warming_is_bounded_and_max_cycles_counts_what_follows) {
    struct trial trial = TRIAL("census", .n = 10, .warming = WARMS_IN_DETAIL, .settings = SMALL_L2 "65536");
    trial.max_cycles = 1000;
    run_cleanly(trial);
    trial.n = 1000000;
    assert_int_equal(run_trial(trial).status, TW_TIMEOUT);
}

// OpenMM's centroids have this race, which hardware never loses.
TEST(no_warp_gets_past_a_global_load_before_the_others_have_left_the_barrier) {
    for (uint32_t adder = 0; adder < 3; adder++) {
        struct trial trial = TRIAL("lacks_a_barrier", .threads = 96, .n = adder, .keeps_data = true);
        each_variant (&trial) {
            for (uint32_t turn = 0; turn < 8; turn++) bed_data[turn] = 1U << turn;
            bed_data[32] = 0;
            run_cleanly(trial);
            assert_int_equal(bed_data[32], 3 * 255);
        }
    }
}

// llama.cpp's fused feed-forward kernel has this race, which L1 hides.
TEST(a_noncoherent_load_gives_what_its_sm_first_read_until_its_block_writes) {
    enum { BLOCKS = 200 };
    struct trial trial = TRIAL("overwrites_its_input", .blocks = BLOCKS, .n = BLOCKS, .settings = "gpu.sms=4");
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t i = 0; i <= BLOCKS; i++) assert_int_equal(bed_data[i], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functional_mode_builds_no_caches),
        cmocka_unit_test(blocks_of_both_modes_share_the_room_of_an_sm),
        cmocka_unit_test(the_older_launch_gets_room_first_whatever_its_mode),
        cmocka_unit_test(a_wait_across_modes_ends_or_is_found_to_be_a_deadlock),
        cmocka_unit_test(a_block_can_leave_timing_at_any_point),
        cmocka_unit_test(a_launch_that_changes_mode_counts_each_instruction_once),
        cmocka_unit_test(detailed_warming_is_bounded_and_max_cycles_counts_what_follows),
        cmocka_unit_test(no_warp_gets_past_a_global_load_before_the_others_have_left_the_barrier),
        cmocka_unit_test(a_noncoherent_load_gives_what_its_sm_first_read_until_its_block_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

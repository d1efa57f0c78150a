#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "faults.ptx", .kernel = name, __VA_ARGS__})

// In both modes, the launch ends with the status and says each of the parts.
static void expect(struct trial trial, enum tw_status status, const char *const *parts) {
    for (int timed = 0; timed < 2; timed++) {
        trial.timed = timed;
        struct outcome outcome = run_trial(trial);
        assert_int_equal(outcome.status, status);
        assert_contains(outcome.messages, trial.kernel);
        for (const char *const *part = parts; *part; part++) assert_contains(outcome.messages, *part);
        assert_null(strstr(outcome.messages + 1, "twinwarp: "));
    }
}
#define EXPECT(trial, status, ...) expect(trial, status, (const char *const[]){__VA_ARGS__, NULL})

TEST(a_wild_access_names_its_thread_address_and_line) {
    EXPECT(TRIAL("write_at", .blocks = 3000, .threads = 64, .n = 1 << 30), TW_ILLEGAL_ADDRESS,
           "invalid write of 4 bytes at global address 0x200040000000", "thread (5,0,0) of block (2,0,0)",
           "user.cu:42");
}

TEST(a_misaligned_access_is_told_apart) {
    EXPECT(TRIAL("write_at", .blocks = 3, .threads = 64, .n = 6), TW_MISALIGNED_ADDRESS, "misaligned write",
           "0x200000000006", "thread (5,0,0)");
}

TEST(an_access_just_past_a_buffer_warns_and_goes_on) {
    for (int timed = 0; timed < 2; timed++) {
        struct trial trial =
            TRIAL("write_at", .blocks = 3, .threads = 64, .n = sizeof bed_data + 4UL * timed, .timed = timed);
        struct outcome outcome = run_trial(trial);
        assert_int_equal(outcome.status, TW_OK);
        assert_contains(outcome.messages, "warning");
        assert_contains(outcome.messages, "outside any allocation");
        run_cleanly(trial); // the same warning is not given twice
    }
    run_cleanly(TRIAL("write_at", .blocks = 3, .threads = 64, .n = sizeof bed_data - 4));
    assert_int_equal(bed_data[BED_WORDS - 1], 1);
}

TEST(shared_and_local_memory_have_ends) {
    run_cleanly(TRIAL("shared_at", .n = 124));
    run_cleanly(TRIAL("shared_at", .n = 128, .shared_bytes = 4));
    EXPECT(TRIAL("shared_at", .n = 128), TW_ILLEGAL_ADDRESS, "shared address 0x80", "128 bytes of shared memory");
    EXPECT(TRIAL("shared_at", .n = -4), TW_ILLEGAL_ADDRESS, "shared address 0xfffffffc");
    run_cleanly(TRIAL("local_at", .n = 12));
    EXPECT(TRIAL("local_at", .n = 16), TW_ILLEGAL_ADDRESS, "local address 0x10");
}

TEST(barriers_that_cannot_open_are_deadlocks) {
    EXPECT(TRIAL("two_barriers", .blocks = 500, .threads = 64), TW_DEADLOCK, "2 warps waiting at a barrier",
           "bar.sync");
    EXPECT(TRIAL("barrier_and_shuffle", .threads = 32), TW_DEADLOCK, "waiting for other lanes", "bar.sync",
           "shfl.sync");
    EXPECT(TRIAL("two_barriers", .threads = 17 * 32), TW_ILLEGAL_INSTRUCTION, "below 16");
}

TEST(a_spin_that_can_never_end_is_a_deadlock) {
    EXPECT(TRIAL("lock_never_released", .blocks = 2, .threads = 64), TW_DEADLOCK, "deadlock", "running",
           "0 of 2 blocks");
    EXPECT(TRIAL("empty_loop", .blocks = 2, .threads = 1024, .settings = "gpu.sms=1"), TW_DEADLOCK, "64 warps running",
           "bra");
}

TEST(a_long_loop_or_a_long_wait_is_no_deadlock) {
    for (int timed = 0; timed < 2; timed++) {
        run_cleanly(TRIAL("count_to", .n = 400000, .timed = timed));
        assert_int_equal(bed_data[0], 400000);
        run_cleanly(TRIAL("wait_for_counter", .blocks = 2, .n = 300000, .timed = timed));
    }
}

TEST(a_kernel_past_the_limit_says_where_its_warps_are) {
    EXPECT(TRIAL("count_to", .blocks = 2, .threads = 32, .n = 0, .max_cycles = 20000), TW_TIMEOUT, "after 20000 cycles",
           "--max-cycles", "running, such as warp 0 of block (0,0,0), at PTX line");
    run_cleanly(TRIAL("count_to", .n = 10, .timed = true, .max_cycles = 20000));
}

TEST(faults_of_control_flow) {
    EXPECT(TRIAL("overflow", .threads = 33), TW_STACK_OVERFLOW, "cudaLimitStackSize");
    EXPECT(TRIAL("wild_call", .threads = 1), TW_ILLEGAL_INSTRUCTION, "leads to no code");
    EXPECT(TRIAL("trapping", .blocks = 1000), TW_TRAP, "trap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wild_access_names_its_thread_address_and_line),
        cmocka_unit_test(a_misaligned_access_is_told_apart),
        cmocka_unit_test(an_access_just_past_a_buffer_warns_and_goes_on),
        cmocka_unit_test(shared_and_local_memory_have_ends),
        cmocka_unit_test(barriers_that_cannot_open_are_deadlocks),
        cmocka_unit_test(a_spin_that_can_never_end_is_a_deadlock),
        cmocka_unit_test(a_long_loop_or_a_long_wait_is_no_deadlock),
        cmocka_unit_test(a_kernel_past_the_limit_says_where_its_warps_are),
        cmocka_unit_test(faults_of_control_flow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "litmus.ptx", .kernel = name, __VA_ARGS__})

// An outcome is what the pair's two result words hold.
#define OUTCOME(first, second) (1U << (2 * (first) + (second)))

// The outcomes seen over many pairs, in functional mode and timed with epochs of several lengths.
static unsigned outcomes_of(const char *kernel) {
    enum { PAIRS = 200 };
    static const char *const epochs[] = {NULL, "gpu.epoch_cycles=0", "gpu.epoch_cycles=37", "gpu.epoch_cycles=1"};
    unsigned seen = 0;
    for (size_t i = 0; i < COUNT_OF(epochs); i++) {
        run_cleanly(TRIAL(kernel, .blocks = 2 * PAIRS, .timed = epochs[i], .settings = epochs[i]));
        for (const uint32_t *pair = bed_data; pair < bed_data + 128 * PAIRS; pair += 128)
            seen |= OUTCOME(pair[64], pair[96]);
    }
    return seen;
}

// Both orders of the pair must have been seen, or the test has shown nothing.
static void assert_outcomes(const char *kernel, unsigned forbidden, unsigned expected) {
    unsigned seen = outcomes_of(kernel);
    assert_int_equal(seen & forbidden, 0);
    assert_int_equal(seen & expected, expected);
}

TEST(message_passing) { assert_outcomes("message_passing", OUTCOME(1, 0), OUTCOME(0, 0) | OUTCOME(1, 1)); }

TEST(message_passing_by_atomics) {
    assert_outcomes("message_by_atomics", OUTCOME(1, 0), OUTCOME(0, 0) | OUTCOME(1, 1));
}

TEST(store_buffering) {
    assert_outcomes("store_buffering", OUTCOME(0, 0), OUTCOME(0, 1) | OUTCOME(1, 0) | OUTCOME(1, 1));
}

TEST(load_buffering) { assert_outcomes("load_buffering", OUTCOME(1, 1), OUTCOME(0, 1) | OUTCOME(1, 0)); }

TEST(read_coherence) { assert_outcomes("read_coherence", OUTCOME(1, 0), OUTCOME(0, 0) | OUTCOME(1, 1)); }

TEST(a_thread_sees_its_own_stores_and_atomics_in_order) {
    struct trial trial = TRIAL("own_order", .threads = 40);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t thread = 0; thread < 40; thread++) {
            const uint32_t expected[] = {0x11225544, 0x11225545, 7, 9};
            assert_memory_equal(&bed_data[1024 + 4 * thread], expected, sizeof expected);
            assert_int_equal(bed_data[thread], 9);
        }
    }
}

TEST(every_ticket_is_drawn_once) {
    struct trial trial = TRIAL("tickets", .blocks = 150, .threads = 50);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t ticket = 0; ticket <= 7500; ticket++) assert_int_equal(bed_data[32 + ticket], ticket < 7500);
    }
}

TEST(bytes_of_one_word_from_many_sms_all_arrive) {
    struct trial trial = TRIAL("neighbouring_bytes", .blocks = 256);
    each_variant (&trial) {
        run_cleanly(trial);
        for (uint32_t byte = 0; byte < 256; byte++) assert_int_equal(((uint8_t *)bed_data)[byte], byte);
    }
}

TEST(a_full_set_of_blocks_is_resident_and_no_more) {
    for (int timed = 0; timed < 2; timed++) {
        struct trial trial =
            TRIAL("grid_barrier", .blocks = 4 * 8, .threads = 256, .timed = timed, .settings = "gpu.sms=4");
        run_cleanly(trial);
        assert_int_equal(bed_data[32], trial.blocks);
        trial.blocks++;
        assert_int_equal(run_trial(trial).status, TW_DEADLOCK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(message_passing),
        cmocka_unit_test(message_passing_by_atomics),
        cmocka_unit_test(store_buffering),
        cmocka_unit_test(load_buffering),
        cmocka_unit_test(read_coherence),
        cmocka_unit_test(a_thread_sees_its_own_stores_and_atomics_in_order),
        cmocka_unit_test(every_ticket_is_drawn_once),
        cmocka_unit_test(bytes_of_one_word_from_many_sms_all_arrive),
        cmocka_unit_test(a_full_set_of_blocks_is_resident_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

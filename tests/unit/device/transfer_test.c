#include "tests/check.h"

#include "base/alloc.h"
#include "tests/unit/device/rig.h"
#include "tests/unit/device/seeded.h"

// With the settings in main, a copy to or from the host takes 1000 ns and 1 ns for each byte.
enum { LATENCY_NS = 1000, BYTES = 4096 };

static struct rig_queue first, second, third;
static uint64_t buffer;

TEST(pitched_copies_agree_with_loops) {
    static uint8_t host[BYTES], expected[BYTES];
    for (size_t i = 0; i < BYTES; i++) host[i] = random_below(256);
    outcome(submit(first, fill_of(buffer, 0, BYTES), NULL));
    for (int round = 0; round < 200; round++) {
        struct tw_command command = copy_of(buffer + random_below(64), (uintptr_t)host, 1 + random_below(16));
        struct tw_copy *copy = &command.copy;
        copy->rows = 1 + random_below(5);
        copy->slices = 1 + random_below(4);
        copy->to.row_pitch = 16 + random_below(16);
        copy->from.row_pitch = 16 + random_below(16);
        copy->to.slice_pitch = 160 + random_below(100);
        copy->from.slice_pitch = 160 + random_below(100);
        copy->snapshot_source = random_below(2);
        for (uint64_t z = 0; z < copy->slices; z++)
            for (uint64_t y = 0; y < copy->rows; y++)
                memcpy(expected + (copy->to.address - buffer) + z * copy->to.slice_pitch + y * copy->to.row_pitch,
                       host + z * copy->from.slice_pitch + y * copy->from.row_pitch, copy->row_bytes);
        assert_int_equal(outcome(submit(first, command, NULL)).status, TW_OK);
        assert_memory_equal(backing_of(buffer), expected, BYTES);
    }
}

TEST(a_fill_repeats_its_pattern_in_each_row) {
    outcome(submit(first, fill_of(buffer, '.', BYTES), NULL));
    struct tw_fill fill = {{buffer + 1, 10, 0}, 9, 2, 1, "abc", 3};
    outcome(submit(first, (struct tw_command){.kind = TW_FILL, .fill = fill}, NULL));
    assert_memory_equal(backing_of(buffer), ".abcabcabc.abcabcabc.", 21);
}

TEST(a_large_zero_fill_clears_exactly_its_range) {
    enum { LARGE = 100 << 20 };
    uint64_t large = allocate(first.gpu, TW_MEMORY_DEVICE, LARGE);
    char *bytes = backing_of(large);
    size_t places[] = {2, 3, LARGE / 2, LARGE - 4, LARGE - 3};
    for (size_t i = 0; i < COUNT_OF(places); i++) bytes[places[i]] = 1;
    outcome(submit(first, fill_of(large + 3, 0, LARGE - 6), NULL));
    for (size_t i = 0; i < COUNT_OF(places); i++) assert_int_equal(bytes[places[i]], i == 0 || i == 4);
    tw_free(large);
}

TEST(a_pageable_source_is_read_at_the_call_whatever_its_size) {
    for (int round = 0; round < 4; round++) {
        size_t bytes = round % 2 ? 8 << 20 : 100;
        char *host = memset(must_calloc(1, bytes), 7, bytes);
        uint64_t target = allocate(first.gpu, TW_MEMORY_DEVICE, bytes);
        struct tw_event *gate = round / 2 ? tw_user_event_create() : NULL;
        struct tw_command command = copy_of(target, (uintptr_t)host, bytes);
        command.copy.snapshot_source = true;
        struct tw_event *copied = submit(first, command, gate);
        // A large source is not held twice unless it must be.
        assert_int_equal(tw_event_peek(copied).stage, round == 1 ? TW_FINISHED : TW_QUEUED);
        memset(host, 8, bytes);
        if (gate) tw_user_event_finish(gate, TW_OK);
        outcome(copied);
        assert_int_equal(*(char *)backing_of(target + bytes - 1), 7);
        tw_event_release(gate);
        tw_free(target);
        free(host);
    }
}

TEST(opposite_directions_overlap_and_equal_ones_share_the_link) {
    static char in[BYTES], out[BYTES];
    uint64_t start = tw_now_ns();
    struct tw_event *up = submit(first, copy_of(buffer, (uintptr_t)in, 2000), NULL);
    struct tw_event *down = submit(second, copy_of((uintptr_t)out, buffer, 3000), NULL);
    struct tw_event *up_again = submit(third, copy_of(buffer, (uintptr_t)in, 4000), NULL);
    assert_int_equal(outcome(up).end_ns - start, LATENCY_NS + 2000);
    assert_int_equal(outcome(down).end_ns - start, LATENCY_NS + 3000);
    assert_int_equal(outcome(up_again).end_ns - start, LATENCY_NS + 2000 + 4000);
}

TEST(a_free_engine_goes_to_the_most_urgent_copy) {
    static char host[BYTES];
    struct rig_queue urgent = open_queue(0, (struct tw_queue_options){.priority = -1});
    uint64_t start = tw_now_ns();
    struct rig_queue queues[] = {first, second, third, urgent};
    struct tw_event *events[COUNT_OF(queues)];
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        events[i] = submit(queues[i], copy_of(buffer, (uintptr_t)host, 500), NULL);
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        assert_int_equal(outcome(events[i]).start_ns - start, i == 2 ? LATENCY_NS + 500 : 0);
    tw_queue_release(urgent.queue);
}

static void assert_refused(struct tw_command command, const char *cause) {
    struct reason why;
    assert_int_equal(tw_enqueue(first.queue, &command, NULL, 0, NULL, &why), TW_INVALID_VALUE);
    assert_contains(why.text, cause);
}

TEST(bad_ranges_are_refused_with_their_side) {
    static char host[2 * BYTES];
    assert_refused(copy_of(buffer + 1, (uintptr_t)host, BYTES), "past the end of the destination");
    assert_refused(copy_of((uintptr_t)host, buffer, BYTES + 1), "past the end of the source");
    assert_refused(copy_of((uintptr_t)host, buffer + BYTES, 1), "is in no allocation");
    assert_refused(copy_of(0, buffer, 1), "null pointer");
    assert_refused(fill_of(buffer, 0, UINT64_MAX), "past the end");
    struct tw_command wrapping = copy_of(buffer, (uintptr_t)host, 1);
    wrapping.copy.rows = 3;
    wrapping.copy.to.row_pitch = UINT64_C(1) << 63;
    assert_refused(wrapping, "past the end of the destination");
    assert_int_equal(outcome(submit(first, copy_of(0, 0, 0), NULL)).status, TW_OK);
}

TEST(a_copy_into_freed_memory_fails) {
    uint64_t doomed = allocate(first.gpu, TW_MEMORY_PINNED, BYTES);
    struct tw_event *gate = tw_user_event_create(), *copied = submit(first, copy_of(doomed, buffer, BYTES), gate);
    tw_free(doomed);
    tw_user_event_finish(gate, TW_OK);
    assert_int_equal(outcome(copied).status, TW_INVALID_VALUE);
    tw_event_release(gate);
}

int main(void) {
    setenv("TWINWARP_SET", "copy.engines=3;copy.latency_ns=1000;copy.host_bandwidth=1", true);
    first = open_queue(0, (struct tw_queue_options){0});
    second = open_queue(0, (struct tw_queue_options){0});
    third = open_queue(0, (struct tw_queue_options){0});
    buffer = allocate(first.gpu, TW_MEMORY_DEVICE, BYTES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pitched_copies_agree_with_loops),
        cmocka_unit_test(a_fill_repeats_its_pattern_in_each_row),
        cmocka_unit_test(a_large_zero_fill_clears_exactly_its_range),
        cmocka_unit_test(a_pageable_source_is_read_at_the_call_whatever_its_size),
        cmocka_unit_test(opposite_directions_overlap_and_equal_ones_share_the_link),
        cmocka_unit_test(a_free_engine_goes_to_the_most_urgent_copy),
        cmocka_unit_test(bad_ranges_are_refused_with_their_side),
        cmocka_unit_test(a_copy_into_freed_memory_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

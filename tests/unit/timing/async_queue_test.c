// The two halves of an asynchronous operation: timing's queue, and the signals that the executor holds back.
#include "ir/exec/sync/mbarrier.h"
#include "tests/check.h"
#include "timing/sm/async_queue.h"

// The bits of an mbarrier whose phases end with one arrival.
static const uint64_t awaits_one = 1 | 1 << 20;

static uint64_t mbarriers[3];
static struct exec_block block = {.shared = (char *)mbarriers};
static struct exec_core core;

// As cp.async.mbarrier.arrive.noinc does.
static void signal_later(struct async_queue *queue, struct exec_warp *warp, uint64_t *mbarrier) {
    *mbarrier = awaits_one;
    fifo_push(&warp->signals, (char *)mbarrier - block.shared);
    warp->signals_made++;
    async_queue_complete(queue, &core, warp);
}

static void finish(struct async_queue *queue, struct exec_warp *warp, uint32_t number, uint64_t ready_at) {
    async_queue_finish(queue, number, ready_at);
    async_queue_complete(queue, &core, warp);
}

static bool has_arrived(const uint64_t *mbarrier) { return exec_mbarrier_phase((const char *)mbarrier); }

TEST(a_signal_waits_for_all_operations_before_it_and_for_none_after) {
    struct async_queue queue = {0};
    struct exec_warp warp = {.block = &block, .signals_made = UINT32_MAX - 1}; // so that the marks wrap round
    uint64_t *at_once = &mbarriers[0], *after_two = &mbarriers[1], *after_three = &mbarriers[2];
    signal_later(&queue, &warp, at_once);
    assert_true(has_arrived(at_once));
    async_queue_issue(&queue, &warp);
    async_queue_issue(&queue, &warp);
    signal_later(&queue, &warp, after_two);
    async_queue_issue(&queue, &warp);
    signal_later(&queue, &warp, after_three);

    finish(&queue, &warp, 1, 100);
    assert_false(has_arrived(after_two));
    finish(&queue, &warp, 0, 200);
    assert_true(has_arrived(after_two));
    assert_false(has_arrived(after_three));
    finish(&queue, &warp, 2, 300);
    assert_true(has_arrived(after_three));
    async_queue_free(&queue);
    fifo_free(&warp.signals);
}

TEST(groups_complete_in_order_and_as_late_as_their_slowest) {
    struct async_queue queue = {.groups_allowed = 1};
    struct exec_warp warp = {0};
    uint32_t numbers[3];
    for (unsigned i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = queue.entered;
        async_queue_issue(&queue, &warp);
        async_queue_end_group(&queue);
    }
    finish(&queue, &warp, numbers[1], 500);
    assert_false(async_queue_wait_is_over(&queue));
    finish(&queue, &warp, numbers[0], 400);
    assert_true(async_queue_wait_is_over(&queue));
    assert_int_equal(queue.ready_at, 500);
    queue.groups_allowed = 0;
    assert_false(async_queue_wait_is_over(&queue));
    async_queue_free(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_waits_for_all_operations_before_it_and_for_none_after),
        cmocka_unit_test(groups_complete_in_order_and_as_late_as_their_slowest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

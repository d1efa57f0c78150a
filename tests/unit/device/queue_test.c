#include "tests/check.h"

#include "tests/unit/device/rig.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { LOG_BYTES = 1 << 16, SLOW = 200, WILD = 0x100000 };

static const struct tw_command marker = {.kind = TW_MARKER};

static struct rig_queue cuda, other_cuda, opencl, unordered, far_gpu;
static uint64_t log_address;

static void assert_logged(const char *expected) {
    int *log = backing_of(log_address);
    char text[16] = "";
    for (int i = 0; i < MIN(log[0], 15); i++) text[i] = (char)log[1 + i];
    log[0] = 0;
    assert_string_equal(text, expected);
}

static struct tw_event *append(struct rig_queue on, int letter, int delay, struct tw_event *wait) {
    return launch(on, APPEND, log_address, letter, delay, wait);
}

static struct tw_command callback_of(void (*function)(void *, enum tw_status), void *context) {
    return (struct tw_command){.kind = TW_CALLBACK, .callback = {function, context}};
}

TEST(a_queue_runs_in_order_and_only_when_asked) {
    struct tw_event *slow = append(cuda, 'a', SLOW, NULL), *quick = append(cuda, 'b', 1, NULL);
    assert_int_equal(tw_event_peek(slow).stage, TW_QUEUED);
    struct tw_event *tail = tw_queue_tail(cuda.queue);
    assert_ptr_equal(tail, quick);
    tw_event_release(tail);
    tw_queue_wait(cuda.queue);
    assert_null(tw_queue_tail(cuda.queue));
    assert_true(outcome(slow).end_ns <= outcome(quick).start_ns);
    assert_logged("ab");
}

TEST(queues_overlap_unless_one_waits_for_the_other) {
    struct tw_event *slow = append(cuda, 'a', SLOW, NULL), *quick = append(other_cuda, 'b', 1, NULL);
    tw_event_release(append(other_cuda, 'c', 1, slow));
    tw_gpu_wait(cuda.gpu, TW_CUDA);
    assert_true(outcome(quick).end_ns < outcome(slow).end_ns);
    assert_logged("bac");
}

TEST(an_unordered_queue_keeps_only_its_barriers) {
    tw_event_release(append(unordered, 'a', SLOW, NULL));
    tw_event_release(append(unordered, 'b', 1, NULL));
    struct tw_event *after_both = submit(unordered, (struct tw_command){.after_earlier = true}, NULL);
    tw_event_release(append(unordered, 'c', 2 * SLOW, NULL));
    tw_event_release(submit(unordered, (struct tw_command){.after_earlier = true, .before_later = true}, NULL));
    tw_event_release(append(unordered, 'd', 1, NULL));
    outcome(after_both);
    assert_logged("ba");
    tw_queue_wait(unordered.queue);
    assert_logged("cd");
}

TEST(gpus_run_side_by_side_and_reach_each_others_memory) {
    struct tw_event *here = append(cuda, 'a', 20 * SLOW, NULL), *there = append(far_gpu, 'b', SLOW, NULL);
    struct tw_event *last = append(far_gpu, 'c', 1, here);
    struct tw_event_state first = outcome(here);
    assert_true(outcome(there).end_ns < first.end_ns && first.end_ns <= outcome(last).start_ns);
    assert_logged("bac");
}

TEST(a_cuda_fault_cancels_only_that_gpus_cuda_work) {
    struct tw_event *running = append(other_cuda, 'a', 100 * SLOW, NULL),
                    *fault = launch(cuda, APPEND, WILD, 0, 1, NULL);
    struct tw_event *behind = append(cuda, 'b', 1, NULL), *survivor = append(opencl, 'c', SLOW, NULL);
    assert_int_equal(outcome(fault).status, TW_ILLEGAL_ADDRESS);
    assert_int_equal(outcome(running).status, TW_CANCELLED);
    assert_int_equal(outcome(behind).status, TW_CANCELLED);
    assert_int_equal(outcome(survivor).status, TW_OK);
    assert_int_equal(outcome(append(cuda, 'd', 1, NULL)).status, TW_CANCELLED);
    assert_int_equal(outcome(append(far_gpu, 'e', 1, NULL)).status, TW_OK);
    assert_int_equal(tw_gpu_fault(cuda.gpu), TW_ILLEGAL_ADDRESS);
    tw_gpu_reset(cuda.gpu);
    assert_int_equal(outcome(append(cuda, 'f', 1, NULL)).status, TW_OK);
    assert_logged("cef");
}

TEST(an_opencl_fault_cancels_only_what_waits_for_it) {
    struct tw_event *fault = launch(opencl, APPEND, WILD, 0, 1, NULL);
    struct tw_event *waiting = append(opencl, 'a', 1, fault), *later = append(opencl, 'b', 1, NULL);
    assert_int_equal(outcome(later).status, TW_OK);
    assert_int_equal(outcome(waiting).status, TW_CANCELLED);
    assert_int_equal(outcome(append(opencl, 'c', 1, fault)).status, TW_CANCELLED);
    assert_int_equal(outcome(fault).status, TW_ILLEGAL_ADDRESS);
    assert_int_equal(tw_gpu_fault(opencl.gpu), TW_OK);
    assert_logged("b");
}

TEST(queries_advance_in_slices_until_the_end) {
    struct tw_event *event = append(cuda, 'a', 10 * SLOW, NULL);
    assert_int_equal(tw_event_query(event).stage, TW_RUNNING);
    int queries = 0;
    while (tw_event_query(event).stage != TW_FINISHED) queries++;
    assert_in_range(queries, 0, 100);
    assert_true(outcome(event).end_ns <= tw_now_ns());
    assert_logged("a");
}

TEST(a_spinning_kernel_is_released_by_a_later_fill) {
    uint64_t flag = allocate(cuda.gpu, TW_MEMORY_DEVICE, 4);
    struct tw_event *spinner = launch(cuda, AWAIT, flag, 0, 0, NULL);
    for (int i = 0; i < 5; i++) assert_int_equal(tw_event_query(spinner).stage, TW_RUNNING);
    tw_event_release(submit(other_cuda, fill_of(flag, 1, 4), NULL));
    assert_int_equal(outcome(spinner).status, TW_OK);
    tw_free(flag);
}

static void *finish_soon(void *event) {
    usleep(5000);
    tw_user_event_finish(event, TW_OK);
    return NULL;
}

TEST(a_wait_lasts_until_another_thread_finishes_a_user_event) {
    struct tw_event *gate = tw_user_event_create(), *gated = append(opencl, 'a', 1, gate);
    assert_int_equal(tw_event_query(gated).stage, TW_QUEUED);
    pthread_t thread;
    pthread_create(&thread, NULL, finish_soon, gate);
    assert_int_equal(outcome(gated).status, TW_OK);
    pthread_join(thread, NULL);
    tw_event_release(gate);
    assert_logged("a");
}

static void post(void *semaphore, enum tw_status status __attribute__((unused))) { sem_post(semaphore); }

static void append_from_callback(void *semaphore, enum tw_status status) {
    outcome(append(opencl, status == TW_OK ? 'b' : '?', 1, NULL));
    sem_post(semaphore);
}

TEST(callbacks_run_without_a_call_and_may_use_the_device) {
    static sem_t done;
    sem_init(&done, 0, 0);
    tw_event_release(append(cuda, 'a', 1, NULL));
    tw_event_release(submit(cuda, callback_of(append_from_callback, &done), NULL));
    struct tw_event *last = append(cuda, 'c', 1, NULL);
    tw_event_notify(last, TW_RUNNING, (struct tw_callback){post, &done});
    tw_event_notify(last, TW_FINISHED, (struct tw_callback){post, &done});
    for (int i = 0; i < 3; i++) sem_wait(&done);
    tw_event_notify(last, TW_FINISHED, (struct tw_callback){post, &done});
    assert_int_equal(sem_wait(&done), 0);
    tw_event_release(last);
    assert_logged("abc");
}

// Nothing orders these accesses with the kernel's, as on a real GPU. That is what is tested, so TSan is not shown them.
__attribute__((no_sanitize("thread"), noinline)) static void answer(const volatile int *question, volatile int *flag) {
    while (!*question) usleep(1000);
    *flag = 1;
}

TEST(host_and_kernel_talk_through_mapped_memory_without_a_call) {
    uint64_t shared = allocate(cuda.gpu, TW_MEMORY_PINNED, 64);
    int *log = backing_of(shared), *flag = log + 8;
    tw_event_release(launch(cuda, APPEND, shared, 'a', 1, NULL));
    struct tw_event *spinner = launch(cuda, AWAIT, (uintptr_t)flag, 0, 0, NULL);
    answer(&log[1], flag);
    assert_int_equal(outcome(spinner).status, TW_OK);
    tw_free(shared);
}

TEST(the_backlog_stays_bounded_unless_the_host_holds_it_up) {
    enum { MANY = 20000 };
    struct tw_event *oldest = submit(cuda, marker, NULL), *gate = tw_user_event_create();
    for (int i = 0; i < MANY; i++) tw_event_release(submit(cuda, marker, NULL));
    assert_int_equal(tw_event_peek(oldest).stage, TW_FINISHED);
    tw_event_release(oldest);
    for (int i = 0; i < MANY; i++) tw_event_release(submit(opencl, marker, gate));
    struct tw_event *newest = submit(opencl, marker, gate);
    tw_user_event_finish(gate, TW_CANCELLED);
    assert_int_equal(outcome(newest).status, TW_CANCELLED);
    tw_event_release(gate);
}

enum { THREADS = 4, ROUNDS = 50 };

static void *append_many(void *letter) {
    struct rig_queue own = open_queue(0, (struct tw_queue_options){0});
    for (int i = 0; i < ROUNDS; i++) {
        struct tw_event *event = append(own, *(char *)letter, 1, NULL);
        if (i % 3) tw_event_release(event);
        if (i % 3 == 0) outcome(event);
    }
    tw_queue_release(own.queue);
    return NULL;
}

TEST(threads_share_the_timeline_and_released_queues_still_run) {
    static char letters[THREADS] = {0, 1, 2, 3};
    outcome(append(cuda, 'a', 1, NULL));
    assert_logged("a");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, append_many, &letters[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    tw_gpu_wait(cuda.gpu, TW_CUDA);
    int *log = backing_of(log_address), counts[THREADS] = {0};
    assert_int_equal(log[0], THREADS * ROUNDS);
    for (int i = 1; i <= THREADS * ROUNDS; i++) counts[log[i]]++;
    for (int i = 0; i < THREADS; i++) assert_int_equal(counts[i], ROUNDS);
    log[0] = 0;
}

int main(void) {
    setenv("TWINWARP_GPU", "h100,h100", true);
    setenv("TWINWARP_QUIET", "1", true);
    cuda = open_queue(0, (struct tw_queue_options){.api = TW_CUDA});
    other_cuda = open_queue(0, (struct tw_queue_options){.api = TW_CUDA});
    far_gpu = open_queue(1, (struct tw_queue_options){.api = TW_CUDA});
    opencl = open_queue(0, (struct tw_queue_options){.api = TW_OPENCL});
    unordered = open_queue(0, (struct tw_queue_options){.api = TW_OPENCL, .out_of_order = true});
    log_address = allocate(cuda.gpu, TW_MEMORY_DEVICE, LOG_BYTES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_runs_in_order_and_only_when_asked),
        cmocka_unit_test(queues_overlap_unless_one_waits_for_the_other),
        cmocka_unit_test(an_unordered_queue_keeps_only_its_barriers),
        cmocka_unit_test(gpus_run_side_by_side_and_reach_each_others_memory),
        cmocka_unit_test(a_cuda_fault_cancels_only_that_gpus_cuda_work),
        cmocka_unit_test(an_opencl_fault_cancels_only_what_waits_for_it),
        cmocka_unit_test(queries_advance_in_slices_until_the_end),
        cmocka_unit_test(a_spinning_kernel_is_released_by_a_later_fill),
        cmocka_unit_test(a_wait_lasts_until_another_thread_finishes_a_user_event),
        cmocka_unit_test(callbacks_run_without_a_call_and_may_use_the_device),
        cmocka_unit_test(host_and_kernel_talk_through_mapped_memory_without_a_call),
        cmocka_unit_test(the_backlog_stays_bounded_unless_the_host_holds_it_up),
        cmocka_unit_test(threads_share_the_timeline_and_released_queues_still_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

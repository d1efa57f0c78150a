#include "tests/check.h"

#include "tests/unit/device/rig.h"

enum { OUTLASTS_THE_WATCHDOG = 300000 }; // loads

static struct rig_queue cuda, opencl, far_gpu;

TEST(gpus_that_both_spin_are_a_deadlock) {
    uint64_t flag = allocate(cuda.gpu, TW_MEMORY_DEVICE, 4);
    struct tw_event *here = launch(cuda, AWAIT, flag, 0, 0, NULL), *there = launch(far_gpu, AWAIT, flag, 0, 0, NULL);
    assert_int_equal(outcome(here).status, TW_DEADLOCK);
    assert_int_equal(outcome(there).status, TW_DEADLOCK);
    tw_gpu_reset(cuda.gpu);
    tw_gpu_reset(far_gpu.gpu);
    tw_free(flag);
}

TEST(a_spin_on_managed_memory_is_a_deadlock_while_the_only_host_thread_waits) {
    uint64_t flag = allocate(opencl.gpu, TW_MEMORY_MANAGED, 4);
    assert_int_equal(outcome(launch(opencl, AWAIT, flag, 0, 0, NULL)).status, TW_DEADLOCK);
    tw_free(flag);
}

TEST(a_gpu_may_spin_as_long_as_another_works) {
    uint64_t flag = allocate(cuda.gpu, TW_MEMORY_DEVICE, 8);
    struct tw_event *spinner = launch(cuda, AWAIT, flag, 0, 0, NULL);
    tw_event_release(launch(far_gpu, APPEND, flag, 'a', OUTLASTS_THE_WATCHDOG, NULL));
    assert_int_equal(outcome(spinner).status, TW_OK);
    tw_gpu_wait(far_gpu.gpu, TW_CUDA);
    tw_free(flag);
}

TEST(queries_alone_find_a_deadlock) {
    uint64_t flag = allocate(cuda.gpu, TW_MEMORY_DEVICE, 4);
    struct tw_event *spinner = launch(opencl, AWAIT, flag, 0, 0, NULL);
    while (tw_event_query(spinner).stage != TW_FINISHED) continue;
    assert_int_equal(outcome(spinner).status, TW_DEADLOCK);
    tw_free(flag);
}

int main(void) {
    setenv("TWINWARP_GPU", "h100,h100", true);
    setenv("TWINWARP_QUIET", "1", true);
    cuda = open_queue(0, (struct tw_queue_options){.api = TW_CUDA});
    far_gpu = open_queue(1, (struct tw_queue_options){.api = TW_CUDA});
    opencl = open_queue(0, (struct tw_queue_options){.api = TW_OPENCL});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_that_both_spin_are_a_deadlock),
        cmocka_unit_test(a_spin_on_managed_memory_is_a_deadlock_while_the_only_host_thread_waits),
        cmocka_unit_test(a_gpu_may_spin_as_long_as_another_works),
        cmocka_unit_test(queries_alone_find_a_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

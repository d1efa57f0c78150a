// What programs for GPUs before Volta rely on, which neither the compiler nor the executor may take away.
#include "tests/api/opencl/fixture.h"

static void assert_counts(const char *source, int first, int second) {
    cl_kernel kernel = kernel_of(source, "");
    cl_mem out = buffer_of(NULL, 2 * sizeof(int));
    SET(kernel, 0, cl_mem, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(256), SIZES(32), NO_EVENTS));
    assert_holds(out, int, first, second);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

TEST(lanes_exchange_values_after_one_has_retried) {
    assert_counts(OPENCL_C(kernel void test(volatile global int *out) {
                      volatile local int slot[32];
                      int lane = get_local_id(0), seen = out[0], assumed;
                      if (lane == 0) do
                              seen = (assumed = seen, atomic_cmpxchg(out, assumed, assumed + 1));
                          while (seen != assumed);
                      slot[lane] = lane + 1;
                      if (slot[31 - lane] == 32 - lane) atomic_inc(out + 1);
                  }),
                  8, 256);
}

TEST(lanes_are_together_between_two_tests_of_one_condition) {
    assert_counts(OPENCL_C(kernel void test(volatile global int *out) {
                      volatile local int slot[32];
                      int lane = get_local_id(0);
                      if (lane == 0) atomic_inc(out);
                      slot[lane] = lane;
                      if (lane == 0) atomic_add(out + 1, slot[5]);
                  }),
                  8, 8 * 5);
}

TEST(a_lock_is_released_within_the_loop_that_takes_it) {
    assert_counts(OPENCL_C(kernel void test(volatile global int *out) {
                      for (bool done = false; !done;)
                          if (!atomic_cmpxchg(out, 0, 1)) {
                              out[1]++;
                              mem_fence(CLK_GLOBAL_MEM_FENCE);
                              atomic_xchg(out, 0);
                              done = true;
                          }
                  }),
                  0, 256);
}

int main(void) {
    setenv("TWINWARP_GPU", "gtx480", true);
    return RUN_TESTS(CASE(lanes_exchange_values_after_one_has_retried),
                     CASE(lanes_are_together_between_two_tests_of_one_condition),
                     CASE(a_lock_is_released_within_the_loop_that_takes_it));
}

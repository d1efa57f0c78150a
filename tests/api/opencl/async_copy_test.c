#include "tests/api/opencl/fixture.h"

TEST(a_group_gathers_and_scatters_more_elements_than_it_has_items) {
    cl_kernel kernel = kernel_of(OPENCL_C(kernel void test(global short4 * to, global const short4 *from) {
                                     local short4 tile[7];
                                     event_t copied = async_work_group_strided_copy(tile, from, 5, 2, 0);
                                     copied = async_work_group_copy(tile + 5, from + 1, 2, copied);
                                     wait_group_events(1, &copied);
                                     copied = async_work_group_strided_copy(to, tile, 7, 3, 0);
                                     wait_group_events(1, &copied);
                                 }),
                                 "");
    static const int sources[] = {0, 2, 4, 6, 8, 1, 2};
    short from[10][4], expected[21][4] = {0};
    for (int i = 0; i < 40; i++) from[i / 4][i % 4] = (short)(i + 1);
    for (size_t i = 0; i < COUNT_OF(sources); i++) memcpy(expected[3 * i], from[sources[i]], sizeof *from);
    cl_mem to = buffer_of(NULL, sizeof expected), given = buffer_of(from, sizeof from);
    SET(kernel, 0, cl_mem, to);
    SET(kernel, 1, cl_mem, given);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(2, 2), SIZES(2, 2), NO_EVENTS));
    assert_buffer(to, expected, sizeof expected);
    OK(clReleaseMemObject(to));
    OK(clReleaseMemObject(given));
    OK(clReleaseKernel(kernel));
}

int main(void) { return RUN_TESTS(CASE(a_group_gathers_and_scatters_more_elements_than_it_has_items)); }

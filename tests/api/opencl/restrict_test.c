#include "tests/api/opencl/fixture.h"

// Each work-item reads its neighbour's two values in turn, through the pointer that it writes its own by.
static const char source[] = OPENCL_C(
    int exchange(SPACE int *restrict cells, int own) {
        cells[own] = own + 10;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        SPACE int *mine = cells + own;
        int first = own ? mine[-1] : 0;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        cells[own] = 100;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        return first + (own ? mine[-1] : 0);
    } kernel void test(global int *out) {
        local int tile[4];
        int own = get_local_id(0), sum = exchange(CELLS, own);
        out[4 + own] = sum;
    });

TEST(a_barrier_orders_accesses_through_a_restrict_pointer) {
    static const char *const options[] = {"-DSPACE=local -DCELLS=tile", "-DSPACE=global -DCELLS=out"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        cl_kernel kernel = kernel_of(source, options[i]);
        int got[8];
        cl_mem out = buffer_of(NULL, sizeof got);
        SET(kernel, 0, cl_mem, out);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(4), NO_EVENTS));
        read_buffer(out, got, sizeof got);
        assert_memory_equal(got + 4, ((int[]){0, 110, 111, 112}), 4 * sizeof(int));
        OK(clReleaseMemObject(out));
        OK(clReleaseKernel(kernel));
    }
}

int main(void) { return RUN_TESTS(CASE(a_barrier_orders_accesses_through_a_restrict_pointer)); }

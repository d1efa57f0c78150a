// Launches, arguments and the built-in functions that are not mathematics.
#include "tests/api/opencl/fixture.h"

// clang-format off
static const char work_items[] = OPENCL_C(
kernel void test(global ulong *out) {
    for (uint d = 0; d < 3; d++)
        if (get_global_id(d) != get_global_offset(d) + get_global_size(d) - 1) return;
    *out++ = get_work_dim();
    for (uint d = 0; d < 4; d++)
        *out++ = get_global_id(d), *out++ = get_group_id(d), *out++ = get_local_id(d), *out++ = get_local_size(d);
});

static const char arguments[] = OPENCL_C(
typedef struct { char c; double d; } pair;
kernel __attribute__((reqd_work_group_size(2, 1, 1))) __attribute__((vec_type_hint(uint4)))
void test(global int *restrict out, char c, float3 v, pair p, constant int *table, local char *a, local int4 *b,
          global int *none) {
    local int own;
    int i = get_local_id(0);
    a[i] = c + i, b[i] = table[i], own = 1000;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = a[1 - i] + b[1 - i].w + v.z + p.c * p.d + own + !none;
});

static const char atomics[] = OPENCL_C(
kernel void test(global long *out) {
    long i = get_global_id(0);
    atom_add(&out[0], i << 32);
    atom_min(&out[1], -i);
    atom_max((global ulong *)&out[2], (ulong)-i);
    atomic_dec((global int *)&out[3]);
    for (long seen = 0, old; (old = atom_cmpxchg(&out[4], seen, seen + 2)) != seen;) seen = old;
});

static const char explicit_atomics[] = OPENCL_C(
kernel void test(global atomic_double *out) {
    local atomic_long count;
    atomic_init(&count, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    long mine = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, memory_scope_work_group);
    for (double seen = 0; !atomic_compare_exchange_weak_explicit(out, &seen, seen + mine, memory_order_relaxed,
                                                                 memory_order_relaxed, memory_scope_work_group);) {}
});

static const char halves[] = OPENCL_C(
kernel void test(global ushort *out) {
    float third = (1 + out[7]) / 3.0f;
    vstore_half(third, 0, (global half *)out);
    vstore_half_rtp(third, 1, (global half *)out);
    vstore_half2_rtz((float2)(third * 1e6f, -third * 1e-6f), 1, (global half *)out);
    out[4] = vload_half(1, (global half *)out) * 4096;
});

static const char frames[] = OPENCL_C(
__attribute__((noinline)) int misalignment(int depth) {
    volatile long16 wide = 0;
    volatile uintptr_t address = (uintptr_t)&wide;
    return address % 128 + (depth ? misalignment(depth - 1) : 1) + wide.x;
}
__attribute__((noinline)) int leaf(void) {
    volatile long16 wide = 0;
    volatile uintptr_t address = (uintptr_t)&wide;
    return address % 128 + 2;
}
kernel void test(global int *out) {
    volatile int depth = 1;
    out[0] = misalignment(depth), out[1] = leaf();
});

static const char printing[] = OPENCL_C(
kernel void test(global int *out) {
    *out = printf("%s %v3hhd %.1v2hlf %#v2lx %c %ld\n", "text", (char3)(1, -2, 3), (float2)(0.5f, 2), (ulong2)(10, 11),
                  'c', -1L << 40);
});
// clang-format on

static cl_int launch(cl_kernel kernel, cl_uint dimensions, const size_t *global, const size_t *local) {
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, NO_EVENTS);
}

TEST(work_items_know_their_place) {
    cl_kernel kernel = kernel_of(work_items, "");
    cl_mem out = buffer_of(NULL, 17 * sizeof(cl_ulong));
    SET(kernel, 0, cl_mem, out);
    const size_t far = (size_t)1 << 40;
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, SIZES(far, 10, 20), SIZES(8, 6, 4), SIZES(4, 2, 1), NO_EVENTS));
    assert_holds(out, cl_ulong, 3, far + 7, 1, 3, 4, 15, 2, 1, 2, 23, 3, 0, 1, 0, 0, 0, 1);
    // More groups in y than CUDA allows.
    OK(launch(kernel, 2, SIZES(1, 70000), SIZES(1, 1)));
    assert_holds(out, cl_ulong, 2, 0, 0, 0, 1, 69999, 69999, 0, 1);
    OK(launch(kernel, 1, SIZES(32 * 15), NULL));
    assert_holds(out, cl_ulong, 1, 479, 2, 159, 160);

    OK(launch(kernel, 1, SIZES(0), NULL));
    assert_int_equal(launch(kernel, 4, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
    assert_int_equal(launch(kernel, 1, SIZES(10), SIZES(3)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 2, SIZES(64, 64), SIZES(64, 64)), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(kernel, 3, SIZES(1, 1, 128), SIZES(1, 1, 128)), CL_INVALID_WORK_ITEM_SIZE);
}

TEST(every_kind_of_argument_arrives) {
    struct pair {
        char c;
        double d;
    };
    cl_kernel kernel = kernel_of(arguments, "");
    assert_int_equal(launch(kernel, 1, SIZES(2), NULL), CL_INVALID_KERNEL_ARGS);
    SET(kernel, 1, char, -5);
    SET(kernel, 2, cl_float3, {1, 2, 30});
    SET(kernel, 3, struct pair, 3, 100);
    SET(kernel, 4, cl_mem, buffer_of((int[]){10000, 20000}, 8));
    OK(clSetKernelArg(kernel, 5, 3, NULL));
    OK(clSetKernelArg(kernel, 6, 2 * sizeof(cl_int4), NULL));
    OK(clSetKernelArg(kernel, 7, sizeof(cl_mem), NULL));
    assert_holds(run(MADE(clCloneKernel(kernel, &error)), 2, 8), int, 21327, 11326);

    assert_int_equal(clSetKernelArg(kernel, 8, 1, ""), CL_INVALID_ARG_INDEX);
    assert_int_equal(clSetKernelArg(kernel, 1, 4, "abcd"), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 5, 4, "abcd"), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(cl_mem), "not this"), CL_INVALID_MEM_OBJECT);
    SET(kernel, 0, cl_mem, NULL);
    assert_int_equal(launch(kernel, 1, SIZES(2), SIZES(1)), CL_INVALID_WORK_GROUP_SIZE);
    OK(clSetKernelArg(kernel, 5, 1 << 20, NULL));
    assert_int_equal(launch(kernel, 1, SIZES(2), NULL), CL_OUT_OF_RESOURCES);
}

TEST(narrow_arguments_leave_their_neighbours_alone) {
    cl_kernel kernel =
        kernel_of("kernel void test(global float4 *out, char4 a, short4 b, uchar c, ushort d) {"
                  "  out[0] = convert_float4(a), out[1] = convert_float4(b), out[2].x = c, out[2].y = d; }",
                  "");
    SET(kernel, 1, cl_char4, {0, -1, 2, -3});
    SET(kernel, 2, cl_short4, {-17, 18, -19, 20});
    SET(kernel, 3, cl_uchar, 200);
    SET(kernel, 4, cl_ushort, 50000);
    assert_holds(run(kernel, 1, 48), float, 0, -1, 2, -3, -17, 18, -19, 20, 200, 50000);
}

TEST(kernels_describe_themselves) {
    cl_kernel kernel = kernel_of(arguments, "-cl-kernel-arg-info");
    assert_string_equal(TEXT_INFO(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES),
                        "reqd_work_group_size(2,1,1) vec_type_hint(uint4)");
    assert_string_equal(TEXT_INFO(clGetKernelArgInfo, kernel, 6, CL_KERNEL_ARG_TYPE_NAME), "int4*");
    assert_string_equal(TEXT_INFO(clGetKernelArgInfo, kernel, 4, CL_KERNEL_ARG_NAME), "table");
    assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, 4, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     CL_KERNEL_ARG_ADDRESS_CONSTANT);
    assert_int_equal(INFO(cl_bitfield, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
                     CL_KERNEL_ARG_TYPE_RESTRICT);
}

TEST(atomics_count_every_work_item) {
    assert_holds(run(kernel_of(atomics, ""), 100, 40), cl_long, 4950L << 32, -99, -1, (uint32_t)-100, 200);
    assert_holds(run(kernel_of(explicit_atomics, "-cl-std=CL3.0"), 64, 8), double, 2016);
}

TEST(halves_round_as_asked) {
    assert_holds(run(kernel_of(halves, ""), 1, 16), cl_ushort, 0x3555, 0x3556, 0x7bff, 0x8005, 1366);
}

TEST(frames_keep_the_alignment_of_wide_vectors) { assert_holds(run(kernel_of(frames, ""), 1, 8), int, 1, 2); }

TEST(printf_formats_vectors) {
    cl_kernel kernel = kernel_of(printing, "");
    begin_capture(stdout);
    cl_mem returned = run(kernel, 1, sizeof(int));
    assert_string_equal(end_capture(), "text 1,-2,3 0.5,2.0 0xa,0xb c -1099511627776\n");
    assert_holds(returned, int, 0);
}

TEST(a_fault_fails_its_event_and_the_queue_goes_on) {
    cl_kernel kernel = kernel_of("kernel void test(global int *p) {\n\n *p = 9; }", "");
    cl_event event;
    SET(kernel, 0, cl_mem, NULL);
    begin_capture(stderr);
    cl_int queued = clEnqueueTask(queue, kernel, 0, NULL, &event), waited = clWaitForEvents(1, &event);
    cl_int unwatched = clEnqueueTask(queue, kernel, NO_EVENTS), finished = clFinish(queue);
    const char *said = end_capture();
    assert_contains(said, "<source>:3");
    assert_true(queued == CL_SUCCESS && unwatched == CL_SUCCESS);
    assert_int_equal(waited, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(status_of(event), CL_OUT_OF_RESOURCES);
    assert_int_equal(finished, CL_OUT_OF_RESOURCES);
    assert_holds(run(kernel, 1, 4), int, 9);
}

int main(void) {
    return RUN_TESTS(CASE(work_items_know_their_place), CASE(every_kind_of_argument_arrives),
                     CASE(narrow_arguments_leave_their_neighbours_alone), CASE(kernels_describe_themselves),
                     CASE(atomics_count_every_work_item), CASE(halves_round_as_asked),
                     CASE(frames_keep_the_alignment_of_wide_vectors), CASE(printf_formats_vectors),
                     CASE(a_fault_fails_its_event_and_the_queue_goes_on));
}

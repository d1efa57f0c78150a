#include "tests/api/opencl/fixture.h"

TEST(copies_and_fills_stay_within_their_ranges) {
    cl_mem a = buffer_of("abcdefgh", 8), b = buffer_of("........", 8);
    OK(clEnqueueCopyBuffer(queue, a, b, 1, 4, 3, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, b, "xy", 2, 0, 4, NO_EVENTS));
    assert_buffer(b, "xyxybcd.", 8);
    assert_int_equal(clEnqueueCopyBuffer(queue, a, a, 0, 2, 3, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    assert_int_equal(clEnqueueCopyBuffer(queue, a, b, 6, 0, 3, NO_EVENTS), CL_INVALID_VALUE);
    assert_int_equal(clEnqueueCopyBuffer(queue, a, b, SIZE_MAX, 0, 2, NO_EVENTS), CL_INVALID_VALUE);
    assert_int_equal(clEnqueueFillBuffer(queue, b, "xyz", 3, 0, 3, NO_EVENTS), CL_INVALID_VALUE);
    assert_int_equal(clEnqueueWriteBuffer(queue, b, CL_TRUE, 0, 1, NULL, NO_EVENTS), CL_INVALID_VALUE);
}

TEST(rectangles_follow_their_pitches) {
    cl_mem grid = buffer_of("abcdefghijklmnop", 16);
    char host[] = "......";
    OK(clEnqueueReadBufferRect(queue, grid, CL_TRUE, SIZES(1, 1), SIZES(1), SIZES(2, 1, 2), 4, 8, 3, 3, host,
                               NO_EVENTS));
    assert_string_equal(host, ".fg.no");
    // Two columns interleave in memory, and yet do not overlap.
    OK(clEnqueueCopyBufferRect(queue, grid, grid, SIZES(0), SIZES(2), SIZES(2, 4, 1), 4, 0, 4, 0, NO_EVENTS));
    assert_buffer(grid, "ababefefijijmnmn", 16);
    assert_int_equal(
        clEnqueueCopyBufferRect(queue, grid, grid, SIZES(0), SIZES(1, 1), SIZES(2, 2, 1), 4, 0, 4, 0, NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
}

TEST(creation_checks_its_arguments) {
    REFUSED(clCreateBuffer(context, 0, 0, NULL, &error), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, 0, SIZE_MAX, NULL, &error), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &error), CL_INVALID_VALUE);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &error), CL_INVALID_HOST_PTR);
    REFUSED(clCreateBuffer(context, 0, 4, text_buffer, &error), CL_INVALID_HOST_PTR);
    cl_mem hidden = MADE(clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, NULL, &error));
    assert_int_equal(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, text_buffer, NO_EVENTS), CL_INVALID_OPERATION);
}

static cl_mem part_of(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &error);
}

TEST(a_sub_buffer_is_a_window_on_its_parent) {
    cl_mem parent = MADE(clCreateBuffer(context, CL_MEM_WRITE_ONLY, 1024, NULL, &error));
    cl_mem part = MADE(part_of(parent, 0, 512, 4));
    assert_int_equal(INFO(cl_mem_flags, clGetMemObjectInfo, part, CL_MEM_FLAGS), CL_MEM_WRITE_ONLY);
    REFUSED(part_of(parent, CL_MEM_READ_ONLY, 0, 4), CL_INVALID_VALUE);
    REFUSED(part_of(parent, 0, 512, 513), CL_INVALID_VALUE);
    OK(clEnqueueWriteBuffer(queue, parent, CL_FALSE, 512, 4, "part", NO_EVENTS));
    OK(clReleaseMemObject(parent));
    assert_buffer(part, "part", 4);
}

TEST(a_sub_buffer_need_not_be_aligned) {
    cl_mem parent = buffer_of("abcdefgh", 8), part = MADE(part_of(parent, 0, 3, 4));
    OK(clEnqueueFillBuffer(queue, part, "xy", 2, 0, 4, NO_EVENTS));
    cl_kernel kernel = kernel_of("kernel void test(global char *to) { to[1] = '!'; }", "");
    SET(kernel, 0, cl_mem, part);
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    assert_buffer(parent, "abcx!xyh", 8);
}

TEST(mapping_shows_the_device_in_the_host_pointer) {
    char host[] = "abcd";
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, host, &error));
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 1, 2, NO_EVENTS));
    char *mapped = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 2, 2, NO_EVENTS, &error));
    assert_ptr_equal(mapped, host + 2);
    assert_string_equal(mapped, "xd");
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    mapped[1] = '!';
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    assert_int_equal(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS), CL_INVALID_VALUE);
    assert_buffer(buffer, "axx!", 4);
}

TEST(a_write_reads_the_host_at_once_unless_a_command_may_change_it) {
    cl_mem a = buffer_of(NULL, 1), b = buffer_of(NULL, 1);
    char host = 'a';
    OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 1, &host, NO_EVENTS));
    host = '?';
    OK(clEnqueueReadBuffer(queue, a, CL_FALSE, 0, 1, &host, NO_EVENTS));
    OK(clEnqueueWriteBuffer(queue, b, CL_FALSE, 0, 1, &host, NO_EVENTS));
    assert_buffer(b, "a", 1);
}

static void note_death(cl_mem dead __attribute__((unused)), void *flag) { *(_Atomic bool *)flag = true; }

TEST(a_released_buffer_outlives_its_commands) {
    static _Atomic bool dead;
    cl_mem from = buffer_of("kept", 4), to = buffer_of(NULL, 4);
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clSetMemObjectDestructorCallback(from, note_death, &dead));
    OK(clEnqueueCopyBuffer(queue, from, to, 0, 0, 4, 1, &gate, NULL));
    OK(clReleaseMemObject(from));
    assert_false(dead);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer(to, "kept", 4);
    while (!dead) continue;
}

int main(void) {
    return RUN_TESTS(CASE(copies_and_fills_stay_within_their_ranges), CASE(rectangles_follow_their_pitches),
                     CASE(creation_checks_its_arguments), CASE(a_sub_buffer_is_a_window_on_its_parent),
                     CASE(a_sub_buffer_need_not_be_aligned), CASE(mapping_shows_the_device_in_the_host_pointer),
                     CASE(a_write_reads_the_host_at_once_unless_a_command_may_change_it),
                     CASE(a_released_buffer_outlives_its_commands));
}

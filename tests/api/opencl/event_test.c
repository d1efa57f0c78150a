#include "tests/api/opencl/fixture.h"

#include <semaphore.h>

TEST(an_out_of_order_queue_passes_a_blocked_command_but_not_a_barrier) {
    cl_command_queue loose =
        MADE(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &error));
    cl_mem buffer = buffer_of("...", 3);
    cl_event gate = MADE(clCreateUserEvent(context, &error)), blocked, passing, behind;
    OK(clEnqueueFillBuffer(loose, buffer, "a", 1, 0, 3, 1, &gate, &blocked));
    OK(clEnqueueFillBuffer(loose, buffer, "b", 1, 1, 2, 0, NULL, &passing));
    OK(clEnqueueBarrier(loose));
    OK(clEnqueueFillBuffer(loose, buffer, "c", 1, 2, 1, 0, NULL, &behind));
    OK(clWaitForEvents(1, &passing));
    assert_true(status_of(blocked) > CL_RUNNING && status_of(behind) > CL_RUNNING);
    assert_buffer(buffer, ".bb", 3);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    assert_buffer(buffer, "aac", 3);
}

TEST(a_failed_user_event_cancels_what_waits_for_it) {
    cl_mem buffer = buffer_of(".", 1);
    cl_event gate = MADE(clCreateUserEvent(context, &error)), fill;
    OK(clEnqueueFillBuffer(queue, buffer, "a", 1, 0, 1, 1, &gate, &fill));
    assert_int_equal(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
    OK(clSetUserEventStatus(gate, -77));
    assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    assert_int_equal(clWaitForEvents(1, &fill), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(status_of(gate), -77);
    assert_true(status_of(fill) < 0);
    assert_buffer(buffer, ".", 1);
}

static sem_t called;

static void append_status(cl_event event __attribute__((unused)), cl_int status, void *digits) {
    *(int *)digits = *(int *)digits * 10 + status + 1;
    sem_post(&called);
}

TEST(callbacks_come_in_order_while_the_host_makes_no_call) {
    int digits = 0;
    cl_event gate = MADE(clCreateUserEvent(context, &error)), fill;
    sem_init(&called, 0, 0);
    OK(clEnqueueFillBuffer(queue, buffer_of(NULL, 1), "a", 1, 0, 1, 1, &gate, &fill));
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(fill, status, append_status, &digits));
    OK(clReleaseEvent(fill));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int i = 0; i < 3; i++) sem_wait(&called);
    assert_int_equal(digits, 321);
}

static cl_ulong duration_ns(cl_kernel kernel, int steps) {
    cl_event event;
    SET(kernel, 1, int, steps);
    OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
    OK(clFinish(queue));
    cl_ulong start = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    assert_true(INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED) <= start);
    return INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) - start;
}

// A dependent multiply-add takes 4 cycles at about 2 GHz.
TEST(profiling_reads_simulated_time) {
    cl_kernel kernel = kernel_of(
        "kernel void test(global float *p, int n) { float x = *p; while (n--) x = x * x + 0.1f; *p = x; }", "");
    SET(kernel, 0, cl_mem, buffer_of(NULL, 4));
    cl_ulong brief = duration_ns(kernel, 1000);
    assert_in_range(duration_ns(kernel, 11000) - brief, 15000, 60000);
}

TEST(wait_lists_are_checked) {
    cl_event none = NULL;
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, &none, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(
        clGetEventProfilingInfo(MADE(clCreateUserEvent(context, &error)), CL_PROFILING_COMMAND_END, 0, NULL, NULL),
        CL_PROFILING_INFO_NOT_AVAILABLE);
}

int main(void) {
    return RUN_TESTS(CASE(an_out_of_order_queue_passes_a_blocked_command_but_not_a_barrier),
                     CASE(a_failed_user_event_cancels_what_waits_for_it),
                     CASE(callbacks_come_in_order_while_the_host_makes_no_call), CASE(profiling_reads_simulated_time),
                     CASE(wait_lists_are_checked));
}

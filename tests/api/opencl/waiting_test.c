// Where callbacks run, when work and memory come back without a wait, and how a fault is told.
#include "tests/api/opencl/fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t called;
static char order[32];

static void note(void *object __attribute__((unused)), void *letter) {
    pthread_mutex_lock(&mutex);
    order[strlen(order)] = *(char *)letter;
    pthread_mutex_unlock(&mutex);
    sem_post(&called);
}

static void note_event(cl_event event, cl_int status __attribute__((unused)), void *letter) { note(event, letter); }
static void note_memory(cl_mem memory, void *letter) { note(memory, letter); }
static void note_context(cl_context dead, void *letter) { note(dead, letter); }

static void assert_called(const char *expected) {
    for (size_t i = 0; i < strlen(expected); i++) sem_wait(&called);
    assert_string_equal(order, expected);
    memset(order, 0, sizeof order);
}

static cl_event fill(cl_command_queue on, cl_mem buffer) {
    cl_event event;
    OK(clEnqueueFillBuffer(on, buffer, "a", 1, 0, 1, 0, NULL, &event));
    return event;
}

TEST(a_callback_may_take_a_lock_that_is_held_during_any_call) {
    static char frame[8 << 20];
    cl_mem buffer = buffer_of(NULL, sizeof frame), spare = buffer_of(NULL, 1);
    cl_event done = fill(queue, buffer), gate = MADE(clCreateUserEvent(context, &error));
    pthread_mutex_lock(&mutex);
    OK(clSetEventCallback(done, CL_COMPLETE, note_event, "a"));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof frame, frame, NO_EVENTS));
    OK(clFinish(queue));
    OK(clSetEventCallback(done, CL_COMPLETE, note_event, "b"));
    OK(clSetEventCallback(gate, CL_COMPLETE, note_event, "c"));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clSetMemObjectDestructorCallback(spare, note_memory, "d"));
    OK(clReleaseMemObject(spare));
    pthread_mutex_unlock(&mutex);
    assert_called("abcd");
}

TEST(destructors_go_from_the_part_to_the_whole_once_commands_have_ended) {
    cl_context own = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_command_queue own_queue = MADE(clCreateCommandQueue(own, device, 0, &error));
    cl_mem whole = MADE(clCreateBuffer(own, 0, 4096, NULL, &error));
    cl_mem part = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64}, &error));
    OK(clSetContextDestructorCallback(own, note_context, "c"));
    OK(clSetMemObjectDestructorCallback(whole, note_memory, "w"));
    OK(clSetMemObjectDestructorCallback(part, note_memory, "1"));
    OK(clSetMemObjectDestructorCallback(part, note_memory, "2"));
    OK(clReleaseEvent(fill(own_queue, part)));
    OK(clReleaseMemObject(whole));
    OK(clReleaseMemObject(part));
    OK(clReleaseCommandQueue(own_queue));
    OK(clReleaseContext(own));
    assert_called("21wc");
}

TEST(work_runs_while_the_host_keeps_queueing) {
    cl_mem buffer = buffer_of(NULL, 1);
    OK(clSetEventCallback(fill(queue, buffer), CL_COMPLETE, note_event, "a"));
    int frames = 0;
    for (int calls = 0; !calls && frames < 2000; frames++, sem_getvalue(&called, &calls)) {
        OK(clReleaseEvent(fill(queue, buffer)));
        OK(clFlush(queue));
        usleep(5000);
    }
    assert_in_range(frames, 1, 1999);
    assert_called("a");
    OK(clFinish(queue));
}

TEST(a_read_arrives_with_no_flush) {
    volatile char byte = 0;
    OK(clEnqueueReadBuffer(queue, buffer_of("x", 1), CL_FALSE, 0, 1, (void *)&byte, NO_EVENTS));
    while (!byte) usleep(1000);
    assert_int_equal(byte, 'x');
    OK(clFinish(queue));
}

TEST(released_buffers_make_room_with_no_wait) {
    cl_ulong bytes = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    for (int i = 0; i < 12; i++) {
        cl_mem scratch = MADE(clCreateBuffer(context, 0, bytes, NULL, &error));
        OK(clReleaseEvent(fill(queue, scratch)));
        OK(clReleaseMemObject(scratch));
    }
    OK(clFinish(queue));
}

TEST(a_constant_table_can_be_mapped) {
    static const float table[4][4] = {{1, 2}, {3, 4}};
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
    cl_mem buffer = MADE(clCreateBuffer(context, flags, sizeof table, (void *)table, &error));
    assert_ptr_equal(MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 16, 16, NO_EVENTS, &error)),
                     table[1]);
    cl_mem image =
        MADE(clCreateImage2D(context, flags, &(cl_image_format){CL_R, CL_FLOAT}, 3, 4, 16, (void *)table, &error));
    size_t pitch;
    assert_ptr_equal(MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, SIZES(0, 1, 0), SIZES(2, 2, 1), &pitch,
                                            NULL, NO_EVENTS, &error)),
                     table[1]);
}

static cl_event queue_fault(void) {
    cl_kernel kernel = kernel_of("kernel void test(global int *p) { *p = 9; }", "");
    SET(kernel, 0, cl_mem, NULL);
    cl_event event;
    OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
    return event;
}

TEST(a_fault_is_told_however_the_program_waits) {
    cl_mem buffer = buffer_of(NULL, 1);
    OK(clReleaseEvent(queue_fault()));
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);
    OK(clFinish(queue));

    queue_fault();
    cl_event later = fill(queue, buffer);
    assert_int_equal(clWaitForEvents(1, &later), CL_OUT_OF_RESOURCES);
    OK(clWaitForEvents(1, &later));
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);

    char byte;
    queue_fault();
    later = fill(queue, buffer);
    cl_command_queue other = MADE(clCreateCommandQueue(context, device, 0, &error));
    assert_int_equal(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 1, &byte, 1, &later, NULL), CL_OUT_OF_RESOURCES);
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);

    cl_event read = queue_fault();
    assert_int_equal(clWaitForEvents(1, &read), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(clFinish(queue));
}

int main(void) {
    sem_init(&called, 0, 0);
    alarm(300);
    return RUN_TESTS(CASE(a_callback_may_take_a_lock_that_is_held_during_any_call),
                     CASE(destructors_go_from_the_part_to_the_whole_once_commands_have_ended),
                     CASE(work_runs_while_the_host_keeps_queueing), CASE(a_read_arrives_with_no_flush),
                     CASE(released_buffers_make_room_with_no_wait), CASE(a_constant_table_can_be_mapped),
                     CASE(a_fault_is_told_however_the_program_waits));
}

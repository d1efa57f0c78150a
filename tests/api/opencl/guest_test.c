// The platform in a program that has small stacks, and signals that it handles.
#include "base/sanitizers.h"
#include "tests/api/opencl/fixture.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns whether all went well. cmocka's own checks would need more stack.
static void *compute(void *unused __attribute__((unused))) {
    const char *source = "kernel void test(global int *p) { *p = (int)sqrt(*p + 49.f); }", *broken = "kernel oops";
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "test", NULL);
    int value = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueTask(queue, kernel, NO_EVENTS);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS);
    program = clCreateProgramWithSource(context, 1, &broken, NULL, NULL);
    return (void *)(uintptr_t)(value == 7 &&
                               clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
}

// The test itself never opens the platform, so that each child starts afresh.
static void assert_in_child(bool (*succeeds)(void)) {
    int status = -1;
    if (!fork()) _exit(!succeeds());
    wait(&status);
    assert_int_equal(status, 0);
}

static bool computes_on_the_least_stack(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!HAS_ASAN) pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_t thread;
    void *result = NULL;
    return !pthread_create(&thread, &attributes, compute, NULL) && !pthread_join(thread, &result) && result;
}

TEST(a_thread_with_the_least_stack_can_do_everything) { assert_in_child(computes_on_the_least_stack); }

static void ignore(int number __attribute__((unused))) {}

// As a terminal does, to the whole group of processes.
static void *keep_interrupting(void *unused) {
    while (!kill(0, SIGINT)) usleep(2000);
    return unused;
}

static bool computes_while_interrupted(void) {
    pthread_t thread;
    return !setpgid(0, 0) && !sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore}, NULL) &&
           !pthread_create(&thread, NULL, keep_interrupting, NULL) && compute(NULL);
}

TEST(a_signal_that_the_program_handles_fails_no_call) { assert_in_child(computes_while_interrupted); }

int main(void) {
    setenv("TWINWARP_OPENCL_CACHE_MB", "0", true);
    const struct CMUnitTest tests[] = {CASE(a_thread_with_the_least_stack_can_do_everything),
                                       CASE(a_signal_that_the_program_handles_fails_no_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

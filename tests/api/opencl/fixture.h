// A context and a profiling queue on the first device, through the system's ICD loader.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include "base/util.h"
#include "tests/check.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define OPENCL_C(...) #__VA_ARGS__
#define OK(call) assert_int_equal(call, CL_SUCCESS)
// For a call that returns an object and stores its status in `error`.
#define MADE(call)                                                                                                     \
    ({                                                                                                                 \
        __typeof__(call) made_ = (call);                                                                               \
        OK(error);                                                                                                     \
        made_;                                                                                                         \
    })
#define REFUSED(call, code) (assert_null(call), assert_int_equal(error, code))
#define INFO(type, function, ...)                                                                                      \
    ({                                                                                                                 \
        type value_;                                                                                                   \
        OK(function(__VA_ARGS__, sizeof(type), &value_, NULL));                                                        \
        value_;                                                                                                        \
    })
#define TEXT_INFO(function, ...) (OK(function(__VA_ARGS__, sizeof text_buffer, text_buffer, NULL)), text_buffer)
#define SET(kernel, index, type, ...) OK(clSetKernelArg(kernel, index, sizeof(type), &(type){__VA_ARGS__}))
#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
#define assert_holds(buffer, type, ...) assert_buffer(buffer, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define RUN_TESTS(...) cmocka_run_group_tests(((struct CMUnitTest[]){__VA_ARGS__}), open_device, NULL)
#define CASE cmocka_unit_test

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern cl_int error;
extern char text_buffer[1 << 16];

int open_device(void **state);

cl_program program_of(const char *source);
const char *log_of(cl_program program);
// The kernel named `test`.
cl_kernel kernel_of(const char *source, const char *options);
// Zeros if there are no contents.
cl_mem buffer_of(const void *contents, size_t bytes);
// Runs the kernel with a new buffer of zeros as its first argument.
cl_mem run(cl_kernel kernel, size_t work_items, size_t result_bytes);
void read_buffer(cl_mem buffer, void *to, size_t bytes);
void assert_buffer(cl_mem buffer, const void *expected, size_t bytes);
cl_int status_of(cl_event event);

// What is written to stdout or stderr between the two calls, in text_buffer.
void begin_capture(FILE *stream);
const char *end_capture(void);

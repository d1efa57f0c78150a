// Building small programs, whose kernel `test` stores one int.
#pragma once

#include "tests/api/opencl/fixture.h"

#define STORES(value) "kernel void test(global int *p) { *p = " value "; }"

static inline int result_of(cl_kernel kernel) {
    int result;
    read_buffer(run(kernel, 1, sizeof result), &result, sizeof result);
    return result;
}

static inline int built_result(const char *source, const char *options) {
    return result_of(kernel_of(source, options));
}
static inline int program_result(cl_program program) {
    return result_of(MADE(clCreateKernel(program, "test", &error)));
}

static inline const char *failed_log(const char *source, const char *options, cl_int expected) {
    cl_program program = program_of(source);
    assert_int_equal(clBuildProgram(program, 0, NULL, options, NULL, NULL), expected);
    assert_int_equal(INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    REFUSED(clCreateKernel(program, "test", &error), CL_INVALID_PROGRAM_EXECUTABLE);
    return log_of(program);
}

static inline cl_program linked(const char *options, cl_uint count, const cl_program *inputs) {
    return clLinkProgram(context, 0, NULL, options, count, inputs, NULL, NULL, &error);
}

static inline size_t get_binary(cl_program program, unsigned char *binary) {
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
}

static inline cl_program from_binary(const unsigned char *binary, size_t size) {
    return clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &error);
}

static inline cl_program object_of(const char *source, const char *options) {
    cl_program program = program_of(source);
    if (clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL)) fail_msg("%s", log_of(program));
    return program;
}

#define LINK(options, ...) MADE(linked(options, COUNT_OF(((cl_program[]){__VA_ARGS__})), (cl_program[]){__VA_ARGS__}))

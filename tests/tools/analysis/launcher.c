// Runs kernels of an OpenCL C file: launcher FILE OPTIONS [KERNEL:GLOBAL:LOCAL[:TIMES]]...
// A LOCAL of 0 is left to the driver. Each kernel gets an output of zeros and an input that counts, of WORDS floats.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 1 << 21, MAX_SOURCE = 1 << 16 };

static cl_context context;
static cl_command_queue queue;
static cl_mem input, output;

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

static cl_program build(const char *path, const char *options) {
    static char source[MAX_SOURCE];
    FILE *file = fopen(path, "r");
    if (!file || !fread(source, 1, sizeof source - 1, file)) check(CL_INVALID_VALUE);
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static size_t next_number(char **fields, size_t absent) {
    const char *field = strsep(fields, ":");
    return field ? strtoul(field, NULL, 10) : absent;
}

static void launch(cl_program program, char *fields) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, strsep(&fields, ":"), &status);
    check(status);
    size_t global = next_number(&fields, 32), local = next_number(&fields, 0), times = next_number(&fields, 1);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &output));
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &input));
    check(clEnqueueFillBuffer(queue, output, &(float){0}, sizeof(float), 0, global * sizeof(float), 0, NULL, NULL));
    while (times--)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL));
    clFinish(queue);
    clReleaseKernel(kernel);
}

int main(int count, char **words) {
    static float counting[WORDS];
    for (int i = 0; i < WORDS; i++) counting[i] = (float)(i + 1);
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    input = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof counting, NULL, NULL);
    output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof counting, NULL, NULL);
    check(clEnqueueWriteBuffer(queue, input, CL_TRUE, 0, sizeof counting, counting, 0, NULL, NULL));
    cl_program program = build(words[1], words[2]);
    for (int i = 3; i < count; i++) launch(program, words[i]);
    return 0;
}

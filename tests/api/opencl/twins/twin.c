#include "tests/api/opencl/twins/twin.h"

#include <stdio.h>
#include <stdlib.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;

static void check(const char *call) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(1);
}

void open_first_device(void) {
    cl_platform_id platform;
    status = clGetPlatformIDs(1, &platform, NULL) ?: clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check("clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check("clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check("clCreateCommandQueueWithProperties");
}

int size_argument(int argc, char **argv, int reference) {
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : reference;
}

void build(const char *source, const char *options) {
    if (!context) open_first_device();
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check("clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    static char log[1 << 16];
    if (status && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fputs(log, stderr);
    check("clBuildProgram");
}

void launch(const char *name, struct shape grid, struct shape block, const struct argument *arguments) {
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check("clCreateKernel");
    for (cl_uint i = 0; arguments[i].value; i++) {
        status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
        check("clSetKernelArg");
    }
    size_t global[] = {grid.x * block.x, grid.y * block.y}, local[] = {block.x, block.y};
    status = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL);
    check("clEnqueueNDRangeKernel");
    clReleaseKernel(kernel);
}

uint32_t next_random(void) {
    static uint64_t state = 0x2545F4914F6CDD1D;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

cl_mem to_device(void *host, size_t bytes) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, &status);
    check("clCreateBuffer");
    free(host);
    return buffer;
}

cl_mem random_reals(size_t size, size_t count, double low, double high) {
    void *values = calloc(count, size);
    for (size_t i = 0; i < count; i++) {
        double value = low + (high - low) * (next_random() >> 8) / (1 << 24);
        if (size == sizeof(float))
            ((float *)values)[i] = (float)value;
        else
            ((double *)values)[i] = value;
    }
    return to_device(values, count * size);
}

cl_mem random_floats(size_t count) { return random_reals(sizeof(float), count, 0, 1); }

cl_mem random_below(size_t count, uint32_t limit) {
    uint32_t *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = next_random() % limit;
    return to_device(values, count * sizeof *values);
}

cl_mem zeros(size_t size, size_t count) { return to_device(calloc(count, size), count * size); }

static void *to_host(cl_mem buffer, size_t *bytes) {
    status = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof *bytes, bytes, NULL);
    check("clGetMemObjectInfo");
    void *host = malloc(*bytes);
    status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, *bytes, host, 0, NULL, NULL);
    check("clEnqueueReadBuffer");
    return host;
}

void print_exact(const char *name, cl_mem buffer) {
    size_t count;
    unsigned char *bytes = to_host(buffer, &count);
    unsigned long long hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++) hash = (hash ^ bytes[i]) * 0x100000001b3;
    printf("exact %s %016llx\n", name, hash);
    free(bytes);
}

void print_close(const char *name, cl_mem buffer, size_t size) {
    size_t bytes;
    void *values = to_host(buffer, &bytes);
    double sum = 0;
    for (size_t i = 0; i < bytes / size; i++) {
        double value = size == sizeof(float) ? ((float *)values)[i] : ((double *)values)[i];
        sum += (value < 0 ? -2.0 : 1.0) * value * (double)(1 + i % 13);
    }
    printf("close %s %.9e\n", name, sum);
    free(values);
}

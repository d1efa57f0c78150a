#include "tests/api/opencl/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_int error;
char text_buffer[1 << 16];

int open_device(void **state __attribute__((unused))) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    queue = MADE(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error));
    return 0;
}

cl_program program_of(const char *source) { return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error)); }

const char *log_of(cl_program program) {
    return TEXT_INFO(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

cl_kernel kernel_of(const char *source, const char *options) {
    cl_program program = program_of(source);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) fail_msg("%s", log_of(program));
    cl_kernel kernel = MADE(clCreateKernel(program, "test", &error));
    OK(clReleaseProgram(program));
    return kernel;
}

cl_mem buffer_of(const void *contents, size_t bytes) {
    return MADE(clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void *)contents, &error));
}

cl_mem run(cl_kernel kernel, size_t work_items, size_t result_bytes) {
    cl_mem result = buffer_of(NULL, result_bytes);
    SET(kernel, 0, cl_mem, result);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, NO_EVENTS));
    OK(clFinish(queue));
    return result;
}

void read_buffer(cl_mem buffer, void *to, size_t bytes) {
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, to, NO_EVENTS));
}

void assert_buffer(cl_mem buffer, const void *expected, size_t bytes) {
    read_buffer(buffer, text_buffer, bytes);
    assert_memory_equal(text_buffer, expected, bytes);
}

cl_int status_of(cl_event event) { return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS); }

static FILE *captured;
static int original, capture;

void begin_capture(FILE *stream) {
    fflush(captured = stream);
    original = dup(fileno(stream));
    capture = memfd_create("capture", 0);
    dup2(capture, fileno(stream));
}

const char *end_capture(void) {
    fflush(captured);
    dup2(original, fileno(captured));
    ssize_t size = pread(capture, text_buffer, sizeof text_buffer - 1, 0);
    text_buffer[MAX(size, 0)] = 0;
    close(original);
    close(capture);
    return text_buffer;
}

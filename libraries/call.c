#include "libraries/call.h"

#include "device/memory/memory.h"
#include "frontend-cuda/common/lend.h"
#include "frontend-opencl/api/borrow.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool call_check(struct call *call, bool condition, enum outcome otherwise, const char *format, ...) {
    if (call->outcome || condition) return !call->outcome;
    struct reason why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, sizeof why.text, format, arguments);
    va_end(arguments);
    say_error("%s: %s", call->name, why.text);
    call->outcome = otherwise;
    return false;
}

static bool check_opencl(struct call *call, cl_int status) {
    return call_check(call, status == CL_SUCCESS, CALL_FAILED, "OpenCL failed with error %d", status);
}

static bool capture(const struct tw_borrower *borrower, const struct tw_command *command, struct tw_callback release) {
    return tw_cuda_capture(borrower->library_call, borrower->context, command, release) == CUDA_OK;
}

struct call call_begin(struct stand_in *stand_in, const char *name, cuda_handle stream, bool is_double) {
    const char *options =
        is_double ? "-Dreal=double -Dreal2=double2 -Dreal4=double4" : "-Dreal=float -Dreal2=float2 -Dreal4=float4";
    struct call call = {name, stand_in, is_double, options, stream, .outcome = CALL_FAILED};
    struct tw_gpu *gpu = NULL;
    struct tw_queue *queue = NULL;
    bool has_stream = tw_cuda_lend_stream(name, stream, &gpu, &queue) == CUDA_OK;
    tw_cuda_mark_launches(stand_in->name, name);
    pthread_mutex_lock(&lock);
    if (!has_stream) return call;
    call.outcome = CALL_OK;
    call.gpu = tw_gpu_index(gpu);
    call.lent_queue = queue;
    call.context = tw_opencl_context(gpu);
    struct tw_borrower borrower = {stand_in->name, name, queue ? NULL : capture, stream};
    call.queue = tw_opencl_borrow_queue(call.context, queue, borrower);
    return call;
}

enum outcome call_end(struct call *call) {
    array_each (buffer, &call->buffers) clReleaseMemObject(*buffer);
    array_free(&call->buffers);
    if (call->queue) clReleaseCommandQueue(call->queue);
    pthread_mutex_unlock(&lock);
    tw_cuda_mark_launches(NULL, NULL);
    if (call->queue && tw_cuda_return_stream(call->name, call->stream) != CUDA_OK) return CALL_FAILED;
    return call->outcome;
}

struct holding {
    struct tw_callback release;
    ARRAY(cl_mem) buffers;
};

static void let_go(void *context, enum tw_status status) {
    struct holding *holding = context;
    holding->release.function(holding->release.context, status);
    array_each (buffer, &holding->buffers) clReleaseMemObject(*buffer);
    array_free(&holding->buffers);
    free(holding);
}

static struct tw_callback hold_buffers(const struct call *call, struct tw_callback release) {
    struct holding *holding = NEW(struct holding);
    holding->release = release;
    array_each (buffer, &call->buffers) {
        clRetainMemObject(*buffer);
        array_push(&holding->buffers, *buffer);
    }
    return (struct tw_callback){let_go, holding};
}

void call_submit(struct call *call, struct tw_command launch, struct tw_callback release) {
    release = hold_buffers(call, release);
    launch.launch.library = call->stand_in->name;
    launch.launch.library_call = call->name;
    if (!call->outcome && !call->lent_queue) {
        if (tw_cuda_capture(call->name, call->stream, &launch, release) != CUDA_OK) call->outcome = CALL_FAILED;
        return;
    }
    struct tw_event *event = NULL;
    struct reason why;
    if (!call->outcome && tw_enqueue(call->lent_queue, &launch, NULL, 0, &event, &why) != TW_OK)
        call_check(call, false, CALL_FAILED, "%s", why.text);
    tw_event_clean_up(event, release);
    if (event) tw_event_release(event);
}

cl_command_queue call_side_queue(const struct call *call) {
    return tw_opencl_borrow_queue(call->context, NULL,
                                  (struct tw_borrower){call->stand_in->name, .library_call = call->name});
}

uint64_t call_reach(struct call *call, const void *pointer, size_t count, size_t element_bytes) {
    struct tw_allocation allocation = {0};
    uint64_t address = (uintptr_t)pointer;
    call_check(call, tw_find_allocation(address, &allocation), CALL_INVALID,
               "%p is not memory that the GPU can reach; use cudaMalloc or cudaMallocManaged", pointer);
    uint64_t left = allocation.address + allocation.bytes - address;
    call_check(call, address % element_bytes == 0, CALL_INVALID, "%p is misaligned", pointer);
    call_check(call, count <= left / element_bytes, CALL_INVALID,
               "its sizes need %zu bytes at %p, where the allocation has %lu", count * element_bytes, pointer, left);
    return left;
}

// From `start`, which is not after the pointer, to the end of the allocation.
static cl_mem borrow_from(struct call *call, uint64_t start, const void *pointer, size_t count, size_t unit) {
    uint64_t end = (uintptr_t)pointer + call_reach(call, pointer, count, unit);
    if (call->outcome) return NULL;
    array_push(&call->buffers, tw_opencl_borrow_buffer(call->context, start, end - start));
    return array_last(&call->buffers);
}

cl_mem call_borrow_array(struct call *call, const void *pointer, size_t count, size_t element_bytes) {
    return borrow_from(call, (uintptr_t)pointer, pointer, count, element_bytes);
}

struct operand call_borrow(struct call *call, const void *pointer, size_t count, size_t alignment) {
    uint64_t lead = (uintptr_t)pointer % alignment;
    cl_mem buffer = borrow_from(call, (uintptr_t)pointer - lead, pointer, count, real_bytes(call));
    return (struct operand){buffer, lead / real_bytes(call)};
}

struct operand call_scratch(struct call *call, size_t count) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = call->outcome
                        ? NULL
                        : clCreateBuffer(call->context, CL_MEM_READ_WRITE, count * real_bytes(call), NULL, &status);
    if (check_opencl(call, status)) array_push(&call->buffers, buffer);
    return (struct operand){buffer, 0};
}

void call_read(struct call *call, struct operand from, void *to, size_t bytes) {
    if (call->outcome) return;
    pthread_mutex_unlock(&lock);
    check_opencl(call, clEnqueueReadBuffer(call->queue, from.buffer, true, from.offset * real_bytes(call), bytes, to, 0,
                                           NULL, NULL));
    pthread_mutex_lock(&lock);
}

bool call_build(struct call *call, cl_program program, const char *options) {
    return check_opencl(call, clBuildProgram(program, 0, NULL, options, NULL, NULL));
}

static cl_program own_program(struct call *call) {
    struct stand_in *stand_in = call->stand_in;
    array_each (kept, &stand_in->programs)
        if (kept->gpu == call->gpu && !strcmp(kept->options, call->options)) return kept->program;
    cl_uint count = 0;
    while (stand_in->sources[count]) count++;
    cl_program program = clCreateProgramWithSource(call->context, count, stand_in->sources, NULL, NULL);
    if (!call_build(call, program, call->options)) {
        clReleaseProgram(program);
        return NULL;
    }
    array_push(&stand_in->programs, {call->gpu, must_strdup(call->options), program});
    return program;
}

void call_launch(struct call *call, const char *name, size_t items, const struct argument *arguments, size_t count) {
    cl_program program = call->outcome ? NULL : own_program(call);
    if (!program) return;
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    for (size_t i = 0; !status && i < count; i++)
        status = clSetKernelArg(kernel, i, arguments[i].bytes, arguments[i].value);
    size_t group = GROUP_ITEMS, all = round_up(items, group);
    check_opencl(call, status ?: clEnqueueNDRangeKernel(call->queue, kernel, 1, NULL, &all, &group, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

#include "frontend-opencl/api/borrow.h"

#include "frontend-opencl/memory/memory.h"

#include <pthread.h>

static struct device_list devices;
static cl_context *contexts;

static void create_contexts(void) {
    devices_of_type(CL_DEVICE_TYPE_GPU, &devices);
    contexts = NEW_ARRAY(cl_context, devices.count);
    for (cl_uint i = 0; i < devices.count; i++)
        contexts[i] = clCreateContext(NULL, 1, &devices.items[i], NULL, NULL, NULL);
}

cl_context tw_opencl_context(const struct tw_gpu *gpu) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_contexts);
    return contexts[tw_gpu_index(gpu)];
}

static void keep(void *object) { (void)object; }

cl_command_queue tw_opencl_borrow_queue(cl_context context, struct tw_queue *queue, struct tw_borrower borrower) {
    cl_command_queue borrowed = object_create(sizeof *borrowed, QUEUE, context, queue ? keep : destroy_queue);
    borrowed->device = context->devices.items[0];
    borrowed->queue = queue ?: tw_queue_create(borrowed->device->gpu, (struct tw_queue_options){.api = TW_CUDA});
    borrowed->borrower = borrower;
    return borrowed;
}

cl_mem tw_opencl_borrow_buffer(cl_context context, uint64_t address, size_t bytes) {
    cl_mem buffer = object_create(sizeof *buffer, MEMORY, context, keep);
    buffer->type = CL_MEM_OBJECT_BUFFER;
    buffer->flags = CL_MEM_READ_WRITE;
    buffer->box = (struct box){bytes, 1, 1};
    buffer->device = packed(address, buffer->box);
    buffer->placement = (struct placement){.device = context->devices.items[0], .address = address};
    return buffer;
}

uint64_t tw_opencl_buffer_address(cl_mem buffer) { return buffer->placement.address; }

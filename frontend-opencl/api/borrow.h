// Lets an OpenCL library work on a CUDA program's memory and streams. libraries is built on this.
#pragma once

#include "device/queues/queue.h"

#include <CL/cl.h>

// The one context of a GPU that borrowed queues and buffers belong to. It is never released.
EXPORT cl_context tw_opencl_context(const struct tw_gpu *gpu);
// A command queue whose commands join `queue`, which must outlive the calls that add them. The records of its launches
// get the two names, which must be string literals.
EXPORT cl_command_queue tw_opencl_borrow_queue(cl_context context, struct tw_queue *queue, const char *library,
                                               const char *library_call);
// A buffer over part of an allocation.
EXPORT cl_mem tw_opencl_borrow_buffer(cl_context context, uint64_t address, size_t bytes);

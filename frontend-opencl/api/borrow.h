// Lets an OpenCL library work on a CUDA program's memory and streams. libraries is built on this.
#pragma once

#include "device/queues/queue.h"

#include <CL/cl.h>

// The one context of a GPU that borrowed queues and buffers belong to. It is never released.
EXPORT cl_context tw_opencl_context(const struct tw_gpu *gpu);

struct tw_borrower {
    const char *library, *library_call; // for the records of its launches; string literals
    // If set, this takes each command but a marker, which then does not run, and says whether it could. Either way it
    // must call `release` once it has no more need of the command's kernel and memory.
    bool (*divert)(const struct tw_borrower *borrower, const struct tw_command *command, struct tw_callback release);
    const void *context; // for `divert`
};

// A command queue whose commands join `queue`, which must outlive the calls that add them. If that is NULL it has one
// of its own, which waits for no stream.
EXPORT cl_command_queue tw_opencl_borrow_queue(cl_context context, struct tw_queue *queue, struct tw_borrower borrower);
// Of a buffer in one of those contexts.
EXPORT uint64_t tw_opencl_buffer_address(cl_mem buffer);
// A buffer over part of an allocation.
EXPORT cl_mem tw_opencl_borrow_buffer(cl_context context, uint64_t address, size_t bytes);

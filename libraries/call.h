// One call of a library's function, which runs OpenCL kernels on the caller's memory and in its stream.
// After a failure, which has been explained, the rest of these do nothing.
#pragma once

#include "base/array.h"
#include "base/diag.h"
#include "device/queues/queue.h"
#include "frontend-cuda/common/abi.h"

#include <CL/cl.h>

enum outcome { CALL_OK, CALL_INVALID, CALL_FAILED, CALL_UNSUPPORTED };

struct own_program {
    unsigned gpu;
    char *options;
    cl_program program;
};

// What stands in for one of NVIDIA's libraries.
struct stand_in {
    const char *name;     // for records
    const char **sources; // the texts of our own kernels; the last is NULL
    ARRAY(struct own_program) programs;
};

struct call {
    const char *name;
    struct stand_in *stand_in;
    bool is_double;
    const char *options; // for building our own kernels; at first they define the type `real`
    cuda_handle stream;
    enum outcome outcome;
    unsigned gpu;
    cl_context context;
    struct tw_queue *lent_queue; // the stream's, or NULL while it is captured
    cl_command_queue queue;
    ARRAY(cl_mem) buffers; // released at its end
};

// A place in device memory. The offset counts reals.
struct operand {
    cl_mem buffer;
    size_t offset;
};

// Calls are made one at a time: this takes a lock, and call_end releases it. Meanwhile each launch, through either API,
// is marked as the library's, and is captured if the stream is.
struct call call_begin(struct stand_in *stand_in, const char *name, cuda_handle stream, bool is_double);
enum outcome call_end(struct call *call);
// A new queue, for preparations that must neither wait for the stream nor be captured with it.
cl_command_queue call_side_queue(const struct call *call);
// Queues or captures a launch that does not go through OpenCL. Once it can run no more, `release` is called,
// and the call's scratch memory may go.
void call_submit(struct call *call, struct tw_command launch, struct tw_callback release);
// Returns whether the call is still sound.
bool call_check(struct call *call, bool condition, enum outcome otherwise, const char *format, ...) PRINTF_LIKE(4);

static inline size_t real_bytes(const struct call *call) { return call->is_double ? sizeof(double) : sizeof(float); }
// Checks that so many elements of the caller's are there, and gives the bytes up to the end of their allocation.
uint64_t call_reach(struct call *call, const void *pointer, size_t count, size_t element_bytes);
// The caller's memory, of which at least so many reals must be there. The buffer starts at a multiple of `alignment`.
struct operand call_borrow(struct call *call, const void *pointer, size_t count, size_t alignment);
// Likewise for elements of any type, which must be aligned to their size. The buffer starts at the pointer.
cl_mem call_borrow_array(struct call *call, const void *pointer, size_t count, size_t element_bytes);
struct operand call_scratch(struct call *call, size_t count);
// Waits for the stream, and lets other threads' calls in meanwhile.
void call_read(struct call *call, struct operand from, void *to, size_t bytes);

bool call_build(struct call *call, cl_program program, const char *options);

struct argument {
    size_t bytes;
    const void *value;
};
// clang-format off
#define ARGUMENT(type, value) {sizeof(type), (type[]){value}}
// clang-format on
#define WHOLE(value) ARGUMENT(cl_long, (cl_long)(value))
#define BUFFER(operand) ARGUMENT(cl_mem, (operand).buffer)
#define OPERAND(operand) BUFFER(operand), WHOLE((operand).offset)

enum { GROUP_ITEMS = 256 };
// Runs one of our own kernels, in whole groups of GROUP_ITEMS.
void call_launch(struct call *call, const char *name, size_t items, const struct argument *arguments, size_t count);
#define LAUNCH(call, kernel, items, ...)                                                                               \
    call_launch(call, kernel, items, (struct argument[]){__VA_ARGS__}, COUNT_OF(((struct argument[]){__VA_ARGS__})))

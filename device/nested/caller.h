// What a front end's device runtime can do for a thread of a running kernel. It is called on the engine's thread,
// between epochs and under the device lock, so it must take no lock of its own.
#pragma once

#include "device/queues/queue.h"
#include "ir/device_calls.h"

struct tw_caller;

struct tw_call {
    enum ir_device_call function;
    unsigned variant; // each enum ir_call_variant
    const uint64_t *arguments;
    void *context; // from the launch
    // The runtime sets these:
    uint64_t value;
    enum ir_call_outcome outcome;
    uint64_t outputs[IR_MOST_CALL_OUTPUTS];
};

// Streams that a kernel need not create. CUDA numbers them.
enum { TW_BLOCK_STREAM, TW_LEGACY_STREAM, TW_THREAD_STREAM, TW_TAIL_STREAM, TW_UNORDERED_STREAM };

enum tw_room { TW_HAS_ROOM, TW_ROOM_SOON, TW_NO_ROOM };

// The thread, and its kernel.
EXPORT struct tw_gpu *tw_caller_gpu(const struct tw_caller *caller);
// 1 for a kernel that the host has launched.
EXPORT unsigned tw_caller_depth(const struct tw_caller *caller);
EXPORT uint32_t tw_caller_error(const struct tw_caller *caller);
EXPORT void tw_caller_set_error(struct tw_caller *caller, uint32_t error);
// Fails the kernel as an illegal address would, with this explanation.
EXPORT void tw_caller_fault(struct tw_caller *caller, const char *why);
// The kernel that a pointer of its module leads to.
EXPORT enum tw_status tw_caller_find_kernel(const struct tw_caller *caller, uint64_t pointer, struct tw_kernel **kernel,
                                            struct reason *why);

// Memory. A read that fails has failed the kernel.
EXPORT bool tw_caller_read(struct tw_caller *caller, uint64_t address, void *to, size_t bytes);
// As the kernel's malloc and free.
EXPORT uint64_t tw_caller_allocate(struct tw_caller *caller, uint64_t bytes);
EXPORT bool tw_caller_free(struct tw_caller *caller, uint64_t address);
// A copy on the device of a string literal, or 0.
EXPORT uint64_t tw_caller_text(struct tw_caller *caller, const char *text);

// Each launch, copy and fill counts against TW_LIMIT_PENDING_LAUNCHES until it has finished, and so does each buffer.
EXPORT enum tw_room tw_caller_room(const struct tw_caller *caller);
// Memory for a launch's parameters, or 0. It keeps a copy of `launch`, which may be NULL.
EXPORT uint64_t tw_caller_open_buffer(struct tw_caller *caller, uint64_t bytes, const struct tw_launch *launch);
// Ends a buffer of this grid's, and gives what it kept. Its parameters last until the next call.
EXPORT bool tw_caller_close_buffer(struct tw_caller *caller, uint64_t address, struct tw_launch *launch,
                                   uint64_t *bytes);

// Streams and events belong to the grid that creates them. A call with any other is TW_INVALID_VALUE, or false.
EXPORT enum tw_status tw_caller_enqueue(struct tw_caller *caller, uint64_t stream, const struct tw_command *command,
                                        struct reason *why);
EXPORT uint64_t tw_caller_create_stream(struct tw_caller *caller);
EXPORT bool tw_caller_destroy_stream(struct tw_caller *caller, uint64_t stream);
EXPORT uint64_t tw_caller_create_event(struct tw_caller *caller);
EXPORT bool tw_caller_destroy_event(struct tw_caller *caller, uint64_t event);
EXPORT bool tw_caller_record(struct tw_caller *caller, uint64_t event, uint64_t stream);
EXPORT bool tw_caller_wait(struct tw_caller *caller, uint64_t event, uint64_t stream);
// Whether all that its block has queued has finished.
EXPORT bool tw_caller_block_is_idle(const struct tw_caller *caller);

// Graphs: see plan.h. False if the kernel's graph has no such condition, or if it is in no graph.
EXPORT bool tw_caller_set_condition(struct tw_caller *caller, uint32_t condition, uint32_t value);
enum tw_graph_way { TW_GRAPH_TAIL = 1, TW_GRAPH_CHILD, TW_GRAPH_SIBLING };
// TW_NOT_FOUND if no graph for the device has the handle, and TW_NOT_READY if it is not uploaded or is running.
EXPORT enum tw_status tw_caller_launch_graph(struct tw_caller *caller, uint64_t handle, enum tw_graph_way way);

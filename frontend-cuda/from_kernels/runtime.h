// The device runtime: the part of CUDA that kernels call. It runs on the engine's thread, without the runtime's lock,
// and so uses no handle of the host's.
#pragma once

#include "device/nested/caller.h"
#include "frontend-cuda/common/runtime.h"

// `call->context` is the device.
void serve_kernel(struct tw_caller *caller, struct tw_call *call);

// Gives the error, and explains the first of its kind.
cuda_error fail_in_kernel(cuda_error error, const char *format, ...) PRINTF_LIKE(2);

// CUDA_NOT_READY asks for the call to be repeated.
cuda_error serve_launch(struct tw_caller *caller, struct tw_call *call);
cuda_error serve_transfer(struct tw_caller *caller, const struct tw_call *call);
cuda_error serve_query(struct tw_caller *caller, struct tw_call *call);

cuda_error find_child(struct tw_caller *caller, uint64_t pointer, struct tw_kernel **kernel);
// The dynamic shared memory that a kernel's launch of it may ask for.
uint32_t child_shared_limit(const struct tw_kernel *kernel, const struct gpu_config *config);
// For one more launch, copy or fill.
cuda_error check_room(const struct tw_caller *caller, const struct tw_call *call);
cuda_error queue_child(struct tw_caller *caller, const struct tw_call *call, uint64_t stream,
                       const struct tw_command *command);

static inline uint64_t stream_named(const struct tw_call *call, uint64_t stream) {
    return !stream && call->variant & IR_WITH_THREADS_STREAM ? TW_THREAD_STREAM : stream;
}

// From Hopper on, code for the first runtime gets the second.
static inline bool follows_first_runtime(const struct tw_call *call) {
    return call->variant & IR_OF_FIRST_RUNTIME && has_first_device_runtime(call->context);
}

static inline cuda_error give_output(struct tw_call *call, uint64_t value) {
    call->outputs[0] = value;
    call->outcome = IR_STORES_OUTPUTS;
    return CUDA_OK;
}

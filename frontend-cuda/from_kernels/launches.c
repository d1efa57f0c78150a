// Launches by a kernel. <<<...>>> asks for a buffer, stores the arguments in it, and then launches that.
#include "frontend-cuda/from_kernels/runtime.h"

enum { DEEPEST_FIRST_RUNTIME = 24 };

cuda_error find_child(struct tw_caller *caller, uint64_t pointer, struct tw_kernel **kernel) {
    struct reason why;
    enum tw_status status = tw_caller_find_kernel(caller, pointer, kernel, &why);
    if (status == TW_OK) return CUDA_OK;
    if (status == TW_NOT_FOUND) return fail_in_kernel(CUDA_INVALID_FUNCTION, "%s", why.text);
    // Few programs check a child's launch, and none must pass for having run.
    static struct reason refusal;
    because(&refusal, "the kernel that it launches cannot run: %.900s", why.text);
    tw_caller_fault(caller, refusal.text);
    return error_of(status);
}

// An H100 asks only whether the host has raised the kernel's limit, and not how far.
uint32_t child_shared_limit(const struct tw_kernel *kernel, const struct gpu_config *config) {
    const struct tw_kernel_info *info = tw_kernel_info(kernel);
    uint32_t most = info->has_opted_in ? config->block_shared_optin_bytes : config->block_shared_bytes;
    return most - MIN(most, info->shared_bytes);
}

// The first runtime keeps any number of launches in memory.
cuda_error check_room(const struct tw_caller *caller, const struct tw_call *call) {
    enum tw_room room = follows_first_runtime(call) ? TW_HAS_ROOM : tw_caller_room(caller);
    if (room != TW_NO_ROOM) return room == TW_HAS_ROOM ? CUDA_OK : CUDA_NOT_READY;
    return fail_in_kernel(CUDA_TOO_MANY_PENDING,
                          "%" PRIu64 " launches are unfinished; raise cudaLimitDevRuntimePendingLaunchCount",
                          tw_gpu_limit(tw_caller_gpu(caller), TW_LIMIT_PENDING_LAUNCHES));
}

cuda_error queue_child(struct tw_caller *caller, const struct tw_call *call, uint64_t stream,
                       const struct tw_command *command) {
    struct reason why;
    enum tw_status status = tw_caller_enqueue(caller, stream_named(call, stream), command, &why);
    return status == TW_OK ? CUDA_OK : fail_in_kernel(error_of(status), "%s", why.text);
}

// `shape` is the grid, the block and the dynamic shared memory.
static cuda_error describe(struct tw_caller *caller, uint64_t function, const uint64_t *shape,
                           struct tw_launch *launch) {
    *launch = (struct tw_launch){.grid = {shape[0], shape[1], shape[2]},
                                 .block = {shape[3], shape[4], shape[5]},
                                 .dynamic_shared_bytes = shape[6]};
    TRY(find_child(caller, function, &launch->kernel));
    memcpy(launch->cluster.size, tw_kernel_info(launch->kernel)->required_cluster, sizeof launch->cluster.size);
    return CUDA_OK;
}

static cuda_error open_buffer(struct tw_caller *caller, struct tw_call *call, uint64_t bytes,
                              const struct tw_launch *launch) {
    TRY(check_room(caller, call));
    call->value = tw_caller_open_buffer(caller, bytes, launch);
    return call->value
               ? CUDA_OK
               : fail_in_kernel(CUDA_OUT_OF_MEMORY, "there is no room for %" PRIu64 " bytes of arguments", bytes);
}

static cuda_error start(struct tw_caller *caller, const struct tw_call *call, const struct tw_launch *launch,
                        uint64_t stream) {
    const struct device *device = call->context;
    const char *name = tw_kernel_info(launch->kernel)->name;
    uint32_t most_shared = child_shared_limit(launch->kernel, device->config);
    struct reason why;
    if (check_grid(launch, &why) != TW_OK)
        return fail_in_kernel(CUDA_INVALID_CONFIGURATION, "the kernel %s cannot start: %s", name, why.text);
    if (launch->dynamic_shared_bytes > most_shared)
        return fail_in_kernel(CUDA_INVALID_CONFIGURATION,
                              "the kernel %s may use %u bytes of dynamic shared memory; the host can raise that", name,
                              most_shared);
    if (follows_first_runtime(call) && tw_caller_depth(caller) >= DEEPEST_FIRST_RUNTIME)
        return fail_in_kernel(CUDA_NESTING_TOO_DEEP, "launches can be nested %d deep", DEEPEST_FIRST_RUNTIME);
    return queue_child(caller, call, stream, &(struct tw_command){TW_LAUNCH, .launch = *launch});
}

// The form that code generators other than nvcc use. A kernel without parameters needs no buffer.
static cuda_error launch_described(struct tw_caller *caller, const struct tw_call *call) {
    const uint64_t *argument = call->arguments;
    struct tw_launch launch, kept = {0};
    uint64_t bytes = 0;
    if (!tw_caller_close_buffer(caller, argument[1], &kept, &bytes)) TRY(check_room(caller, call));
    TRY(describe(caller, argument[0], argument + 2, &launch));
    launch.parameters = kept.parameters;
    uint32_t needed = tw_kernel_info(launch.kernel)->parameter_bytes;
    if (bytes >= needed) return start(caller, call, &launch, argument[9]);
    return fail_in_kernel(CUDA_INVALID_VALUE, "the kernel needs %u bytes from cudaGetParameterBuffer", needed);
}

cuda_error serve_launch(struct tw_caller *caller, struct tw_call *call) {
    const uint64_t *argument = call->arguments;
    struct tw_launch launch;
    uint64_t bytes;
    switch (call->function) {
    case IR_CALL_GET_BUFFER: return open_buffer(caller, call, argument[1], NULL);
    case IR_CALL_GET_BUFFER_FOR_KERNEL:
        return describe(caller, argument[0], argument + 1, &launch)
                   ?: open_buffer(caller, call, tw_kernel_info(launch.kernel)->parameter_bytes, &launch);
    case IR_CALL_LAUNCH_BUFFER:
        if (tw_caller_close_buffer(caller, argument[0], &launch, &bytes) && launch.kernel)
            return start(caller, call, &launch, argument[1]);
        return fail_in_kernel(CUDA_INVALID_VALUE, "the launch needs an unused buffer from cudaGetParameterBufferV2");
    default: return launch_described(caller, call);
    }
}

// Hands out a kernel's calls, and serves those for errors, memory, streams, events and graphs.
#include "frontend-cuda/from_kernels/runtime.h"

#include <stdarg.h>

enum { STREAM_NON_BLOCKING = 1, EVENT_BLOCKING_SYNC = 1, EVENT_UNTIMED = 2, GRAPH_STREAM_SHIFT = 56 };

cuda_error fail_in_kernel(cuda_error error, const char *format, ...) {
    static bool is_explained[CUDA_UNKNOWN + 1];
    if (is_explained[error]) return error;
    is_explained[error] = true;
    struct reason why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, sizeof why.text, format, arguments);
    va_end(arguments);
    say_warning("a kernel's call of CUDA fails with %s: %s", api_cudaGetErrorName(error), why.text);
    return error;
}

static cuda_error require(bool holds, const char *rule) {
    return holds ? CUDA_OK : fail_in_kernel(CUDA_INVALID_VALUE, "%s", rule);
}

static cuda_error allocate(struct tw_caller *caller, struct tw_call *call, uint64_t bytes) {
    TRY(require(bytes, "cudaMalloc needs a size above 0 here"));
    uint64_t address = tw_caller_allocate(caller, bytes);
    if (address) return give_output(call, address);
    return fail_in_kernel(CUDA_OUT_OF_MEMORY, "the heap lacks %" PRIu64 " bytes; raise cudaLimitMallocHeapSize", bytes);
}

static cuda_error synchronize(const struct tw_caller *caller, const struct tw_call *call) {
    if (!follows_first_runtime(call)) return fail_in_kernel(CUDA_SYNC_IN_KERNEL, NO_SYNCHRONIZE_IN_KERNELS);
    if (tw_caller_depth(caller) > tw_gpu_limit(tw_caller_gpu(caller), TW_LIMIT_SYNC_DEPTH))
        return fail_in_kernel(CUDA_SYNC_TOO_DEEP, "it is nested %u deep; raise cudaLimitDevRuntimeSyncDepth",
                              tw_caller_depth(caller));
    return tw_caller_block_is_idle(caller) ? CUDA_OK : CUDA_NOT_READY;
}

static cuda_error launch_graph(struct tw_caller *caller, uint64_t graph, uint64_t stream) {
    uint64_t way = stream >> GRAPH_STREAM_SHIFT;
    TRY(require(way >= TW_GRAPH_TAIL && way <= TW_GRAPH_SIBLING && stream == way << GRAPH_STREAM_SHIFT,
                "a graph needs cudaStreamGraphTailLaunch, or one of the fire-and-forget streams for graphs"));
    enum tw_status status = tw_caller_launch_graph(caller, graph, way);
    if (status == TW_NOT_FOUND)
        tw_caller_fault(caller, "cudaGraphLaunch needs a kernel in a graph, and a graph that was instantiated for its "
                                "GPU with cudaGraphInstantiateFlagDeviceLaunch");
    return require(status != TW_NOT_READY, "the graph has not been uploaded, or its last launch has not finished");
}

static cuda_error serve(struct tw_caller *caller, struct tw_call *call) {
    static const char own[] = "it needs a stream or event that this grid has created, and not yet destroyed";
    const uint64_t *argument = call->arguments;
    switch (call->function) {
    case IR_CALL_GET_BUFFER:
    case IR_CALL_GET_BUFFER_FOR_KERNEL:
    case IR_CALL_LAUNCH:
    case IR_CALL_LAUNCH_BUFFER: return serve_launch(caller, call);
    case IR_CALL_COPY:
    case IR_CALL_COPY_2D:
    case IR_CALL_COPY_3D:
    case IR_CALL_FILL:
    case IR_CALL_FILL_2D:
    case IR_CALL_FILL_3D: return serve_transfer(caller, call);
    case IR_CALL_SYNCHRONIZE: return synchronize(caller, call);
    case IR_CALL_ALLOCATE: return allocate(caller, call, argument[1]);
    case IR_CALL_FREE:
        return require(!argument[0] || tw_caller_free(caller, argument[0]), "it can free only what kernels allocated");
    case IR_CALL_CREATE_STREAM:
        return require(argument[1] <= STREAM_NON_BLOCKING, "the stream's flags are not valid")
                   ?: give_output(call, tw_caller_create_stream(caller));
    case IR_CALL_DESTROY_STREAM: return require(tw_caller_destroy_stream(caller, argument[0]), own);
    case IR_CALL_CREATE_EVENT:
        return require((argument[1] & ~EVENT_BLOCKING_SYNC) == EVENT_UNTIMED, "an event needs cudaEventDisableTiming")
                   ?: give_output(call, tw_caller_create_event(caller));
    case IR_CALL_DESTROY_EVENT: return require(tw_caller_destroy_event(caller, argument[0]), own);
    case IR_CALL_RECORD_EVENT:
    case IR_CALL_RECORD_EVENT_WITH_FLAGS:
        return require(tw_caller_record(caller, argument[0], stream_named(call, argument[1])), own);
    case IR_CALL_WAIT_FOR_EVENT:
        return require(tw_caller_wait(caller, argument[1], stream_named(call, argument[0])), own);
    case IR_CALL_SET_CONDITION:
        if (!tw_caller_set_condition(caller, condition_number(argument[0]), argument[1]))
            tw_caller_fault(caller, "cudaGraphSetConditional needs a kernel in the graph that has the handle");
        return CUDA_OK;
    case IR_CALL_LAUNCH_GRAPH: return launch_graph(caller, argument[0], argument[1]);
    default: return serve_query(caller, call);
    }
}

void serve_kernel(struct tw_caller *caller, struct tw_call *call) {
    enum ir_device_call function = call->function;
    if (function == IR_CALL_TAKE_ERROR || function == IR_CALL_PEEK_AT_ERROR) {
        call->value = tw_caller_error(caller);
        if (function == IR_CALL_TAKE_ERROR) tw_caller_set_error(caller, CUDA_OK);
    } else if (function == IR_CALL_ERROR_NAME || function == IR_CALL_ERROR_TEXT) {
        cuda_error error = call->arguments[0];
        call->value = tw_caller_text(caller, function == IR_CALL_ERROR_NAME ? api_cudaGetErrorName(error)
                                                                            : api_cudaGetErrorString(error));
    } else {
        cuda_error error = serve(caller, call);
        if (error == CUDA_NOT_READY)
            call->outcome = IR_REPEATS;
        else if (error)
            tw_caller_set_error(caller, error);
        if (function != IR_CALL_GET_BUFFER && function != IR_CALL_GET_BUFFER_FOR_KERNEL) call->value = error;
    }
}

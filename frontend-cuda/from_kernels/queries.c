// What a kernel can ask about its device and about other kernels.
#include "frontend-cuda/from_kernels/runtime.h"

enum { DEVICE_RUNTIME_VERSION = 6000, FOUR_BYTE_BANKS = 1 }; // as NVIDIA's answers

// It gives the fields that the structure began with.
static cuda_error describe_kernel(struct tw_caller *caller, struct tw_call *call, uint64_t pointer) {
    struct tw_kernel *kernel;
    TRY(find_child(caller, pointer, &kernel));
    struct function_attributes attributes = attributes_of_code(kernel, architecture_of(call->context));
    _Static_assert(offsetof(struct function_attributes, caches_in_l1) == sizeof call->outputs, "it fills them");
    memcpy(call->outputs, &attributes, sizeof call->outputs);
    call->outcome = IR_STORES_OUTPUTS;
    return CUDA_OK;
}

static cuda_error count_blocks(struct tw_caller *caller, struct tw_call *call) {
    const struct device *device = call->context;
    int threads = (int)call->arguments[2];
    uint64_t shared_bytes = call->arguments[3];
    struct tw_kernel *kernel;
    TRY(find_child(caller, call->arguments[1], &kernel));
    if (threads <= 0) return fail_in_kernel(CUDA_INVALID_VALUE, "a block cannot have %d threads", threads);
    if (shared_bytes > child_shared_limit(kernel, device->config)) return give_output(call, 0);
    return give_output(call, tw_kernel_blocks_per_sm(kernel, threads, shared_bytes, (struct tw_carveout){0}));
}

cuda_error serve_query(struct tw_caller *caller, struct tw_call *call) {
    const struct device *device = call->context;
    uint64_t asked = call->arguments[1];
    size_t limit;
    switch (call->function) {
    case IR_CALL_DEVICE: return give_output(call, device->index);
    case IR_CALL_DEVICE_COUNT: return give_output(call, device_count);
    case IR_CALL_VERSION: return give_output(call, DEVICE_RUNTIME_VERSION);
    case IR_CALL_CACHE_PREFERENCE: return give_output(call, device->cache_preference);
    case IR_CALL_BANK_WIDTH: return give_output(call, FOUR_BYTE_BANKS);
    case IR_CALL_ATTRIBUTE: // of its own device, whichever it names
        if (asked > LAST_DEVICE_ATTRIBUTE)
            return fail_in_kernel(CUDA_INVALID_VALUE, "there is no device attribute %d", (int)asked);
        return give_output(call, attribute_value(device->index, (int)asked));
    case IR_CALL_LIMIT:
        if (read_limit(device, asked, &limit)) return give_output(call, limit);
        return fail_in_kernel(CUDA_UNSUPPORTED_LIMIT, "this GPU has no limit %d", (int)asked);
    case IR_CALL_KERNEL_ATTRIBUTES: return describe_kernel(caller, call, asked);
    default: return count_blocks(caller, call);
    }
}

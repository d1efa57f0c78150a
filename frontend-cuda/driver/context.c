// Contexts: the primary ones, which the runtime shares, those that a program creates, and each thread's stack of them.
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/runtime/stream.h"

enum { MAX_STACKED_CONTEXTS = 128, CONTEXT_API_VERSION = 3020 };

// What lies below the current context.
static _Thread_local struct {
    struct device *items[MAX_STACKED_CONTEXTS];
    size_t count;
} covered;

static struct device *context_at(cuda_handle key) {
    array_each (context, &contexts)
        if (*context == key) return *context;
    return NULL;
}

cuda_error find_context(cuda_handle key, struct device **context) {
    *context = context_at(key);
    if (!*context) return fail(CUDA_INVALID_CONTEXT, "%p is not a context", key);
    if ((*context)->references || *context == primary_context(*context)) return CUDA_OK;
    return fail(CUDA_CONTEXT_DESTROYED, "the context %p has been destroyed", key);
}

static cuda_error find_or_current(cuda_handle key, struct device **context) {
    if (key) return find_context(key, context);
    *context = current_device();
    return use_context();
}

static cuda_error push(struct device *context) {
    if (covered.count == MAX_STACKED_CONTEXTS)
        return fail(CUDA_OUT_OF_MEMORY, "a thread can stack %d contexts; pop those that it has pushed",
                    MAX_STACKED_CONTEXTS);
    if (this_thread.context) covered.items[covered.count++] = this_thread.context;
    this_thread.context = context;
    return CUDA_OK;
}

static void pop(void) { this_thread.context = covered.count ? array_pop(&covered) : NULL; }

DRIVER(cuCtxPushCurrent, cuda_handle key) {
    REQUIRE(key, "the context is NULL");
    struct device *context;
    return find_context(key, &context) ?: push(context);
}

// Programs pop until this fails.
DRIVER(cuCtxPopCurrent, cuda_handle *context) {
    if (context) *context = this_thread.context;
    if (!this_thread.context) return CUDA_INVALID_CONTEXT;
    pop();
    return CUDA_OK;
}

DRIVER(cuCtxSetCurrent, cuda_handle key) {
    struct device *context = NULL;
    if (key) TRY(find_context(key, &context));
    if (context)
        this_thread.context = context;
    else
        pop();
    return CUDA_OK;
}

DRIVER(cuCtxGetCurrent, cuda_handle *context) {
    REQUIRE_POINTER(context);
    *context = this_thread.context;
    return CUDA_OK;
}

// Programs ask this to learn whether they have a context.
DRIVER(cuCtxGetDevice_v2, int *device, cuda_handle key) {
    if (!key && !this_thread.context) return CUDA_INVALID_CONTEXT;
    struct device *context;
    return find_or_current(key, &context) ?: give_number(device, context->index);
}

DRIVER(cuCtxGetDevice, int *device) { return driver_cuCtxGetDevice_v2(device, NULL); }

DRIVER(cuCtxGetId, cuda_handle key, uint64_t *id) {
    REQUIRE_POINTER(id);
    struct device *context;
    TRY(find_or_current(key, &context));
    *id = context->id;
    return CUDA_OK;
}

DRIVER(cuCtxGetApiVersion, cuda_handle key, int *version) {
    struct device *context;
    return find_or_current(key, &context) ?: give_number(version, CONTEXT_API_VERSION);
}

DRIVER(cuCtxGetFlags, int *flags) { return give_number(flags, (int)current_device()->flags); }

DRIVER(cuCtxSynchronize_v2, cuda_handle key) {
    struct device *context, *current = this_thread.context;
    TRY(find_or_current(key, &context));
    this_thread.context = context;
    cuda_error error = api_cudaDeviceSynchronize();
    this_thread.context = current;
    return error;
}

DRIVER(cuCtxEnablePeerAccess, cuda_handle key, unsigned flags) {
    struct device *peer;
    return find_context(key, &peer) ?: api_cudaDeviceEnablePeerAccess(peer->index, flags);
}

DRIVER(cuCtxDisablePeerAccess, cuda_handle key) {
    struct device *peer;
    return find_context(key, &peer) ?: api_cudaDeviceDisablePeerAccess(peer->index);
}

DRIVER(cuStreamGetCtx_v2, cuda_handle key, cuda_handle *context, cuda_handle *green_context) {
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (context) *context = stream->handle.device;
    if (green_context) *green_context = NULL;
    return CUDA_OK;
}

DRIVER(cuStreamGetCtx, cuda_handle key, cuda_handle *context) {
    REQUIRE_POINTER(context);
    return driver_cuStreamGetCtx_v2(key, context, NULL);
}

// Contexts of the program's own.

DRIVER(cuCtxCreate_v2, cuda_handle *result, unsigned flags, int device) {
    REQUIRE_POINTER(result);
    TRY(check_device(device));
    struct device *context = NEW(struct device);
    *context = (struct device){.index = device,
                               .gpu = devices[device].gpu,
                               .config = devices[device].config,
                               .id = contexts.count + 1,
                               .references = 1,
                               .is_active = true};
    cuda_error error = set_context_flags(context, flags) ?: push(context);
    if (error) {
        free(context);
        return error;
    }
    array_push(&contexts, context);
    *result = context;
    return CUDA_OK;
}

DRIVER(cuCtxCreate_v3, cuda_handle *result, const void *affinities, int affinity_count, unsigned flags, int device) {
    if (affinities && affinity_count)
        return fail(CUDA_UNSUPPORTED_AFFINITY, "a context cannot be kept to some SMs; use --set gpu.sms=N");
    return driver_cuCtxCreate_v2(result, flags, device);
}

struct context_parameters {
    const void *affinities;
    int affinity_count;
    const void *graphics;
};

DRIVER(cuCtxCreate_v4, cuda_handle *result, const struct context_parameters *parameters, unsigned flags, int device) {
    if (!parameters) return driver_cuCtxCreate_v2(result, flags, device);
    if (parameters->graphics) return unsupported("interoperation with graphics APIs");
    return driver_cuCtxCreate_v3(result, parameters->affinities, parameters->affinity_count, flags, device);
}

DRIVER(cuCtxDestroy, cuda_handle key) {
    REQUIRE(key, "the context is NULL");
    struct device *context;
    TRY(find_context(key, &context));
    if (context == primary_context(context))
        return fail(CUDA_INVALID_CONTEXT, "a primary context cannot be destroyed; call cuDevicePrimaryCtxRelease");
    context->references = 0;
    reset_context(context);
    if (this_thread.context == context) pop();
    return CUDA_OK;
}

DRIVER(cuCtxAttach, cuda_handle *context, unsigned flags) {
    REQUIRE_FLAGS(flags, 0);
    TRY(driver_cuCtxGetCurrent(context));
    current_device()->references++;
    return CUDA_OK;
}

DRIVER(cuCtxDetach, cuda_handle key) {
    struct device *context;
    TRY(find_context(key, &context));
    if (context->references <= 1) return driver_cuCtxDestroy(key);
    context->references--;
    return CUDA_OK;
}

// Primary contexts.

DRIVER(cuDevicePrimaryCtxRetain, cuda_handle *context, int device) {
    REQUIRE_POINTER(context);
    TRY(check_device(device));
    devices[device].references++;
    devices[device].is_active = true;
    *context = &devices[device];
    return CUDA_OK;
}

DRIVER(cuDevicePrimaryCtxRelease, int device) {
    TRY(check_device(device));
    struct device *context = &devices[device];
    if (!context->references) return fail(CUDA_INVALID_CONTEXT, "the context of device %d is not retained", device);
    if (!--context->references && !context->is_held_by_runtime) reset_context(context);
    return CUDA_OK;
}

DRIVER(cuDevicePrimaryCtxReset, int device) {
    TRY(check_device(device));
    reset_context(&devices[device]);
    return CUDA_OK;
}

DRIVER(cuDevicePrimaryCtxSetFlags, int device, unsigned flags) {
    return check_device(device) ?: set_context_flags(&devices[device], flags);
}

DRIVER(cuDevicePrimaryCtxGetState, int device, int *flags, int *is_active) {
    TRY(check_device(device));
    return give_number(flags, (int)devices[device].flags) ?: give_number(is_active, devices[device].is_active);
}

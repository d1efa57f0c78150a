// A thread's call of the device runtime, and the services that keep no state for its grid.
#include "device/nested/calls.h"

#include "device/code/kernel.h"
#include "device/gpu_state.h"

void calls_serve(const struct launch *launch, const struct exec_thread *thread, struct exec_service *service) {
    struct tw_caller caller = {launch->owner, thread, service};
    struct tw_call call = {.function = service->arguments[0],
                           .variant = service->arguments[1],
                           .arguments = service->arguments + 2,
                           .context = launch->request.runtime.context};
    if (!launch->request.runtime.serve) return tw_caller_fault(&caller, "only a CUDA kernel can call CUDA's runtime");
    launch->request.runtime.serve(&caller, &call);
    service->results[0] = call.value;
    service->results[1] = call.outcome;
    memcpy(service->results + 2, call.outputs, sizeof call.outputs);
    service->only_waits = call.outcome == IR_REPEATS;
}

struct tw_gpu *tw_caller_gpu(const struct tw_caller *caller) {
    return caller->command->queue->gpu;
}

unsigned tw_caller_depth(const struct tw_caller *caller) { return caller->command->depth + 1; }

void tw_caller_fault(struct tw_caller *caller, const char *why) {
    caller->service->fault = FAULT_BAD_CALL;
    caller->service->cause = why;
}

enum tw_status tw_caller_find_kernel(const struct tw_caller *caller, uint64_t pointer, struct tw_kernel **kernel,
                                     struct reason *why) {
    return module_kernel_at(caller->command->launch.request.kernel->module, pointer, kernel, why);
}

bool tw_caller_read(struct tw_caller *caller, uint64_t address, void *to, size_t bytes) {
    if (exec_read(caller->thread, address, to, bytes)) return true;
    tw_caller_fault(caller, "a pointer that it gave to the device runtime leads to no memory");
    return false;
}

uint64_t tw_caller_allocate(struct tw_caller *caller, uint64_t bytes) {
    struct tw_gpu *gpu = tw_caller_gpu(caller);
    return heap_allocate(&gpu->heap, gpu, gpu->limits[TW_LIMIT_HEAP_BYTES], bytes);
}

bool tw_caller_free(struct tw_caller *caller, uint64_t address) {
    return heap_free(&tw_caller_gpu(caller)->heap, address);
}

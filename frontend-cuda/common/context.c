// Which GPUs the program sees, and the life of their contexts.
#include "frontend-cuda/common/variables.h"
#include "frontend-cuda/common/work.h"
#include "frontend-cuda/loading/module.h"

struct device devices[MAX_DEVICES];
int device_count;
context_list contexts;

void device_uuid(const struct tw_gpu *gpu, uint8_t uuid[UUID_BYTES]) {
    uint8_t bytes[UUID_BYTES] = "twinwarp";
    bytes[UUID_BYTES - 1] = tw_gpu_index(gpu);
    memcpy(uuid, bytes, sizeof bytes);
}

int device_index_of(const struct tw_gpu *gpu) {
    for (int i = 0; i < device_count; i++)
        if (devices[i].gpu == gpu) return i;
    return NO_DEVICE_ID;
}

static void add_device(struct tw_gpu *gpu) {
    struct device *device = &devices[device_count];
    *device = (struct device){.index = device_count, .gpu = gpu, .config = tw_gpu_config(gpu), .id = device_count + 1};
    array_push(&contexts, device);
    device_count++;
}

cuda_error find_devices(void) {
    struct tw_gpu *visible[MAX_DEVICES];
    unsigned count;
    TRY(read_cuda_variables(visible, &count));
    for (unsigned i = 0; i < count; i++) add_device(visible[i]);
    for (int i = 0; i < device_count; i++) update_peers(&devices[i]);
    return CUDA_OK;
}

void update_peers(const struct device *device) {
    uint64_t allowed = 0, barred = 0;
    array_each (context, &contexts)
        if ((*context)->gpu == device->gpu) allowed |= (*context)->peers | (*context)->pool_peers;
    for (int i = 0; i < device_count; i++) barred |= (~allowed >> i & 1) << tw_gpu_index(devices[i].gpu);
    tw_gpu_bar_peers(device->gpu, barred);
}

cuda_error use_context(void) {
    if (!this_thread.context && this_thread.driver_caller)
        return fail(CUDA_INVALID_CONTEXT, "this thread has no current context; call cuCtxCreate or cuCtxSetCurrent");
    struct device *device = this_thread.context = current_device();
    if (!this_thread.driver_caller && device == primary_context(device)) device->is_held_by_runtime = true;
    if (!device->references && !device->is_held_by_runtime)
        return fail(CUDA_CONTEXT_DESTROYED, "this thread's current context has been destroyed or released");
    device->is_active = true;
    return CUDA_OK;
}

void reset_context(struct device *device) {
    wait_for_all_devices();
    handle_destroy_all(device);
    release_events(&device->orphans);
    tw_event_release(device->fence);
    array_free(&device->default_streams);
    memset(&device->is_active, 0, sizeof *device - offsetof(struct device, is_active));
    bool gpu_is_in_use = false;
    array_each (other, &contexts) {
        gpu_is_in_use |= (*other)->gpu == device->gpu && (*other)->is_active;
        if (device == primary_context(device)) (*other)->peers &= ~(UINT64_C(1) << device->index);
    }
    for (int i = 0; i < device_count; i++) update_peers(&devices[i]);
    // The contexts of a GPU share its heap and its limits.
    if (gpu_is_in_use)
        tw_gpu_clear_fault(device->gpu);
    else
        tw_gpu_reset(device->gpu);
    reset_modules(device);
}

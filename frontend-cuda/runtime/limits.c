// A device's limits, rounded as NVIDIA's driver rounds them.
#include "frontend-cuda/runtime/stream.h"

enum limit { STACK, PRINTF_BUFFER, HEAP, SYNC_DEPTH, PENDING_LAUNCHES, L2_FETCH, PERSISTING_L2, LIMIT_COUNT };

enum {
    LEAST_PRINTF_BYTES = 512 << 10,
    PRINTF_BYTES_FOR_AN_SM = 64 << 10,
    PRINTF_UNIT = 256,
    LEAST_HEAP_BYTES = 4 << 20,
    HEAP_UNIT = 64 << 10,
    FEWEST_PENDING_LAUNCHES = 32,
    USUAL_PENDING_LAUNCHES = 2048,
    MOST_FETCH_BYTES = 128,
};

// The others cannot matter: printf's output is never held back, and no kernel launches another.
static const enum tw_limit gpu_limits[] = {[STACK] = TW_LIMIT_STACK_BYTES,
                                           [HEAP] = TW_LIMIT_HEAP_BYTES,
                                           [L2_FETCH] = TW_LIMIT_L2_FILL_BYTES,
                                           [PERSISTING_L2] = TW_LIMIT_PERSISTING_BYTES};

static cuda_error check_limit(enum limit limit) {
    if (limit == SYNC_DEPTH) return fail(CUDA_UNSUPPORTED_LIMIT, "twinwarp does not implement device-side launch");
    REQUIRE(limit < LIMIT_COUNT, "there is no limit %u", (unsigned)limit);
    return CUDA_OK;
}

static cuda_error round_limit(const struct gpu_config *config, enum limit limit, size_t *value) {
    if (limit == L2_FETCH)
        REQUIRE(*value <= MOST_FETCH_BYTES, "L2 fetches up to %d bytes at once, not %zu", MOST_FETCH_BYTES, *value);
    if (limit == HEAP) *value = MAX(round_up(MAX(*value, LEAST_HEAP_BYTES), HEAP_UNIT), *value);
    if (limit != PERSISTING_L2 || !*value) return CUDA_OK;
    if (!has_persisting_l2(config)) return fail(CUDA_UNSUPPORTED_LIMIT, "this GPU's L2 cannot set lines aside");
    REQUIRE(*value <= most_persisting_bytes(config), "up to %" PRIu64 " bytes of L2 can persist, not %zu",
            most_persisting_bytes(config), *value);
    uint64_t way_bytes = config->l2_bytes / config->l2_ways;
    *value = divide_up(*value, way_bytes) * way_bytes;
    return CUDA_OK;
}

API(cudaDeviceSetLimit, enum limit limit, size_t value) {
    ENTER();
    struct device *device = current_device();
    TRY(check_limit(limit) ?: forbid_during_capture() ?: round_limit(device->config, limit, &value));
    if (limit == PRINTF_BUFFER)
        device->printf_bytes = MAX(round_up(MAX(value, LEAST_PRINTF_BYTES), PRINTF_UNIT), value);
    if (limit == PENDING_LAUNCHES) device->pending_launches = MAX(value, FEWEST_PENDING_LAUNCHES);
    if (limit == PRINTF_BUFFER || limit == PENDING_LAUNCHES) return CUDA_OK;
    if (limit == HEAP) UNLOCKED(tw_gpu_wait(device->gpu, TW_CUDA)); // a queued kernel may yet make the heap
    enum tw_status status = tw_gpu_set_limit(device->gpu, gpu_limits[limit], value);
    if (status == TW_OK) return CUDA_OK;
    return fail(error_of(status), "the limit cannot be %zu bytes: that is too much, or kernels already use it", value);
}
EXPORT_AS(cudaThreadSetLimit, api_cudaDeviceSetLimit);

API(cudaDeviceGetLimit, size_t *value, enum limit limit) {
    ENTER();
    REQUIRE_POINTER(value);
    TRY(check_limit(limit));
    const struct device *device = current_device();
    if (limit == PRINTF_BUFFER)
        *value = device->printf_bytes ?: (size_t)device->config->gpu_sms * PRINTF_BYTES_FOR_AN_SM;
    else if (limit == PENDING_LAUNCHES)
        *value = device->pending_launches ?: USUAL_PENDING_LAUNCHES;
    else
        *value = tw_gpu_limit(device->gpu, gpu_limits[limit]);
    return CUDA_OK;
}
EXPORT_AS(cudaThreadGetLimit, api_cudaDeviceGetLimit);

API(cudaCtxResetPersistingL2Cache, void) {
    ENTER();
    tw_gpu_reset_persisting(current_device()->gpu);
    return CUDA_OK;
}

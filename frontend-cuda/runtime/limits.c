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
    DEEPEST_SYNC = 24,
    MOST_FETCH_BYTES = 128,
};

// The other cannot matter: printf's output is never held back.
static const enum tw_limit gpu_limits[] = {
    [STACK] = TW_LIMIT_STACK_BYTES,      [HEAP] = TW_LIMIT_HEAP_BYTES,
    [SYNC_DEPTH] = TW_LIMIT_SYNC_DEPTH,  [PENDING_LAUNCHES] = TW_LIMIT_PENDING_LAUNCHES,
    [L2_FETCH] = TW_LIMIT_L2_FILL_BYTES, [PERSISTING_L2] = TW_LIMIT_PERSISTING_BYTES};

bool read_limit(const struct device *device, unsigned limit, size_t *value) {
    if (limit >= LIMIT_COUNT || (limit == SYNC_DEPTH && !has_first_device_runtime(device))) return false;
    *value = limit != PRINTF_BUFFER ? tw_gpu_limit(device->gpu, gpu_limits[limit])
                                    : device->printf_bytes ?: (size_t)device->config->gpu_sms * PRINTF_BYTES_FOR_AN_SM;
    return true;
}

static cuda_error get_limit(enum limit limit, size_t *value) {
    REQUIRE(limit < LIMIT_COUNT, "there is no limit %u", (unsigned)limit);
    return read_limit(current_device(), limit, value) ? CUDA_OK
                                                      : fail(CUDA_UNSUPPORTED_LIMIT, NO_SYNCHRONIZE_IN_KERNELS);
}

static cuda_error round_limit(const struct gpu_config *config, enum limit limit, size_t *value) {
    if (limit == L2_FETCH)
        REQUIRE(*value <= MOST_FETCH_BYTES, "L2 fetches up to %d bytes at once, not %zu", MOST_FETCH_BYTES, *value);
    if (limit == SYNC_DEPTH) REQUIRE(*value <= DEEPEST_SYNC, "launches nest up to %d deep", DEEPEST_SYNC);
    if (limit == PENDING_LAUNCHES) *value = MAX(*value, FEWEST_PENDING_LAUNCHES);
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
    TRY(get_limit(limit, &(size_t){0}) ?: forbid_during_capture() ?: round_limit(device->config, limit, &value));
    if (limit == PRINTF_BUFFER)
        device->printf_bytes = MAX(round_up(MAX(value, LEAST_PRINTF_BYTES), PRINTF_UNIT), value);
    if (limit == PRINTF_BUFFER) return CUDA_OK;
    // Queued kernels would meet these as they run.
    if (limit == HEAP || limit == SYNC_DEPTH || limit == PENDING_LAUNCHES) UNLOCKED(tw_gpu_wait(device->gpu, TW_CUDA));
    enum tw_status status = tw_gpu_set_limit(device->gpu, gpu_limits[limit], value);
    if (status == TW_OK) return CUDA_OK;
    return fail(error_of(status), "the limit cannot be %zu: that is too much, or kernels already use it", value);
}
EXPORT_AS(cudaThreadSetLimit, api_cudaDeviceSetLimit);

API(cudaDeviceGetLimit, size_t *value, enum limit limit) {
    ENTER();
    REQUIRE_POINTER(value);
    return get_limit(limit, value);
}
EXPORT_AS(cudaThreadGetLimit, api_cudaDeviceGetLimit);

API(cudaCtxResetPersistingL2Cache, void) {
    ENTER();
    tw_gpu_reset_persisting(current_device()->gpu);
    return CUDA_OK;
}

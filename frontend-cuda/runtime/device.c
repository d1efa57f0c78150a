// Choosing, configuring, waiting for and resetting devices.
#include "frontend-cuda/memory/pool.h"
#include "frontend-cuda/runtime/stream.h"

enum { SCHEDULE_FLAGS = 7, FLAG_MAP_HOST = 8, DEVICE_FLAGS = 0xff };

cuda_error give_number(int *result, int value) {
    LOCK(NEEDS_LOCK);
    REQUIRE_POINTER(result);
    *result = value;
    return CUDA_OK;
}

API_12(cudaRuntimeGetVersion, int *version) {
    LOCK(NEEDS_LOCK);
    return give_number(version, VERSION_12);
}

API_13(cudaRuntimeGetVersion, int *version) {
    LOCK(NEEDS_LOCK);
    return give_number(version, VERSION_13);
}

API(cudaDriverGetVersion, int *version) {
    LOCK(NEEDS_LOCK);
    return give_number(version, VERSION_13);
}

cuda_error check_device(int index) {
    if (index >= 0 && index < device_count) return CUDA_OK;
    return fail(CUDA_INVALID_DEVICE,
                "there is no device %d among the %d simulated; name more with --gpu or TWINWARP_GPU", index,
                device_count);
}

API(cudaGetDeviceCount, int *count) {
    LOCK(NEEDS_DEVICES);
    return give_number(count, device_count) ?: entered;
}

API(cudaGetDevice, int *device) {
    ENTER_DESPITE_FAULT();
    return give_number(device, current_device()->index);
}

API(cudaSetDevice, int device) {
    ENTER_DESPITE_FAULT();
    TRY(check_device(device));
    this_thread.device = device;
    this_thread.context = NULL;
    return use_context();
}

API(cudaSetValidDevices, const int *list, int count) {
    ENTER_DESPITE_FAULT();
    REQUIRE(count >= 0 && (list || !count), "the list of devices is not valid");
    for (int i = 0; i < count; i++) TRY(check_device(list[i]));
    return count ? api_cudaSetDevice(list[0]) : CUDA_OK;
}

cuda_error set_context_flags(struct device *device, unsigned flags) {
    REQUIRE_FLAGS(flags, DEVICE_FLAGS);
    REQUIRE(__builtin_popcount(flags & SCHEDULE_FLAGS) <= 1, "the flags name more than one way of waiting");
    device->flags = flags;
    return CUDA_OK;
}

API(cudaSetDeviceFlags, unsigned flags) {
    ENTER_DESPITE_FAULT();
    return set_context_flags(current_device(), flags);
}

API(cudaInitDevice, int device, unsigned device_flags, unsigned flags) {
    ENTER_DESPITE_FAULT();
    TRY(check_device(device));
    REQUIRE_FLAGS(flags, 1);
    return flags ? set_context_flags(&devices[device], device_flags) : CUDA_OK;
}

API(cudaGetDeviceFlags, unsigned *flags) {
    ENTER_DESPITE_FAULT();
    return give_number((int *)flags, (int)(current_device()->flags | FLAG_MAP_HOST));
}

API(cudaDeviceSynchronize, void) {
    ENTER();
    struct device *device = current_device();
    TRY(forbid_device_capture(device));
    UNLOCKED(tw_gpu_wait(device->gpu, TW_CUDA));
    trim_pools();
    return device_fault(device);
}
EXPORT_AS(cudaThreadSynchronize, api_cudaDeviceSynchronize);

API(cudaDeviceReset, void) {
    ENTER_DESPITE_FAULT();
    if (this_thread.in_host_function) return fail(CUDA_NOT_PERMITTED, "a host function must not call CUDA");
    reset_context(primary_context(current_device()));
    return CUDA_OK;
}
EXPORT_AS(cudaThreadExit, api_cudaDeviceReset);

API(cudaDeviceSetCacheConfig, unsigned preference) {
    ENTER();
    REQUIRE(preference <= LAST_CACHE_PREFERENCE, "there is no cache configuration %u", preference);
    current_device()->cache_preference = preference;
    return CUDA_OK;
}
EXPORT_AS(cudaThreadSetCacheConfig, api_cudaDeviceSetCacheConfig);

API(cudaDeviceGetCacheConfig, int *preference) {
    ENTER();
    return give_number(preference, (int)current_device()->cache_preference);
}
EXPORT_AS(cudaThreadGetCacheConfig, api_cudaDeviceGetCacheConfig);

API(cudaDeviceSetSharedMemConfig, unsigned preference) {
    ENTER();
    REQUIRE(preference <= LAST_BANK_PREFERENCE, "there is no bank configuration %u", preference);
    return CUDA_OK;
}

API(cudaDeviceGetSharedMemConfig, int *configuration) {
    enum { FOUR_BYTE_BANKS = 1 };
    ENTER();
    return give_number(configuration, FOUR_BYTE_BANKS);
}

API(cudaProfilerStart, void) {
    ENTER();
    tw_pause_timing(false);
    return CUDA_OK;
}

API(cudaProfilerStop, void) {
    ENTER();
    tw_pause_timing(true);
    return CUDA_OK;
}

// Peers. Every device can reach every other.

API(cudaDeviceCanAccessPeer, int *can, int device, int peer) {
    ENTER_DESPITE_FAULT();
    TRY(check_device(device) ?: check_device(peer));
    return give_number(can, device != peer);
}

API(cudaDeviceEnablePeerAccess, int peer, unsigned flags) {
    ENTER();
    TRY(check_device(peer));
    if (peer == current_device()->index) return fail(CUDA_PEER_UNSUPPORTED, "device %d cannot be its own peer", peer);
    REQUIRE_FLAGS(flags, 0);
    if (current_device()->peers >> peer & 1) return fail_quietly(CUDA_PEER_ALREADY_ENABLED);
    current_device()->peers |= UINT64_C(1) << peer;
    update_peers(current_device());
    return CUDA_OK;
}

API(cudaDeviceDisablePeerAccess, int peer) {
    ENTER();
    TRY(check_device(peer));
    if (!(current_device()->peers >> peer & 1)) return fail_quietly(CUDA_PEER_NOT_ENABLED);
    current_device()->peers &= ~(UINT64_C(1) << peer);
    wait_for_all_devices(); // queued kernels still have access
    update_peers(current_device());
    return CUDA_OK;
}

API(cudaDeviceGetP2PAttribute, int *value, int attribute, int device, int peer) {
    enum { PERFORMANCE_RANK = 1, ACCESS, NATIVE_ATOMICS, ARRAY_ACCESS, ONLY_SOME_ATOMICS };
    ENTER_DESPITE_FAULT();
    TRY(check_device(device) ?: check_device(peer));
    if (device == peer) return fail(CUDA_INVALID_DEVICE, "device %d cannot be its own peer", peer);
    REQUIRE(attribute >= PERFORMANCE_RANK && attribute <= ONLY_SOME_ATOMICS, "there is no attribute %d", attribute);
    return give_number(value, attribute == ACCESS || attribute == NATIVE_ATOMICS || attribute == ARRAY_ACCESS);
}

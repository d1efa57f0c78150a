// Launching kernels, and asking about them.
#include "frontend-cuda/common/variables.h"
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/runtime/stream.h"

enum { WARP_THREADS = 32 };

static struct launch_configuration configuration_of(const struct driver_launch *launch) {
    return (struct launch_configuration){launch->grid,   launch->block,      launch->shared_bytes,
                                         launch->stream, launch->attributes, launch->attribute_count};
}

// A kernel runs in the context of its stream, whichever is current.
DRIVER(cuLaunchKernelEx, const struct driver_launch *launch, const void *function, void **arguments, void **extra) {
    REQUIRE_POINTER(launch);
    struct stream *stream;
    TRY(find_stream(launch->stream, &stream));
    TRY(device_fault(stream->handle.device));
    struct launch_configuration configuration = configuration_of(launch);
    struct device *current = this_thread.context;
    this_thread.context = stream->handle.device;
    cuda_error error = launch_with_attributes(&configuration, function, arguments, extra);
    this_thread.context = current;
    return error;
}

DRIVER(cuLaunchKernel, const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
       unsigned z, unsigned shared_bytes, cuda_handle stream, void **arguments, void **extra) {
    struct driver_launch launch = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, NULL, 0};
    return driver_cuLaunchKernelEx(&launch, function, arguments, extra);
}

DRIVER(cuLaunchCooperativeKernel, const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
       unsigned y, unsigned z, unsigned shared_bytes, cuda_handle stream, void **arguments) {
    struct launch_attribute cooperative = {ATTRIBUTE_COOPERATIVE, {.number = true}};
    struct driver_launch launch = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, &cooperative, 1};
    return driver_cuLaunchKernelEx(&launch, function, arguments, NULL);
}

// Only the launch calls from before CUDA 4 would use the shape, but PyCUDA still sets it.
DRIVER(cuFuncSetBlockShape, const void *function, int x, int y, int z) {
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    REQUIRE(x > 0 && y > 0 && z > 0 && (double)x * y * z <= state->device->config->block_max_threads,
            "a block cannot have %d by %d by %d threads", x, y, z);
    return CUDA_OK;
}

DRIVER(cuFuncLoad, const void *function) {
    struct function_state *state;
    return find_kernel(function, current_device(), &state);
}

DRIVER(cuFuncIsLoaded, int *is_loaded, const void *function) {
    bool is_used = FIND(function, function)->display_name;
    return give_number(is_loaded, is_used || cuda_variables.loads_eagerly);
}

DRIVER(cuFuncGetAttribute, int *value, unsigned attribute, const void *function) {
    struct function_attributes all;
    TRY(api_cudaFuncGetAttributes(&all, function));
    const int values[FUNCTION_CLUSTER_POLICY + 1] = {
        all.max_block_threads,   (int)all.shared_bytes, (int)all.constant_bytes,
        (int)all.local_bytes,    all.registers,         all.ptx_architecture,
        all.binary_architecture, all.caches_in_l1,      all.max_dynamic_shared_bytes,
        all.shared_carveout,     all.needs_cluster,     all.cluster[0],
        all.cluster[1],          all.cluster[2],        all.allows_large_clusters,
        all.cluster_policy};
    REQUIRE(attribute < COUNT_OF(values), "there is no function attribute %u", attribute);
    return give_number(value, values[attribute]);
}

// Runs a call with the current context if that is the device's, and otherwise with the device's primary one.
#define ON_DEVICE(number, call)                                                                                        \
    TRY(check_device(number));                                                                                         \
    struct device *current = this_thread.context;                                                                      \
    if (!current || current->index != (number)) this_thread.context = &devices[number];                                \
    cuda_error error = (call);                                                                                         \
    this_thread.context = current;                                                                                     \
    return error

DRIVER(cuKernelGetAttribute, int *value, unsigned attribute, const void *kernel, int device) {
    ON_DEVICE(device, driver_cuFuncGetAttribute(value, attribute, kernel));
}

DRIVER(cuKernelSetCacheConfig, const void *kernel, unsigned preference, int device) {
    ON_DEVICE(device, api_cudaFuncSetCacheConfig(kernel, preference));
}

DRIVER(cuKernelSetAttribute, int attribute, int value, const void *kernel, int device) {
    return api_cudaKernelSetAttributeForDevice(kernel, attribute, value, device);
}

// The largest block that keeps the most threads on an SM, and the grid of such blocks that fills the device.
DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, int *grid_blocks, int *block_threads, const void *function,
       size_t (*shared_bytes_for)(int threads), size_t shared_bytes, int thread_limit, unsigned flags) {
    REQUIRE(thread_limit >= 0, "a block cannot have %d threads", thread_limit);
    struct function_attributes attributes;
    TRY(api_cudaFuncGetAttributes(&attributes, function));
    int limit = thread_limit ? MIN(thread_limit, attributes.max_block_threads) : attributes.max_block_threads;
    int best_blocks = 0, best_threads = 0;
    for (int whole_warps = (int)round_up(limit, WARP_THREADS); whole_warps > 0; whole_warps -= WARP_THREADS) {
        int threads = MIN(whole_warps, limit), blocks = 0;
        if (shared_bytes_for) UNLOCKED(shared_bytes = shared_bytes_for(threads));
        TRY(api_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, function, threads, shared_bytes,
                                                                       flags));
        if (blocks * threads > best_blocks * best_threads) best_blocks = blocks, best_threads = threads;
    }
    TRY(give_number(grid_blocks, best_blocks * (int)current_device()->config->gpu_sms));
    return give_number(block_threads, best_threads);
}

DRIVER(cuOccupancyMaxPotentialBlockSize, int *grid_blocks, int *block_threads, const void *function,
       size_t (*shared_bytes_for)(int threads), size_t shared_bytes, int thread_limit) {
    return driver_cuOccupancyMaxPotentialBlockSizeWithFlags(grid_blocks, block_threads, function, shared_bytes_for,
                                                            shared_bytes, thread_limit, 0);
}

DRIVER(cuOccupancyMaxActiveClusters, int *clusters, const void *function, const struct driver_launch *launch) {
    REQUIRE_POINTER(launch);
    struct launch_configuration configuration = configuration_of(launch);
    return api_cudaOccupancyMaxActiveClusters(clusters, function, &configuration);
}

DRIVER(cuOccupancyMaxPotentialClusterSize, int *blocks, const void *function, const struct driver_launch *launch) {
    REQUIRE_POINTER(launch);
    struct launch_configuration configuration = configuration_of(launch);
    return api_cudaOccupancyMaxPotentialClusterSize(blocks, function, &configuration);
}

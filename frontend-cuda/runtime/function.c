// What a program can ask or set about a kernel: its attributes and its occupancy.
#include "frontend-cuda/runtime/cluster.h"

struct function_attributes attributes_of_code(const struct tw_kernel *kernel, unsigned binary_architecture) {
    const struct tw_kernel_info *info = tw_kernel_info(kernel);
    return (struct function_attributes){
        .shared_bytes = info->shared_bytes,
        .constant_bytes = info->constant_bytes,
        .local_bytes = info->local_bytes,
        .max_block_threads = (int)info->max_block_threads,
        .registers = (int)info->registers,
        .ptx_architecture = (int)info->ptx_target,
        .binary_architecture = (int)binary_architecture,
    };
}

API(cudaFuncGetAttributes, struct function_attributes *attributes, const void *function) {
    ENTER();
    REQUIRE_POINTER(attributes);
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    *attributes = attributes_of_code(state->kernel, state->binary_architecture);
    attributes->max_dynamic_shared_bytes = state->max_dynamic_shared_bytes;
    attributes->shared_carveout = state->shared_carveout;
    attributes->cluster_policy = state->cluster_policy;
    attributes->allows_large_clusters = state->allows_large_clusters;
    attributes->needs_cluster = tw_kernel_info(state->kernel)->needs_cluster;
    memcpy(attributes->cluster, required_cluster(state), sizeof attributes->cluster);
    return CUDA_OK;
}

API(cudaKernelSetAttributeForDevice, const void *function, int attribute, int value, int device) {
    ENTER();
    TRY(check_device(device));
    struct function_state *state;
    TRY(find_kernel(function, current_device()->index == device ? current_device() : &devices[device], &state));
    if (attribute == FUNCTION_MAX_DYNAMIC_SHARED) {
        int limit =
            (int)(state->device->config->block_shared_optin_bytes - tw_kernel_info(state->kernel)->shared_bytes);
        REQUIRE(value >= 0 && value <= limit, "this kernel can have up to %d bytes of dynamic shared memory, not %d",
                limit, value);
        if (value > state->max_dynamic_shared_bytes) tw_kernel_opt_in(state->kernel);
        state->max_dynamic_shared_bytes = value;
    } else if (attribute == FUNCTION_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100, "the carve-out is a percentage or -1, not %d", value);
        state->shared_carveout = value;
    } else {
        REQUIRE(attribute >= FUNCTION_CLUSTER_WIDTH && attribute <= FUNCTION_CLUSTER_POLICY,
                "there is no function attribute %d to set", attribute);
        return set_cluster_attribute(state, attribute, value);
    }
    return CUDA_OK;
}

API(cudaFuncSetAttribute, const void *function, int attribute, int value) {
    ENTER();
    return api_cudaKernelSetAttributeForDevice(function, attribute, value, current_device()->index);
}

// Volta brought the carve-out. Before it only Fermi and Kepler could move the split, and Fermi not to the middle.
struct tw_carveout carveout_of(const struct function_state *state, int launch_carveout, enum carveout_use use) {
    unsigned major = state->device->config->gpu_compute_major;
    int percent = launch_carveout != NO_CARVEOUT ? launch_carveout : state->shared_carveout;
    if (percent != NO_CARVEOUT && major >= 7) return (struct tw_carveout){true, percent};
    enum cache_preference preference = state->cache_preference ?: state->device->cache_preference;
    bool has_effect = major >= 7 || major == 3 || (major == 2 && preference != PREFER_EQUAL);
    // An H100 that prefers L1 keeps 32 KiB, though the occupancy calls reckon with none.
    const uint8_t percents[] = {[PREFER_SHARED] = 100, [PREFER_L1] = use == FOR_RUNNING ? 10 : 0, [PREFER_EQUAL] = 50};
    return (struct tw_carveout){preference && has_effect, percents[preference]};
}

API(cudaFuncSetCacheConfig, const void *function, unsigned preference) {
    ENTER();
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    REQUIRE(preference <= LAST_CACHE_PREFERENCE, "there is no cache configuration %u", preference);
    state->cache_preference = preference;
    return CUDA_OK;
}

// Only Kepler's banks had a choice of widths.
API(cudaFuncSetSharedMemConfig, const void *function, unsigned preference) {
    ENTER();
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    REQUIRE(preference <= LAST_BANK_PREFERENCE, "there is no bank configuration %u", preference);
    return CUDA_OK;
}

API(cudaFuncGetParamInfo, const void *function, size_t index, size_t *offset, size_t *bytes) {
    ENTER();
    REQUIRE_POINTER(offset);
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    if (index >= info->parameter_count) return fail_quietly(CUDA_INVALID_VALUE); // how programs count them
    *offset = info->parameters[index].offset;
    if (bytes) *bytes = info->parameters[index].bytes;
    return CUDA_OK;
}

static int resident_blocks(const struct function_state *state, int block_threads, size_t shared_bytes) {
    if (shared_bytes > (size_t)state->max_dynamic_shared_bytes) return 0;
    return (int)tw_kernel_blocks_per_sm(state->kernel, block_threads, shared_bytes,
                                        carveout_of(state, NO_CARVEOUT, FOR_OCCUPANCY));
}

// The flag concerns only Maxwell's way of caching global loads.
API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, const void *function, int block_threads,
    size_t shared_bytes, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(blocks);
    REQUIRE_FLAGS(flags, 1);
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    REQUIRE(block_threads > 0, "a block cannot have %d threads", block_threads);
    *blocks = resident_blocks(state, block_threads, shared_bytes);
    return CUDA_OK;
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *function, int block_threads,
    size_t shared_bytes) {
    ENTER();
    return api_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, block_threads, shared_bytes, 0);
}

API(cudaOccupancyAvailableDynamicSMemPerBlock, size_t *shared_bytes, const void *function, int blocks,
    int block_threads) {
    ENTER();
    REQUIRE_POINTER(shared_bytes);
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    REQUIRE(blocks > 0 && block_threads > 0 && resident_blocks(state, block_threads, 0) >= blocks,
            "an SM cannot hold %d blocks of %d threads of this kernel", blocks, block_threads);
    // As in NVIDIA's answer, what the system reserves for each block is not taken off.
    const struct gpu_config *config = state->device->config;
    size_t share = tw_carveout_bytes(config, carveout_of(state, NO_CARVEOUT, FOR_OCCUPANCY)) / blocks /
                   config->sm_shared_unit * config->sm_shared_unit;
    *shared_bytes =
        MIN(share - MIN(share, tw_kernel_info(state->kernel)->shared_bytes), (size_t)state->max_dynamic_shared_bytes);
    return CUDA_OK;
}

#include "frontend-cuda/runtime/cluster.h"

static bool is_given(struct dimensions size) { return size.x || size.y || size.z; }

const uint32_t *required_cluster(const struct function_state *state) {
    const uint32_t *compiled = tw_kernel_info(state->kernel)->required_cluster;
    return compiled[0] ? compiled : state->cluster;
}

void add_clusters(struct tw_launch *launch, const struct function_state *state,
                  const struct launch_settings *settings) {
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    const uint32_t asked[] = {settings->cluster.x, settings->cluster.y, settings->cluster.z};
    bool balances = (settings->cluster_policy ?: state->cluster_policy) == POLICY_BALANCES_LOAD;
    launch->cluster = (struct tw_cluster){.policy = balances ? CLUSTER_BALANCES : CLUSTER_SPREADS,
                                          .may_be_large = state->allows_large_clusters};
    memcpy(launch->cluster.size, is_given(settings->cluster) ? asked : required_cluster(state), sizeof asked);
    if (!info->grid_counts_clusters) return;
    for (unsigned axis = 0; axis < 3; axis++)
        launch->grid[axis] = MIN((uint64_t)launch->grid[axis] * info->required_cluster[axis], UINT32_MAX);
    if (launch->block[0] == 1 && launch->block[1] == 1 && launch->block[2] == 1) // which <<<clusters>>> passes
        memcpy(launch->block, info->required_block, sizeof launch->block);
}

// An H100 checks the preferred size, and never uses it.
static bool can_prefer(const struct tw_launch *launch, struct dimensions size) {
    const uint32_t *least = launch->cluster.size;
    return least[0] && size.x && size.x % least[0] == 0 && launch->grid[0] % size.x == 0 && least[1] && size.y &&
           size.y % least[1] == 0 && launch->grid[1] % size.y == 0 && size.z == least[2];
}

bool cluster_settings_agree(const struct tw_launch *launch, const struct function_state *state,
                            const struct launch_settings *settings, struct reason *why) {
    const uint32_t *required = required_cluster(state), *size = launch->cluster.size;
    if (required[0] && required[1] && required[2] && memcmp(required, size, sizeof launch->cluster.size) != 0)
        return because(why, "it requires clusters of %u x %u x %u blocks, and the launch asks for %u x %u x %u",
                       required[0], required[1], required[2], size[0], size[1], size[2]);
    return !is_given(settings->preferred_cluster) || can_prefer(launch, settings->preferred_cluster) ||
           because(why, "the preferred size of a cluster must be a multiple of the size that is given, with the same "
                        "z, and must divide the grid");
}

cuda_error set_cluster_attribute(struct function_state *state, int attribute, int value) {
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    if (attribute == FUNCTION_CLUSTER_POLICY) {
        REQUIRE(value >= 0 && value <= LAST_CLUSTER_POLICY, "there is no policy %d for clusters", value);
        state->cluster_policy = value;
    } else if (attribute == FUNCTION_LARGE_CLUSTERS) {
        state->allows_large_clusters = value;
    } else {
        unsigned axis = attribute - FUNCTION_CLUSTER_WIDTH;
        uint32_t compiled = info->required_cluster[axis];
        REQUIRE(value >= 0, "a cluster cannot have %d blocks in %c", value, 'x' + axis);
        REQUIRE(!compiled || (uint32_t)value == compiled, "the kernel was compiled for clusters of %u blocks in %c",
                compiled, 'x' + axis);
        REQUIRE(!info->max_cluster_blocks || (uint32_t)value <= info->max_cluster_blocks,
                "the kernel's launch bounds allow clusters of %u blocks, not %d", info->max_cluster_blocks, value);
        state->cluster[axis] = value;
    }
    return CUDA_OK;
}

// As on hardware, a block that is too large is no error here, and the answer is 0.
static cuda_error prepare_query(const void *function, const struct launch_configuration *configuration,
                                struct tw_launch *launch, bool *block_fits) {
    REQUIRE_POINTER(configuration);
    struct function_state *state;
    struct launch_settings settings = default_settings;
    TRY(find_kernel(function, current_device(), &state) ?: outline_launch(configuration, state, &settings, launch));
    for (unsigned axis = 0; axis < 3; axis++)
        REQUIRE(launch->grid[axis] && launch->block[axis], "the grid or the block is empty in %c", 'x' + axis);
    struct reason why;
    if (!cluster_settings_agree(launch, state, &settings, &why) || !tw_cluster_is_valid(launch, &why))
        return fail(CUDA_INVALID_CLUSTER, "the kernel %s cannot have such clusters: %s", state->name, why.text);
    launch->carveout = carveout_of(state, settings.carveout, FOR_OCCUPANCY);
    *block_fits = configuration->shared_bytes <= (size_t)state->max_dynamic_shared_bytes;
    return CUDA_OK;
}

API(cudaOccupancyMaxActiveClusters, int *clusters, const void *function,
    const struct launch_configuration *configuration) {
    ENTER();
    REQUIRE_POINTER(clusters);
    struct tw_launch launch;
    bool block_fits;
    TRY(prepare_query(function, configuration, &launch, &block_fits));
    *clusters = block_fits ? (int)tw_resident_clusters(&launch) : 0;
    return CUDA_OK;
}

// An H100's answer heeds neither the size that the kernel requires nor its launch bounds.
API(cudaOccupancyMaxPotentialClusterSize, int *blocks, const void *function,
    const struct launch_configuration *configuration) {
    ENTER();
    REQUIRE_POINTER(blocks);
    struct tw_launch launch;
    bool block_fits;
    TRY(prepare_query(function, configuration, &launch, &block_fits));
    *blocks = block_fits ? (int)tw_largest_cluster(&launch) : 0;
    return CUDA_OK;
}

// Which clusters a launch may have, and how many of them the GPU holds.
#include "device/code/clusters.h"

#include "device/code/kernel.h"

enum { PORTABLE_BLOCKS = 8 };

static bool is_given(const uint32_t size[3]) { return size[0] || size[1] || size[2]; }
static bool is_whole(const uint32_t size[3]) { return size[0] && size[1] && size[2]; }

static uint32_t most_blocks(const struct tw_launch *launch) {
    const struct gpu_config *config = launch->kernel->config;
    uint32_t most = MIN(config->cluster_max_blocks, launch->cluster.may_be_large ? UINT32_MAX : PORTABLE_BLOCKS);
    return has_clusters(config) ? most : 1;
}

static bool divides_grid(const struct tw_launch *launch, struct reason *why) {
    const uint32_t *size = launch->cluster.size;
    if (!is_whole(size))
        return because(why, "a cluster of %u x %u x %u blocks is empty; each side must be at least 1", size[0], size[1],
                       size[2]);
    for (unsigned axis = 0; axis < 3; axis++)
        if (launch->grid[axis] % size[axis])
            return because(why, "the grid has %u blocks in %c, which is no multiple of the cluster's %u",
                           launch->grid[axis], 'x' + axis, size[axis]);
    return true;
}

bool tw_cluster_is_valid(const struct tw_launch *launch, struct reason *why) {
    const struct tw_kernel *kernel = launch->kernel;
    if (!is_given(launch->cluster.size))
        return !kernel->info.needs_cluster ||
               because(why, "it was compiled for clusters, so the launch must give their size");
    if (!divides_grid(launch, why)) return false;
    uint64_t blocks = launch_cluster_blocks(launch);
    if (kernel->info.max_cluster_blocks && blocks > kernel->info.max_cluster_blocks)
        return because(why, "a cluster has %lu blocks, and the kernel's launch bounds allow %u", blocks,
                       kernel->info.max_cluster_blocks);
    if (blocks <= most_blocks(launch)) return true;
    if (!has_clusters(kernel->config)) return because(why, "clusters need compute capability 9.0");
    return because(
        why, "a cluster has %lu blocks, and can have %u%s", blocks, most_blocks(launch),
        blocks <= kernel->config->cluster_max_blocks ? " without cudaFuncAttributeNonPortableClusterSizeAllowed" : "");
}

uint64_t launch_cluster_blocks(const struct tw_launch *launch) {
    const uint32_t *size = launch->cluster.size;
    return (uint64_t)MIN(size[0], UINT16_MAX) * MIN(size[1], UINT16_MAX) * MIN(size[2], UINT16_MAX);
}

static uint32_t resident_clusters(const struct tw_launch *launch, uint32_t size) {
    uint64_t threads =
        (uint64_t)MIN(launch->block[0], UINT16_MAX) * MIN(launch->block[1], UINT16_MAX) * launch->block[2];
    uint32_t blocks_per_sm = tw_kernel_blocks_per_sm(launch->kernel, MIN(threads, UINT32_MAX),
                                                     launch->dynamic_shared_bytes, launch->carveout);
    return size ? clusters_that_fit(launch->kernel->config, blocks_per_sm, size, launch->cluster.policy) : 0;
}

uint32_t tw_resident_clusters(const struct tw_launch *launch) {
    return resident_clusters(launch, launch_cluster_blocks(launch));
}

uint32_t tw_largest_cluster(const struct tw_launch *launch) {
    uint32_t size = most_blocks(launch);
    while (size && !resident_clusters(launch, size)) size--;
    return size;
}

enum tw_status check_clusters(const struct tw_launch *launch, uint64_t *resident_blocks, struct reason *why) {
    if (!tw_cluster_is_valid(launch, why)) return TW_BAD_CLUSTER;
    uint64_t size = launch_cluster_blocks(launch);
    if (!size || (*resident_blocks = size * tw_resident_clusters(launch))) return TW_OK;
    because(why, "no GPC of this GPU has room for a cluster of %lu such blocks; see cluster.gpc_sms", size);
    return TW_BAD_CLUSTER;
}

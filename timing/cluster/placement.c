#include "timing/cluster/placement.h"

struct placement *placement_create(const struct gpu_config *config) {
    struct placement *placement = NEW(struct placement);
    placement->config = config;
    gpcs_find(&placement->gpcs, config);
    return placement;
}

void placement_measure(struct placement *placement, const struct chip_launch *launch, uint32_t sm,
                       struct resources used) {
    uint32_t most = placement->config->cluster_blocks_per_sm;
    placement->room[sm] =
        MIN(blocks_that_fit(placement->config, used, launch->block_needs), most - MIN(most, used.blocks));
}

// For each of its SMs; 0 if it cannot take a cluster.
static double room_in_gpc(const struct placement *placement, const struct chip_launch *launch, uint32_t gpc) {
    const struct gpcs *gpcs = &placement->gpcs;
    uint32_t blocks = 0, sms = 0;
    for (const uint16_t *sm = gpcs->sms + gpcs->first[gpc]; sm < gpcs->sms + gpcs->first[gpc + 1]; sm++) {
        blocks += placement->room[*sm];
        sms += placement->room[*sm] != 0;
    }
    bool fits = (launch->cluster_policy == CLUSTER_SPREADS ? sms : blocks) >= launch->exec.cluster_blocks;
    return fits ? (double)blocks / gpc_size(gpcs, gpc) : 0;
}

// Returns false if none has room.
static bool choose_gpc(struct placement *placement, const struct chip_launch *launch, uint32_t *chosen) {
    double most = 0;
    for (uint32_t i = 0; i < placement->gpcs.count; i++) {
        uint32_t gpc = (placement->next_gpc + i) % placement->gpcs.count;
        double room = room_in_gpc(placement, launch, gpc);
        if (room > most) most = room, *chosen = gpc;
    }
    if (most > 0) placement->next_gpc = *chosen + 1;
    return most > 0;
}

static bool has_member_on(const struct exec_cluster *cluster, unsigned members, uint32_t sm) {
    for (unsigned rank = 0; rank < members; rank++)
        if (cluster->sms[rank] == sm) return true;
    return false;
}

static void choose_sms(struct placement *placement, const struct chip_launch *launch, uint32_t gpc,
                       struct exec_cluster *cluster) {
    const struct gpcs *gpcs = &placement->gpcs;
    for (unsigned rank = 0; rank < launch->exec.cluster_blocks; rank++) {
        uint32_t most = 0;
        for (const uint16_t *sm = gpcs->sms + gpcs->first[gpc]; sm < gpcs->sms + gpcs->first[gpc + 1]; sm++) {
            if (placement->room[*sm] <= most) continue;
            if (launch->cluster_policy == CLUSTER_SPREADS && has_member_on(cluster, rank, *sm)) continue;
            most = placement->room[*sm];
            cluster->sms[rank] = *sm;
        }
        placement->room[cluster->sms[rank]]--;
    }
}

// The launch's clusters go round, and one that has ended is used again. Looking at two keeps their number within twice
// those that are resident.
static struct exec_cluster *spare_cluster(struct chip_launch *launch) {
    for (int tries = 0; tries < 2 && fifo_length(&launch->clusters); tries++) {
        struct exec_cluster *oldest = *fifo_front(&launch->clusters);
        fifo_drop(&launch->clusters, 1);
        fifo_push(&launch->clusters, oldest);
        if (cluster_has_ended(oldest)) return oldest;
    }
    fifo_push(&launch->clusters, NEW(struct exec_cluster));
    return array_last(&launch->clusters);
}

struct exec_cluster *placement_take(struct placement *placement, struct chip_launch *launch) {
    uint32_t gpc = 0;
    if (!choose_gpc(placement, launch, &gpc)) return NULL;
    struct exec_cluster *cluster = spare_cluster(launch);
    *cluster = (struct exec_cluster){&launch->exec, .number = launch->blocks_started / launch->exec.cluster_blocks};
    choose_sms(placement, launch, gpc, cluster);
    return cluster;
}

void placement_free_clusters(struct chip_launch *launch) {
    for (size_t i = launch->clusters.first; i < launch->clusters.count; i++) free(launch->clusters.items[i]);
    fifo_free(&launch->clusters);
}

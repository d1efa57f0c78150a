// Finds SMs for a cluster, on the dispatcher's behalf. All its blocks start together or none does. It goes to the GPC
// that has most room for each SM, and there to the SMs that have most.
#pragma once

#include "ir/exec/cluster/cluster.h"
#include "timing/launch.h"

struct placement {
    const struct gpu_config *config;
    struct gpcs gpcs;
    uint32_t next_gpc;     // wins among equals
    uint8_t room[MAX_SMS]; // for blocks of the launch in hand
};

struct placement *placement_create(const struct gpu_config *config);
// Comes for every SM before a launch's first cluster, and then whenever one has gained room.
void placement_measure(struct placement *placement, const struct chip_launch *launch, uint32_t sm,
                       struct resources used);
// Makes the launch's next cluster, or returns NULL if there is no room. The caller then starts its blocks.
struct exec_cluster *placement_take(struct placement *placement, struct chip_launch *launch);
// Once the launch has ended.
void placement_free_clusters(struct chip_launch *launch);

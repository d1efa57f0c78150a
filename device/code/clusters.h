// For the rest of the device: a launch's clusters.
#pragma once

#include "device/queues/queue.h"

// 0 if it has no clusters.
uint64_t launch_cluster_blocks(const struct tw_launch *launch);
// A part of tw_check_launch. With clusters, lowers the number of blocks that the GPU holds at once.
enum tw_status check_clusters(const struct tw_launch *launch, uint64_t *resident_blocks, struct reason *why);

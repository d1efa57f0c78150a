// CUDA's access policy windows: lines of L2 that persist against other traffic, and lines that are evicted first.
#pragma once

#include "timing/memory/partition.h"

// Takes up what a launch asks of L2.
void persistence_start(struct partition *partition, const struct timed_launch *launch);
// Makes every line an ordinary one.
void persistence_clear(struct partition *partition);
void persistence_free(struct partition *partition);
// As slice_use, for a partition with `persistence`. `packet` is NULL for an access that no window applies to.
struct line_state *persistence_use(const struct partition *partition, struct slice *slice, uint32_t key,
                                   const struct packet *packet, struct eviction *evicted);

// CUDA's access policy windows: lines of L2 that persist against other traffic, and lines that are evicted first.
#pragma once

#include "timing/memory/l2/l2.h"

// Takes up what a launch asks to persist.
void persistence_start(struct l2 *l2, const struct chip_launch *launch);
// Makes every line an ordinary one.
void persistence_clear(struct l2 *l2);
void persistence_free(struct l2 *l2);
// As slice_use, where there is `persistence`. `packet` is NULL for an access that no window applies to.
struct line_state *persistence_use(const struct l2 *l2, struct slice *slice, uint32_t key, const struct packet *packet,
                                   struct eviction *evicted);

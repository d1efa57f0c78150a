// Leaves the chip as fast-forwarded launches would have, had they been timed, and passes copies through L2.
//
// Such a launch runs its blocks one after another, where hardware runs many side by side. So each access is stamped
// with when it would have come. A block starts when a slot on its SM is free. From there on its warps go in rounds,
// each of which ends at a load, and within a round they go by their ages. L2 sees the accesses in the order
// of their stamps, and only when a timed launch needs it to.
#pragma once

#include "timing/chip.h"
#include "timing/memory/recency.h"

// The life of a fast-forwarded launch, once the chip has prepared for it.
void warming_start_launch(struct chip *chip, struct chip_launch *launch);
void warming_end_launch(struct chip *chip, const struct chip_launch *launch);
// A block has started in the functional model, or has passed to it.
void warming_adopt_block(struct chip *chip, const struct exec_core *core, const struct exec_block *block);
// What is to watch the functional blocks: the host's watcher, or while a launch warms, one that stands before it.
const struct exec_watcher *warming_watcher(const struct chip *chip);
void warming_free(struct warming *warming);

// Whether L2 should see what has been noted now, to bound the host's memory or to let the stamps start again.
bool warming_is_full(const struct chip *chip);
// Hands over the accesses that L2 has yet to see. The caller frees the list.
touch_list warming_take_accesses(struct chip *chip);

struct warming_task {
    struct chip *chip;
    touch_list accesses;              // without any, L2 sees the chip's copies, which the caller then drops
    const struct chip_launch *launch; // for which policies count
    const struct chip_launch *cause;  // of all the accesses, or NULL
    uint64_t now;
    uint32_t parts;
};
// For the partitions whose numbers leave `part` when divided by task->parts. Parts can run in parallel.
void warming_apply(const struct warming_task *task, uint32_t part);

// Programmatic dependent launch: a launch starts once the blocks of an earlier one have triggered, and its warps sleep
// at griddepcontrol.wait until that has ended.
#pragma once

#include "timing/chip.h"

// Whether each of its blocks has triggered or ended. Only between epochs.
bool chip_has_triggered(const struct chip *chip, const struct chip_launch *launch);
// What the launch depends on has ended. Its timed warps go on at that cycle.
void chip_end_grid_waits(struct chip *chip, struct chip_launch *launch, uint64_t cycle);

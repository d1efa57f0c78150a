// Ends a launch's timing, at its end or before. Before it, warps have executed further than they have issued
// (timing/sm/subcore/run_ahead_buffer.h), and counters lack what is counted only at the end of a wait.
#pragma once

#include "timing/chip.h"

// By program counter. Only between epochs. The caller frees it.
struct exec_tally *chip_issued_tally(const struct chip *chip, const struct chip_launch *launch);
// Adds up only the counters of instructions, which is far cheaper than a tally.
void chip_count_instructions(const struct chip *chip, const struct chip_launch *launch, counters totals);
// Ends the launch's blocks, and keeps its figures as they are now. Its requests have yet to drain.
void chip_stop(struct chip *chip, struct chip_launch *launch, uint64_t now);
// Fast-forwards the rest of the launch. Its timed blocks stop issuing, and each passes to the functional model once its
// requests have returned. Call it after each epoch from then on.
void chip_leave_timing(struct chip *chip, struct chip_launch *launch, uint64_t now);
// Adds up the counters of the launch's timed blocks, and frees its slot.
void chip_collect(struct chip *chip, const struct chip_launch *launch, counters totals);

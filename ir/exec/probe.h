// Proves that a kernel spins for ever. While a probe is on, each lane's state is hashed at every turn of a loop.
// If memory does not change and every lane keeps coming back to one state, or waits for lanes that do, nothing will.
#pragma once

#include "ir/exec/core.h"

void exec_probe_start(struct exec_core *core);
// Whether some lane has already shown that it is getting somewhere.
bool exec_probe_is_refuted(const struct exec_core *core);
// Ends the probe, and returns whether the core's warps are all stuck, provided that no commit changed memory.
bool exec_probe_finish(struct exec_core *core);

// Of one lane's registers, at a branch that the running split takes.
uint64_t probe_hash_registers(const struct exec_warp *warp, const struct exec_op *op, unsigned lane);
void probe_note_turn(struct exec_core *core, const struct exec_op *op, uint32_t lanes);
void exec_probe_free(struct exec_core *core);

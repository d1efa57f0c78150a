// Changes to a peer's mbarriers.
#pragma once

#include "ir/exec/core.h"

// For an instruction on an mbarrier: does it for the lanes that name a peer's, and returns the others.
uint32_t cluster_signal_peers(struct exec_core *core, const struct exec_op *op, uint32_t lanes);
// The address of the mbarrier of an st.async or red.async. It lies in the block that was stored to.
uint32_t cluster_mbarrier_of_store(const struct exec_core *core, const struct exec_op *op, unsigned lane);

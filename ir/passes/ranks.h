// Puts the block's rank into the addresses of its shared variables, as ptxas does (ir/exec/cluster/cluster.h).
#pragma once

#include "ir/kernel.h"

// Comes before ir_lower.
void add_ranks_to_addresses(struct ir_kernel *kernel);

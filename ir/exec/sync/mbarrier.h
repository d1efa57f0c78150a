// What the checkers need of mbarriers. An mbarrier is at a place that an instruction's span gives.
#pragma once

#include "ir/exec/core.h"

struct mbarrier_change {
    int32_t expected, pending, transactions;
};

// Returns false, and changes nothing, if a count would leave its range.
bool exec_mbarrier_change(struct exec_core *core, struct exec_block *block, uint32_t offset,
                          struct mbarrier_change change);

// The parity of the phase under way.
unsigned exec_mbarrier_phase(const char *mbarrier);
// That of the phase whose end tells of the copies, just after a cp.async.mbarrier.arrive.
unsigned exec_phase_of_copies(const struct exec_core *core, const struct exec_op *op, const char *mbarrier);

// mbarriers, which lie in shared memory.
#pragma once

#include "ir/exec/core.h"

enum { MBARRIER_BYTES = 8 };

// What is added to an mbarrier's counts: the arrivals of each phase, those that this phase lacks, and its bytes.
struct mbarrier_change {
    int32_t expected, pending, transactions;
};

// That of one lane of an instruction that arrives, or that counts bytes.
struct mbarrier_change exec_mbarrier_change_by(const struct exec_core *core, const struct exec_op *op, unsigned lane);
// Wakes the warps that sleep at it, if that ends its phase. Returns false, and changes nothing, if a count would leave
// its range.
bool exec_mbarrier_change(struct exec_core *core, struct exec_block *block, uint32_t address,
                          struct mbarrier_change change);
// A warp whose try_wait fails sleeps, in WARP_AT_MBARRIER, and then tests once more. Its driver limits the time.
void exec_end_sleep(struct exec_warp *warp);
// Whether the warp's last test failed, and that phase is still under way.
bool exec_awaits_mbarrier(const struct exec_warp *warp);

// These take the place that an instruction's span gives.
struct mbarrier_change exec_mbarrier_counts(const char *mbarrier);
// The parity of the phase under way.
unsigned exec_mbarrier_phase(const char *mbarrier);
// That of the phase whose end tells of the copies, just after a cp.async.mbarrier.arrive.
unsigned exec_phase_of_copies(const struct exec_core *core, const struct exec_op *op, const char *mbarrier);

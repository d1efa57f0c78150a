// Functional mode puts warps to sleep that keep polling one word, and wakes only a few in each epoch. Otherwise every
// waiter would try a lock each time that one holder takes a step, and the cost would grow as the square of their
// number. Any order of warps is one that hardware could take, so a wrong guess here costs time and changes no result.
#pragma once

#include "ir/exec/core.h"

struct functional_sm;

// An SM's part. Each mask has a bit for a warp's slot.
struct sm_waiters {
    uint64_t busy;    // did more than poll, in the last epoch
    uint64_t polled;  // in the last epoch
    uint64_t polling; // did nothing else in its last turn
    uint64_t queued;  // from its first poll until it works again
    uint64_t asleep;
    struct poll *polls; // by slot; NULL until one polls
};

struct waiters {
    ARRAY(struct waiter) queue; // in the order in which they began to wait, with gaps
    size_t first, round_robin;  // the first that is no gap, and the next to be woken without a cause
    uint64_t batch;             // how many may wake
};

static inline void waiters_note_work(struct sm_waiters *sm, unsigned slot) {
    sm->busy |= UINT64_C(1) << slot;
    sm->polling &= ~(UINT64_C(1) << slot);
}
// After a short turn that stored nothing. `span` is its last access, or NULL. `has_looped` if it went round a waiting
// loop.
void waiters_note_poll(struct sm_waiters *sm, unsigned slot, const struct exec_span *span, bool has_looped);
// For warps that have ended, or whose words may have been freed.
static inline void waiters_dismiss(struct sm_waiters *sm, uint64_t slots) {
    sm->polling &= ~slots;
    sm->asleep &= ~slots;
}
// Between a commit and the next epoch: chooses the sleepers that get a turn.
void waiters_wake(struct waiters *waiters, struct functional_sm *sms, uint32_t count);
void waiters_free(struct waiters *waiters, struct functional_sm *sms, uint32_t count);

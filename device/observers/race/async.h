// Asynchronous operations. A thread issues one, and it is in flight until a wait covers it: for its group, its event,
// or an mbarrier's phase. Until then no thread may touch what it writes, nor write what it reads, whatever barriers lie
// between. From then on it counts as an access made at the wait, of which only those who waited know.
#pragma once

#include "device/observers/observer.h"
#include "device/observers/race/in_flight.h"

struct address_space {
    struct history history;
    struct in_flight flying;
};

struct async_block {
    struct block_order *order;
    struct async_warp *warps; // NULL until one issues
    ARRAY(struct async_arrival) arrivals;
};

static inline bool is_async_control(enum ir_opcode opcode) {
    return opcode == IR_CP_ASYNC_COMMIT || opcode == IR_CP_ASYNC_WAIT || opcode == IR_CP_ASYNC_WAIT_ALL ||
           opcode == IR_ASYNC_EVENT || opcode == IR_ASYNC_WAIT;
}
// For those instructions: ends a group, names an event, or waits.
void async_control(struct async_block *block, const struct observed_step *step);

// The lanes whose accesses in this step are asynchronous.
uint32_t async_lanes(const struct async_block *block, const struct observed_step *step);
void async_issue(struct async_block *block, const struct observed_step *step, struct address_space *space,
                 const struct visit *visit, uint32_t lanes);

// The lanes of the span have asked their mbarriers to tell of all that they have issued.
void async_arrive(struct async_block *block, const struct observed_step *step, const struct exec_span *span);
// These lanes of the span have seen a phase of their mbarriers end. Comes before they acquire from them.
void async_pass(struct async_block *block, const struct exec_span *span, uint32_t lanes);

// An access that belongs to an event and has not been waited for, or NULL.
const struct async_access *async_unawaited(const struct async_block *block);
void async_free(struct async_block *block);

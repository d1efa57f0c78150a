// The race check for the *async proxy*: the path by which bulk copies and wgmma reach memory. It sees what threads have
// written only after a proxy fence.
#pragma once

#include "device/observers/race/state.h"

static inline bool is_proxy_fence(enum ir_opcode opcode) {
    return opcode == IR_SHARED_PROXY_FENCE || opcode == IR_GLOBAL_PROXY_FENCE || opcode == IR_ASYNC_PROXY_FENCE ||
           opcode == IR_PROXY_FENCE;
}
void fence_proxy(struct race_check *check, struct block_races *races, const struct observed_step *step);

void check_copy(struct race_check *check, struct block_races *races, const struct observed_step *step,
                const struct bulk_copy *copy);
// For the step that releases the group's four warps.
void check_product(struct race_check *check, struct block_races *races, const struct observed_step *step);
// For threads' own accesses to the shared memory of `home`.
void check_against_tiles(const struct block_races *races, const struct block_races *home,
                         const struct observed_step *step, const struct exec_span *span);

// Warps and instructions, as policies and observers see them.
#pragma once

#include "timing/sm/sm.h"

extern const struct tw_warp no_warp; // where none is known, and the answer to a call that was wrong

// With only those fields set that all of a launch's warps share.
struct tw_warp describe_launch(const struct exec_launch *launch);
// All but its instruction.
void describe_warp(const struct sm *sm, unsigned slot, struct tw_warp *warp);
struct tw_instruction describe_op(const struct exec_op *op, uint32_t pc);
// The warp's next instruction. Returns NULL if it has none.
const struct tw_instruction *describe_instruction(const struct sm *sm, unsigned slot,
                                                  struct tw_instruction *instruction);
// Describes each of a kernel's instructions once, in its costs, for policies that see them at every step.
void describe_kernel(const struct chip_launch *launch);

static inline enum tw_request_kind request_kind_of(enum exec_access access) {
    return access == EXEC_READ ? TW_LOAD : access == EXEC_WRITE ? TW_STORE : TW_ATOMIC;
}

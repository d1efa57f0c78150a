// griddepcontrol, between a grid and those that start before it has ended.
#include "ir/exec/core.h"
#include "ir/exec/decode.h"

static void wait_for_grids(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    (void)op, (void)lanes;
    if (core->warp->block->launch->awaits_grids) core->warp->state = WARP_AWAITS_GRIDS;
}

// As on an H100, one thread speaks for its block.
static void trigger(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    (void)op, (void)lanes;
    struct exec_block *block = core->warp->block;
    if (block->has_triggered) return;
    block->has_triggered = true;
    __atomic_fetch_add(&((struct exec_launch *)block->launch)->triggered_blocks, 1, __ATOMIC_RELAXED);
}

bool select_grids(struct exec_op *op) {
    enum ir_opcode opcode = op->inst->opcode;
    return select_handler(op, opcode == IR_GRID_WAIT ? wait_for_grids : opcode == IR_GRID_RELEASE ? trigger : NULL);
}

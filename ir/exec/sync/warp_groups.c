// setmaxnreg, and the instructions around a wgmma. Its result is there at once, so those leave nothing to do.
#include "ir/exec/core.h"
#include "ir/exec/decode.h"
#include "ir/formats/warp_group.h"

static void do_nothing(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    (void)core, (void)op, (void)lanes;
}

// Registers stay in their sub-core, so a block has a pool in each. A warp that exits gives none back. The result of an
// increase is whether it must be tried again.
static void set_registers(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    struct exec_warp *warp = core->warp;
    enum { REGISTER_UNIT = 8 };
    int at_entry = (int)round_up(warp->block->launch->kernel->entry_registers, REGISTER_UNIT);
    int wanted = (int)ir_sources(op->inst)->value;
    int more = at_entry ? wanted - at_entry - warp->gained_registers : 0;
    bool increases = op->inst->result_count;
    if (increases ? more < 0 : more > 0) {
        exec_raise(core, FAULT_REGISTER_COUNT, op, __builtin_ctz(lanes));
        return;
    }
    int spare = 0;
    each_bit (slot, warp->block->warps)
        if (core->warps[slot].number % WARPS_IN_GROUP == warp->number % WARPS_IN_GROUP)
            spare -= core->warps[slot].gained_registers;
    if (more <= spare) warp->gained_registers = (int16_t)(warp->gained_registers + more);
    if (increases) exec_set_predicate(core, op->to[0], more <= spare ? 0 : ALL_LANES, lanes);
}

bool select_warp_groups(struct exec_op *op) {
    switch (op->inst->opcode) {
    case IR_SETMAXNREG: return select_handler(op, set_registers);
    case IR_WGMMA_FENCE:
    case IR_WGMMA_COMMIT:
    case IR_WGMMA_WAIT: return select_handler(op, do_nothing);
    default: return false;
    }
}

// Memory that a thread takes from its stack as it runs. Frames grow up from the bottom and are the same size in every
// lane, so this grows down from the top.
#include "ir/exec/vector/lanes.h"
#include "ir/exec/warp.h"

static uint64_t read_number(const struct exec_core *core, const struct exec_op *op, unsigned lane) {
    const u32 *row = exec_row(core, op->from[0]);
    return ir_rows(op->inst->type[0]) > 1 ? READ_LANE(u64, row, lane) : row[lane];
}

// Moves a lane's top, or faults and returns false.
static bool set_top(struct exec_core *core, const struct exec_op *op, unsigned lane, uint64_t top) {
    struct exec_warp *warp = core->warp;
    uint32_t limit = warp->block->launch->stack_limit;
    if (top > limit || top < warp->now.stack + op->function->stack_bytes) {
        exec_raise(core, FAULT_STACK_OVERFLOW, op, lane);
        return false;
    }
    warp->allocated[lane] = limit - top;
    return true;
}

HANDLER(move_top) {
    struct exec_warp *warp = core->warp;
    enum ir_opcode opcode = op->inst->opcode;
    uint32_t limit = warp->block->launch->stack_limit;
    if (!warp->allocated) warp->allocated = NEW_ARRAY(uint32_t, WARP_LANES);
    if (!warp->most_allocated) memset(warp->allocated, 0, ROW_BYTES);
    if (opcode == IR_ALLOCA) warp_reserve_local(warp, limit);
    each_bit (lane, lanes) {
        uint64_t top = limit - warp->allocated[lane];
        if (opcode == IR_ALLOCA)
            top = (top - MIN(read_number(core, op, lane), top + 1)) & -(UINT64_C(1) << op->variant);
        if (opcode == IR_STACKRESTORE) top = read_number(core, op, lane);
        if (!set_top(core, op, lane, top)) return;
        if (opcode != IR_STACKRESTORE) write_lane(exec_row(core, op->to[0]), lane, top, ir_bits(op->inst->type[0]) / 8);
    }
    warp->most_allocated = 0;
    EVERY_LANE (lane) warp->most_allocated = MAX(warp->most_allocated, warp->allocated[lane]);
}

bool select_alloca(struct exec_op *op) {
    enum { LEAST_ALIGNMENT = 16 };
    const struct ir_inst *inst = op->inst;
    if (inst->opcode != IR_ALLOCA && inst->opcode != IR_STACKSAVE && inst->opcode != IR_STACKRESTORE) return false;
    struct ir_operand alignment = inst->source_count > 1 ? ir_sources(inst)[1] : ir_immediate(IR_U32, LEAST_ALIGNMENT);
    if (alignment.kind != IR_IMMEDIATE || (alignment.value && !is_power_of_two(alignment.value))) return false;
    op->variant = __builtin_ctzll(MAX(alignment.value, LEAST_ALIGNMENT));
    return select_handler(op, move_top);
}

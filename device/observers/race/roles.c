#include "device/observers/race/roles.h"

enum { LOOK_AHEAD = 64 }; // instructions

static const struct exec_op *end_of_look(const struct ir_kernel *kernel, const struct exec_op *op) {
    return op + MIN(LOOK_AHEAD, kernel->ops.items + kernel->ops.count - op);
}

// Whether an integer comparison uses what a load has read, which tells a flag from data.
static bool is_tested(const struct ir_kernel *kernel, const struct exec_op *load) {
    const struct exec_op *users[LOOK_AHEAD] = {load};
    size_t count = 1;
    for (const struct exec_op *op = load + 1; op < end_of_look(kernel, load) && op->function == load->function; op++) {
        bool uses = false;
        for (size_t i = 0; i < count; i++)
            for (const struct ir_operand *from = users[i]->inst->operands; from < ir_sources(users[i]->inst); from++)
                for (const struct ir_operand *to = ir_sources(op->inst);
                     to < op->inst->operands + ir_operand_count(op->inst); to++)
                    uses |= from->kind == IR_REGISTER && to->kind == IR_REGISTER && from->index == to->index;
        // A function that only reads the flag, as in a build with -G, leaves the test to its caller.
        if (uses && (op->inst->opcode == IR_SETP || op->inst->opcode == IR_RET)) return true;
        if (uses && !ir_is(op->inst, IR_LOADS)) users[count++] = op;
    }
    return false;
}

// The usual loop around a compare-and-swap starts from a plain read, and does not rely on its value.
static bool starts_swap_loop(const struct ir_kernel *kernel, const struct exec_op *load) {
    for (const struct exec_op *op = load + 1; op < end_of_look(kernel, load) && op->function == load->function; op++)
        if (ir_is(op->inst, IR_STORES) || ir_ops[op->inst->opcode].unit == IR_UNIT_BARRIER)
            return op->inst->opcode == IR_ATOM && ir_has(op->inst, MOD_CAS);
    return false;
}

static enum strength strength_of(const struct ir_kernel *kernel, const struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    switch (inst->opcode) {
    case IR_TENSOR_STORE: return ir_has(inst, MOD_REDUCE) ? ATOMIC : PLAIN;
    case IR_BULK_REDUCE:
    case IR_ATOM:
    case IR_RED: return ATOMIC;
    case IR_MBARRIER_INIT:
    case IR_MBARRIER_INVAL: return PLAIN;
    case IR_ST: return ir_has(inst, MOD_RELAXED, MOD_RELEASE) ? ATOMIC : ir_has(inst, MOD_VOLATILE) ? VOLATILE : PLAIN;
    case IR_LD:
        if (ir_has(inst, MOD_RELAXED, MOD_ACQUIRE) || starts_swap_loop(kernel, op)) return ATOMIC;
        return !ir_has(inst, MOD_VOLATILE) ? PLAIN : is_tested(kernel, op) ? ATOMIC : VOLATILE;
    default: return ir_is(inst, IR_ON_MBARRIER) ? ATOMIC : PLAIN;
    }
}

struct role role_of(const struct exec_launch *launch, const struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    bool is_mbarrier = ir_is(inst, IR_ON_MBARRIER);
    bool is_for_block = ir_has(inst, MOD_CTA) || (ir_has(inst, MOD_CLUSTER) && launch->cluster_blocks == 1);
    struct role role = {true, strength_of(launch->kernel, op), .spans_device = !is_mbarrier && !is_for_block};
    bool is_used = false;
    for (unsigned i = 0; i < inst->result_count; i++) {
        is_used |= inst->operands[i].kind != IR_NONE;
        role.has_holes |= inst->opcode == IR_LD && inst->operands[i].kind == IR_NONE;
    }
    role.acquires = role.strength != PLAIN && ir_is(inst, IR_LOADS) && is_used;
    role.releases = role.strength != PLAIN && ir_is(inst, IR_STORES);
    role.fences = ir_ops[inst->opcode].unit == IR_UNIT_FENCE || ir_has(inst, MOD_RELEASE, MOD_ACQ_REL) ||
                  (is_mbarrier && role.releases && !ir_has(inst, MOD_RELAXED));
    return role;
}

// Turns a short "if", with or without an "else", into guarded instructions, so that the warp does not split.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

enum { LONGEST_ARM = 7 };

static bool is_long(const struct ir_inst *inst) {
    return has_slow_path(inst) || inst->opcode == IR_DIV || inst->opcode == IR_REM ||
           (ir_is(inst, IR_LOADS | IR_STORES) && inst->space == IR_SHARED && !ir_is_integer(inst->type[0]));
}

static struct ir_inst *end_of_arm(struct ir_inst *inst, uint32_t condition) {
    for (unsigned length = 0; length < LONGEST_ARM; length++, inst++)
        if (inst->opcode == IR_LABEL || ir_is(inst, IR_CONTROL) || ir_is(inst, IR_LEAVES) || ir_is_guarded(inst) ||
            writes_register(inst, condition) || is_long(inst))
            break;
    return inst;
}

static bool is_target_of(const struct ir_inst *inst, const struct ir_inst *branch) {
    for (; inst->opcode == IR_LABEL; inst++)
        if (inst->operands[0].index == branch->operands[0].index) return true;
    return false;
}

static void guard_arm(const struct facts *facts, struct ir_inst *inst, const struct ir_inst *end,
                      struct ir_operand guard) {
    for (; inst < end; inst++) {
        inst->overwrites = true; // a stable register is read only within the arm
        for (unsigned i = 0; i < inst->result_count; i++)
            inst->overwrites &= inst->operands[i].kind == IR_NONE || writer_of(facts, &inst->operands[i]);
        inst->guard = guard;
    }
}

static bool predicate(const struct facts *facts, struct ir_inst *branch) {
    struct ir_operand taken = branch->guard, not_taken = taken;
    not_taken.negate ^= true;
    struct ir_inst *then_end = end_of_arm(branch + 1, taken.index);
    if (!is_target_of(then_end, branch)) {
        const struct ir_function *function = facts->function;
        struct ir_inst *label = then_end + 1;
        if (then_end->opcode != IR_BRA || ir_is_guarded(then_end) || then_end == &array_last(&function->code) ||
            !is_target_of(label, branch))
            return false;
        struct ir_inst *else_end = end_of_arm(label + 1, taken.index);
        const struct cfg_block *block =
            &facts->cfg.blocks.items[facts->cfg.block_of_inst[label - function->code.items]];
        if (block->predecessors.count != 1 || !is_target_of(else_end, then_end)) return false;
        guard_arm(facts, label + 1, else_end, taken);
        drop(then_end);
    }
    guard_arm(facts, branch + 1, then_end, not_taken);
    drop(branch);
    return true;
}

bool predicate_short_branches(struct ir_function *function) {
    struct facts facts = facts_gather(function);
    bool changed = false;
    array_each (inst, &function->code)
        if (inst->opcode == IR_BRA && ir_is_guarded(inst)) changed |= predicate(&facts, inst);
    facts_release(&facts);
    return changed;
}

// Removes the branches around short pieces of code, so that the warp does not split. The tests of && and || become one
// branch, and an "if", with or without an "else", becomes guarded instructions.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

#include <string.h>

// In the hardware's instructions. ptxas guards more where that lets a load from global memory start early.
enum { LONGEST_ARM = 7, LONGEST_ARM_WITH_LOAD = 20 };

static bool is_long(const struct ir_inst *inst) {
    return has_slow_path(inst) || inst->opcode == IR_DIV || inst->opcode == IR_REM ||
           (ir_is(inst, IR_LOADS | IR_STORES) && inst->space == IR_SHARED && !ir_is_integer(inst->type[0]));
}

static bool can_guard(const struct ir_inst *inst, uint32_t condition) {
    return inst->opcode != IR_LABEL && !ir_is(inst, IR_CONTROL) && !ir_is(inst, IR_LEAVES) && !ir_is_guarded(inst) &&
           !writes_register(inst, condition) && !is_long(inst);
}

// The first instruction that cannot be guarded, or the arm's start if it is too long.
static struct ir_inst *end_of_arm(struct ir_inst *inst, uint32_t condition) {
    struct ir_inst *start = inst;
    unsigned length = 0, longest = LONGEST_ARM;
    for (; length <= LONGEST_ARM_WITH_LOAD && can_guard(inst, condition); inst++) {
        length += inst->saving != IR_SAVES_ALL;
        if (inst->opcode == IR_LD && ir_may_be_global(inst->space)) longest = LONGEST_ARM_WITH_LOAD;
    }
    return length <= longest ? inst : start;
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

// Whether lanes that would have skipped it may run it all the same.
static bool is_harmless(const struct facts *facts, const struct ir_inst *inst) {
    for (unsigned i = 0; i < inst->result_count; i++)
        if (!writer_of(facts, &inst->operands[i])) return false;
    return ir_unit_only_computes(ir_ops[inst->opcode].unit) && !ir_orders(inst);
}

static bool goes_forward(const struct facts *facts, const struct ir_inst *branch) {
    const struct cfg *cfg = &facts->cfg;
    return cfg->block_of_label[branch->operands[0].index] > cfg->block_of_inst[branch - facts->function->code.items];
}

// Joins a branch with the next one, which has the same target or falls through to it.
static bool join_tests(const struct facts *facts, struct ir_inst *first) {
    struct ir_inst *second = end_of_arm(first + 1, first->guard.index);
    if (second->opcode != IR_BRA || !ir_is_guarded(second) || !goes_forward(facts, second)) return false;
    bool is_either = second->operands[0].index == first->operands[0].index;
    if (!is_either && !is_target_of(second + 1, first)) return false;
    for (struct ir_inst *inst = first + 1; inst < second; inst++)
        if (!is_harmless(facts, inst)) return false;

    // A negation of the later test moves to the branch, so that the comparison can take the logic in.
    struct ir_operand earlier = first->guard, later = second->guard;
    earlier.negate ^= is_either == later.negate;
    enum ir_opcode logic = is_either == later.negate ? IR_AND : IR_OR;
    later.negate = false;
    struct ir_operand both = ir_new_register(facts->function, IR_PRED);
    memmove(first, first + 1, (second - first - 1) * sizeof *first);
    second[-1] = IR_MAKE(facts->function, second, logic, IR_PRED, 1, both, earlier, later);
    second[-1].guard = (struct ir_operand){0};
    second->guard.index = both.index;
    return true;
}

static bool rewrite_branches(struct ir_function *function, bool (*rewrite)(const struct facts *, struct ir_inst *)) {
    struct facts facts = facts_gather(function);
    bool changed = false;
    array_each (inst, &function->code)
        if (inst->opcode == IR_BRA && ir_is_guarded(inst)) changed |= rewrite(&facts, inst);
    facts_release(&facts);
    return changed;
}

bool join_short_circuits(struct ir_function *function) {
    enum { DEEPEST_NESTING = 4 };
    unsigned rounds = 0;
    for (; rounds < DEEPEST_NESTING && rewrite_branches(function, join_tests); rounds++) simplify_branches(function);
    return rounds;
}

bool predicate_short_branches(struct ir_function *function) { return rewrite_branches(function, predicate); }

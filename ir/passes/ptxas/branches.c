// Tidies control flow: jumps to jumps, to an exit or to the next instruction, and code that nothing reaches.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

enum { LONGEST_CHAIN = 8 };

static struct ir_inst *past_labels(struct ir_inst *inst) {
    while (is_dropped(inst) || inst->opcode == IR_LABEL) inst++;
    return inst;
}

static bool is_jump(const struct ir_inst *inst) { return inst->opcode == IR_BRA && !ir_is_guarded(inst); }

// Moves the block's start there, so that no other branch passes its labels again.
static struct ir_inst *destination(const struct ir_function *function, struct cfg *cfg, const struct ir_inst *branch) {
    struct cfg_block *block = &cfg->blocks.items[cfg->block_of_label[branch->operands[0].index]];
    block->first = past_labels(&function->code.items[block->first]) - function->code.items;
    return &function->code.items[block->first];
}

static bool shorten(struct ir_function *function, struct cfg *cfg, struct ir_inst *branch) {
    bool changed = false;
    struct ir_inst *to = destination(function, cfg, branch);
    for (unsigned hops = 0; is_jump(to) && hops < LONGEST_CHAIN; hops++, changed = true) {
        branch->operands[0] = to->operands[0];
        to = destination(function, cfg, branch);
    }
    if ((to->opcode == IR_EXIT || to->opcode == IR_RET) && !ir_is_guarded(to)) {
        *branch = ir_make(function, branch, to->opcode, IR_UNTYPED, 0, to->operands, to->source_count);
        return true;
    }
    if (branch == &array_last(&function->code)) return changed;
    if (to == past_labels(branch + 1)) {
        drop(branch);
        return true;
    }
    struct ir_inst *next = branch + 1;
    if (ir_is_guarded(branch) && is_jump(next) && next != &array_last(&function->code) && to == past_labels(next + 1)) {
        branch->guard.negate ^= true;
        branch->operands[0] = next->operands[0];
        drop(next);
        return true;
    }
    return changed;
}

static bool remove_unreachable(struct ir_function *function) {
    struct cfg cfg = cfg_build(function);
    uint32_t *dominator = cfg_dominators(&cfg, 0, false);
    bool *is_target = NEW_ARRAY(bool, function->label_count);
    size_t count = function->code.count;
    array_each (inst, &function->code) {
        if (dominator[cfg.block_of_inst[inst - function->code.items]] == NO_BLOCK) drop(inst);
        for (unsigned i = 0; is_branch(inst) && i < inst->source_count; i++)
            if (inst->operands[i].kind == IR_TARGET) is_target[inst->operands[i].index] = true;
    }
    array_each (inst, &function->code)
        if (inst->opcode == IR_LABEL && !is_target[inst->operands[0].index]) drop(inst);
    remove_dropped(function);
    free(is_target);
    free(dominator);
    cfg_free(&cfg);
    return function->code.count != count;
}

bool simplify_branches(struct ir_function *function) {
    bool changed = remove_unreachable(function), shortened = false;
    struct cfg cfg = cfg_build(function);
    array_each (inst, &function->code)
        if (inst->opcode == IR_BRA) shortened |= shorten(function, &cfg, inst);
    cfg_free(&cfg);
    remove_dropped(function);
    if (shortened) remove_unreachable(function);
    return changed || shortened;
}

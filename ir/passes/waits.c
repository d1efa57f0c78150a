// Marks the loops that poll, and those of them that may be waiting for another thread: what they poll decides their
// way. The others only read volatile data, count with atomics or make calls, and end by themselves.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/joins.h"

// Whether its result can depend on what another thread has done since the last time round a loop.
static bool polls(const struct ir_inst *inst) {
    if (inst->opcode == IR_CALL || inst->opcode == IR_NANOSLEEP) return true;
    return ir_orders(inst) && !ir_is(inst, IR_COLLECTIVE) && inst->result_count &&
           inst->operands[0].kind == IR_REGISTER;
}

// In a debug build, values pass through memory on their way to a test.
static bool may_decide(const struct ir_function *function, const struct ir_inst *inst, const bool *is_polled) {
    const struct ir_operand *choice = inst->opcode == IR_BRX ? ir_sources(inst) : &inst->guard;
    return function->is_debug || inst->opcode == IR_NANOSLEEP ||
           (choice->kind == IR_REGISTER && is_polled[choice->index]);
}

void mark_waits(struct ir_function *function, const struct cfg *cfg) {
    bool *is_polled = find_dependents(function, polls);
    size_t after_last_poll = 0, after_last_test = 0;
    for (size_t i = 0; i < function->code.count; i++) {
        struct ir_inst *inst = &function->code.items[i];
        if (polls(inst)) after_last_poll = i + 1;
        if (may_decide(function, inst, is_polled)) after_last_test = i + 1;
        if (inst->opcode != IR_BRA) continue;
        size_t target = cfg->blocks.items[cfg->block_of_label[inst->operands[0].index]].first;
        bool is_empty = target + 1 == i; // its poll was hoisted
        inst->may_spin = is_empty || target < after_last_poll;
        inst->may_wait = is_empty || (inst->may_spin && target < after_last_test);
    }
    free(is_polled);
}

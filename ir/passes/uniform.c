// Finds what is the same in all lanes of a warp. Such branches need no convergence barrier on hardware, and such values
// no register. The answers serve timing alone, so they follow values and ignore where those were computed.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

static bool varies_by_itself(const struct ir_inst *inst) {
    if (is_branch(inst)) return false;
    if (inst->opcode == IR_SPECIAL) return ir_special_of(inst)->kind != IR_PLACES_BLOCK;
    return ir_is(inst, IR_ORDERS) || (ir_is(inst, IR_LOADS) && inst->space != IR_CONST && inst->space != IR_PARAM);
}

static bool reads_any(struct ir_inst *inst, const bool *is_marked) {
    for (int i = -1; i < inst->source_count; i++)
        if (read_at(inst, i)->kind == IR_REGISTER && is_marked[read_at(inst, i)->index]) return true;
    return false;
}

static bool varies(struct ir_inst *inst, const bool *is_varying) {
    return reads_any(inst, is_varying) || varies_by_itself(inst);
}

bool *find_dependents(struct ir_function *function, bool (*is_origin)(const struct ir_inst *inst)) {
    enum { MOST_ROUNDS = 8 };
    bool *depends = NEW_ARRAY(bool, function->registers.count), grew = true;
    for (unsigned round = 0; grew && round < MOST_ROUNDS; round++) {
        grew = false;
        array_each (inst, &function->code) {
            if (!reads_any(inst, depends) && (round || !is_origin(inst))) continue;
            for (unsigned i = 0; i < inst->result_count; i++) {
                if (inst->operands[i].kind != IR_REGISTER) continue;
                grew |= !depends[inst->operands[i].index];
                depends[inst->operands[i].index] = true;
            }
        }
    }
    return depends;
}

bool *find_varying(struct ir_function *function) { return find_dependents(function, varies_by_itself); }

bool mark_uniform(struct ir_function *function) {
    bool *is_varying = find_varying(function);
    array_each (inst, &function->code) {
        const struct ir_operand *address = ir_sources(inst);
        inst->may_diverge = is_branch(inst) && varies(inst, is_varying);
        inst->is_uniform = inst->source_count && address->is_address
                               ? address->kind != IR_REGISTER || !is_varying[address->index]
                               : !varies(inst, is_varying);
    }
    free(is_varying);
    return false;
}

// Merges loads of neighbouring words of shared or constant memory into one of 8 bytes, or 16 in shared memory, where
// the alignment can be proved.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

#include <string.h>

enum { MOST_ZEROS = 4, LONGEST_SEARCH = 128, MOST_ROUNDS = 32 };

static unsigned low_zeros(const uint8_t *zeros, const struct ir_operand *operand) {
    if (operand->kind == IR_IMMEDIATE) return __builtin_ctzll(operand->value | 1 << MOST_ZEROS);
    return operand->kind == IR_REGISTER ? zeros[operand->index] : 0;
}

static unsigned result_zeros(const uint8_t *zeros, const struct ir_inst *inst) {
    if (inst->modifiers || !ir_is_integer(inst->type[0])) return 0;
    const struct ir_operand *source = ir_sources(inst);
    unsigned of[3] = {0};
    for (unsigned i = 0; i < MIN(inst->source_count, 3); i++) of[i] = low_zeros(zeros, &source[i]);
    switch (inst->opcode) {
    case IR_MOV: return of[0];
    case IR_CVT: return ir_is_integer(inst->type[1]) ? of[0] : 0;
    case IR_ADD:
    case IR_SUB:
    case IR_OR:
    case IR_SELP: return MIN(of[0], of[1]);
    case IR_AND: return MAX(of[0], of[1]);
    case IR_SHL: return of[0] + (source[1].kind == IR_IMMEDIATE ? MIN((uint32_t)source[1].value, MOST_ZEROS) : 0);
    case IR_MUL_LO:
    case IR_MUL_WIDE: return of[0] + of[1];
    case IR_MAD_LO:
    case IR_MAD_WIDE: return MIN(of[0] + of[1], of[2]);
    default: return 0;
    }
}

// How many low bits of each register are always zero. Starts from the best case, so that loops prove themselves.
static uint8_t *find_low_zeros(const struct ir_function *function) {
    uint8_t *zeros = memset(NEW_ARRAY(uint8_t, function->registers.count), MOST_ZEROS, function->registers.count);
    bool changed = true;
    for (unsigned round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        array_each (inst, &function->code)
            for (unsigned i = 0; i < inst->result_count; i++) {
                const struct ir_operand *result = &inst->operands[i];
                if (result->kind != IR_REGISTER || result_zeros(zeros, inst) >= zeros[result->index]) continue;
                zeros[result->index] = result_zeros(zeros, inst);
                changed = true;
            }
    }
    return changed ? memset(zeros, 0, function->registers.count) : zeros;
}

static bool is_candidate(const struct facts *facts, const struct ir_inst *inst) {
    return inst->opcode == IR_LD && (inst->space == IR_SHARED || inst->space == IR_CONST) && inst->result_count == 1 &&
           ir_bits(inst->type[0]) >= 32 && !ir_orders(inst) && writer_of(facts, inst->operands);
}

// The loads from `first` on that read the aligned `bytes` around it, in the order of their addresses.
static bool gather(const struct facts *facts, struct ir_inst *first, unsigned bytes, struct ir_inst *group[4]) {
    struct ir_operand base = ir_sources(first)[0];
    unsigned size = ir_bits(first->type[0]) / 8, found = 0;
    memset(group, 0, 4 * sizeof(struct ir_inst *));
    for (struct ir_inst *inst = first; inst < first + LONGEST_SEARCH && found < bytes / size; inst++) {
        if (is_dropped(inst)) continue;
        if (ir_orders(inst) || (ir_is(inst, IR_STORES) && (inst->space == IR_SHARED || inst->space == IR_GENERIC)))
            break;
        if (is_candidate(facts, inst) && inst->space == first->space && ir_bits(inst->type[0]) == 8 * size) {
            const struct ir_operand *address = ir_sources(inst);
            uint64_t offset = address->value - base.value / bytes * bytes;
            if (address->kind == base.kind && address->index == base.index && offset < bytes && offset % size == 0 &&
                !group[offset / size]) {
                group[offset / size] = inst;
                found++;
            }
        }
        if (base.kind == IR_REGISTER && writes_register(inst, base.index)) break;
    }
    return found > 1 && found == bytes / size;
}

static bool merge(const struct facts *facts, struct ir_inst *first, unsigned bytes) {
    struct ir_inst *group[4];
    if (!gather(facts, first, bytes, group)) return false;
    unsigned count = bytes * 8 / ir_bits(first->type[0]);
    struct ir_operand operands[5];
    for (unsigned i = 0; i < count; i++) operands[i] = group[i]->operands[0];
    operands[count] = ir_sources(group[0])[0];
    struct ir_inst merged = ir_make(facts->function, first, IR_LD, first->type[0], count, operands, count + 1);
    merged.space = first->space;
    merged.modifiers = IR_MODIFIERS(facts->function->arena, first->space == IR_CONST ? MOD_CONST : MOD_SHARED,
                                    count == 4 ? MOD_V4 : MOD_V2);
    for (unsigned i = 0; i < count; i++) drop(group[i]);
    *first = merged;
    return true;
}

bool merge_loads(struct ir_function *function) {
    struct facts facts = facts_gather(function);
    uint8_t *zeros = find_low_zeros(function);
    bool changed = false;
    array_each (inst, &function->code) {
        if (!is_candidate(&facts, inst)) continue;
        unsigned known = ir_sources(inst)->kind == IR_IMMEDIATE ? MOST_ZEROS : low_zeros(zeros, ir_sources(inst));
        changed |= (known >= 4 && inst->space == IR_SHARED && merge(&facts, inst, 16)) ||
                   (known >= 3 && merge(&facts, inst, 8));
    }
    free(zeros);
    facts_release(&facts);
    return changed;
}

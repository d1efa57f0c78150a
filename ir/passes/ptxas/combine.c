// Joins pairs of instructions that the hardware does in one: three-way additions and logic, the least or greatest
// of a sum and a value, and a comparison with the logic on its predicate.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

// The instruction in the same block whose only result only `read` reads, if its sources are still at hand.
static struct ir_inst *sole_feeder(const struct facts *facts, const struct ir_inst *reader,
                                   const struct ir_operand *read) {
    struct ir_inst *writer = writer_of(facts, read);
    if (!writer || facts->registers[read->index].reads != 1 || writer->result_count != 1 ||
        !share_a_block(facts, writer, reader))
        return NULL;
    for (unsigned i = 0; i < writer->source_count; i++)
        if (!still_holds(facts, &ir_sources(writer)[i], writer, reader)) return NULL;
    return writer;
}

static bool is_word(const struct ir_inst *inst) {
    return ir_is_integer(inst->type[0]) && ir_bits(inst->type[0]) == 32 && !inst->modifiers;
}

static bool is_logic(const struct ir_inst *inst) {
    return inst->opcode == IR_AND || inst->opcode == IR_OR || inst->opcode == IR_XOR;
}

static bool is_extreme(const struct ir_inst *inst) { return inst->opcode == IR_MIN || inst->opcode == IR_MAX; }

static unsigned apply_logic(enum ir_opcode opcode, unsigned a, unsigned b) {
    return opcode == IR_AND ? a & b : opcode == IR_OR ? a | b : opcode == IR_XOR ? a ^ b : ~a & 0xff;
}

static bool combine_words(struct ir_function *function, struct ir_inst *inst, const struct ir_inst *feeder,
                          struct ir_operand other) {
    enum { A = 0xf0, B = 0xcc, C = 0xaa }; // lop3's table for each source alone
    if (!is_word(inst) || !is_word(feeder)) return false;
    struct ir_operand a = ir_sources(feeder)[0], b = ir_sources(feeder)[feeder->source_count - 1];
    if ((a.kind != IR_REGISTER) + (b.kind != IR_REGISTER) + (other.kind != IR_REGISTER) > 1)
        return false; // one constant fits
    if (inst->opcode == IR_ADD && feeder->opcode == IR_ADD)
        *inst = IR_MAKE(function, inst, IR_ADD3, inst->type[0], 1, inst->operands[0], a, b, other);
    else if (is_extreme(inst) && feeder->opcode == IR_ADD)
        *inst = IR_MAKE(function, inst, inst->opcode == IR_MIN ? IR_ADD_MIN : IR_ADD_MAX, inst->type[0], 1,
                        inst->operands[0], a, b, other);
    else if (is_logic(inst) && (is_logic(feeder) || feeder->opcode == IR_NOT))
        *inst = IR_MAKE(function, inst, IR_LOP3, IR_B32, 1, inst->operands[0], a, b, other,
                        ir_immediate(IR_U32, apply_logic(inst->opcode, apply_logic(feeder->opcode, A, B), C)));
    else
        return false;
    return true;
}

static void invert_comparison(struct ir_function *function, struct ir_inst *inst) {
    enum ir_modifier old = ir_nth_modifier(inst, IR_COMPARES, 0), new = MOD_NONE;
    unsigned outcomes = IS_LESS | IS_EQUAL | IS_GREATER | (inst->opcode == IR_FSETP ? IS_UNORDERED : 0);
    while (!(ir_modifier_infos[new].kind & IR_COMPARES) ||
           ir_modifier_infos[new].value != (ir_modifier_infos[old].value ^ outcomes))
        new ++;
    inst->modifiers =
        ir_join_modifiers(function->arena, IR_MODIFIER_LIST(new), ir_list_of(inst->modifiers), IR_MODIFIER_LIST(old));
}

static bool combine_comparison(struct ir_function *function, struct ir_inst *inst, struct ir_inst *feeder,
                               struct ir_operand other, bool is_negated) {
    if (!is_logic(inst) || (feeder->opcode != IR_SETP && feeder->opcode != IR_FSETP) || feeder->source_count != 2)
        return false;
    if (is_negated) invert_comparison(function, feeder);
    enum ir_modifier combiner = inst->opcode == IR_AND ? MOD_AND : inst->opcode == IR_OR ? MOD_OR : MOD_XOR;
    *inst = IR_MAKE(function, inst, feeder->opcode, feeder->type[0], 1, inst->operands[0], ir_sources(feeder)[0],
                    ir_sources(feeder)[1], other);
    inst->modifiers =
        ir_join_modifiers(function->arena, ir_list_of(feeder->modifiers), IR_MODIFIER_LIST(combiner), NULL);
    return true;
}

static bool combine(const struct facts *facts, struct ir_inst *inst, unsigned side) {
    struct ir_inst *feeder = sole_feeder(facts, inst, &ir_sources(inst)[side]);
    struct ir_operand other = ir_sources(inst)[!side];
    if (!feeder || !(combine_words(facts->function, inst, feeder, other) ||
                     combine_comparison(facts->function, inst, feeder, other, ir_sources(inst)[side].negate)))
        return false;
    drop(feeder);
    return true;
}

bool combine_pairs(struct ir_function *function) {
    struct facts facts = facts_gather(function);
    bool changed = false;
    array_each (inst, &function->code)
        if (inst->opcode == IR_ADD || is_logic(inst) || is_extreme(inst))
            changed |= combine(&facts, inst, 1) || combine(&facts, inst, 0);
    facts_release(&facts);
    return changed;
}

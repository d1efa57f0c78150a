// Checks the instructions of Hopper's warp groups: wgmma and setmaxnreg.
#include "ir/formats/warp_group.h"
#include "ir/ptx/parser.h"

#include <string.h>

enum { WIDEST = 256, A_REGISTERS = 4 };

static void require_target(struct parser *parser) {
    const struct ptx_unit *unit = &parser->module->units.items[parser->unit];
    if (unit->target != 90 || !unit->is_for_one_architecture)
        lex_fail(&parser->lexer, "this instruction needs .target sm_90a");
}

// Returns its n.
static unsigned check_shape(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    enum ir_type type = inst->type[IR_MATRIX_A];
    bool has_types = multiplies_types(inst->type) && type != IR_F64 && ir_bits(type) != 4 && !inst->type[IR_MATRIX_C] &&
                     !(type == IR_B1 && ir_is_sparse(inst));
    for (unsigned n = 8; has_types && n <= WIDEST; n += n < 32 || ir_is_float(type) ? 8 : 16) {
        char shape[sizeof parser->shape];
        snprintf(shape, sizeof shape, "m64n%uk%u", n, ir_group_depth(inst));
        if (!strcmp(shape, parser->shape)) return n;
    }
    lex_fail(&parser->lexer, "there is no such combination of shape and types");
}

// Takes the written operands in turn.
struct reader {
    struct parser *parser;
    unsigned next;
};

static const struct ir_operand *take(struct reader *reader, enum ir_type type) {
    struct parser *parser = reader->parser;
    if (reader->next == parser->written.count) lex_fail(&parser->lexer, "too few operands");
    struct ir_operand *operand = &parser->inst.operands[reader->next];
    uint8_t group = operand->group;
    *operand = typed_operand(parser, &parser->written.items[reader->next++], type);
    operand->group = group;
    return operand;
}

static void take_either(struct reader *reader, const char *what, int32_t first, int32_t second) {
    const struct ir_operand *operand = take(reader, IR_S32);
    int32_t value = (int32_t)operand->value;
    if (operand->kind == IR_IMMEDIATE && (value == first || value == second)) return;
    if (first == second) lex_fail(&reader->parser->lexer, "%s must be %d", what, first);
    lex_fail(&reader->parser->lexer, "%s must be %d or %d", what, first, second);
}

// Returns whether C may be added.
static bool check_operands(struct parser *parser, unsigned n) {
    struct ir_inst *inst = &parser->inst;
    enum ir_type type = inst->type[IR_MATRIX_A];
    expect_registers(parser, IR_MATRIX_D, n * ir_bits(inst->type[IR_MATRIX_D]) / 64, inst->type[IR_MATRIX_D]);
    struct reader reader = {parser, inst->result_count};
    bool has_a_in_registers = parser->written.items[reader.next].in_list;
    if (has_a_in_registers) {
        expect_registers(parser, IR_MATRIX_A, A_REGISTERS, type);
        reader.next += A_REGISTERS;
    } else {
        take(&reader, IR_U64);
    }
    take(&reader, IR_U64);
    if (ir_is_sparse(inst)) {
        take(&reader, IR_B32);
        take_either(&reader, "the selector", 0, ir_bits(type) > 8);
    }
    const struct ir_operand *adds_c = take(&reader, IR_PRED);
    for (unsigned i = 0; ir_is_float(type) && i < 2; i++) take_either(&reader, "a scale", -1, 1);
    for (unsigned i = has_a_in_registers; ir_bits(type) == 16 && i < 2; i++)
        take_either(&reader, "a flag for transposing", 0, 1);
    if (reader.next != parser->written.count) lex_fail(&parser->lexer, "too many operands");
    return adds_c->kind != IR_IMMEDIATE || adds_c->value;
}

// PTX names D once, for the addend and the result. Here they are apart, so that the passes see both.
static void add_addend(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    unsigned count = ir_operand_count(inst);
    struct ir_operand *operands = ARENA_NEW(parser->function->arena, struct ir_operand, count + inst->result_count);
    memcpy(operands, inst->operands, count * sizeof *operands);
    for (unsigned i = 0; i < inst->result_count; i++) {
        operands[count + i] = operands[i];
        operands[count + i].group = operands[count - 1].group + 1;
    }
    inst->operands = operands;
    inst->source_count += inst->result_count;
}

void emit_group_product(struct parser *parser) {
    require_target(parser);
    unsigned n = check_shape(parser);
    check_product_modifiers(parser);
    if (check_operands(parser, n)) add_addend(parser);
    emit_for_warp(parser, parser->inst);
}

void emit_group_control(struct parser *parser) {
    require_target(parser);
    const struct ir_inst *inst = &parser->inst;
    if (inst->source_count && ir_sources(inst)->kind != IR_IMMEDIATE) lex_fail(&parser->lexer, "a number is needed");
    if (inst->opcode != IR_SETMAXNREG) {
        array_push(&parser->function->code, *inst);
        return;
    }
    uint64_t count = ir_sources(inst)->value;
    if (inst->result_count || !ir_has(inst, MOD_INC, MOD_DEC))
        lex_fail(&parser->lexer, ".inc or .dec is needed, and one operand");
    if (count < 24 || count > 256 || count % 8)
        lex_fail(&parser->lexer, "the count must be a multiple of 8, from 24 to 256");
    if (ir_has(inst, MOD_DEC))
        array_push(&parser->function->code, *inst);
    else
        emit_polling_loop(parser, IR_SETMAXNREG);
}

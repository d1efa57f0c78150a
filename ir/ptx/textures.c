// Brings texture and surface instructions into the forms that the executor knows.
#include "ir/ptx/parser.h"

static const struct written *written_as(const struct parser *parser, const struct ir_operand *operand) {
    return &parser->written.items[operand - parser->inst.operands];
}

// Lists are padded to a length of 1, 2 or 4. Returns how many of the coordinates count.
static unsigned count_coordinates(struct parser *parser, struct ir_geometry geometry) {
    const struct ir_operand *first = ir_sources(&parser->inst) + 1;
    unsigned count = geometry.is_layered + geometry.axes;
    if (!geometry.axes) lex_fail(&parser->lexer, "a geometry such as .2d is needed");
    if (first->kind == IR_REGISTER && ir_rows(whole_register(parser, first->index).type) > 1)
        lex_fail(&parser->lexer, "twinwarp does not support separate samplers");
    if (ir_group_size(&parser->inst, first->group) < count)
        lex_fail(&parser->lexer, "the geometry needs %u coordinates", count);
    return count;
}

static unsigned count_elements(struct parser *parser, unsigned group) {
    unsigned count = ir_vector_length(&parser->inst);
    if (ir_group_size(&parser->inst, group) != count)
        lex_fail(&parser->lexer, "the instruction needs %u element%s", count, count > 1 ? "s" : "");
    return count;
}

// Leaves the handle, the coordinates that count, and any offsets. A texture has one level, so nothing chooses it.
void emit_texture_fetch(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    struct ir_geometry geometry = ir_geometry_of(inst);
    struct ir_operand *coordinates = ir_sources(inst) + 1;
    unsigned count = count_coordinates(parser, geometry);
    unsigned offsets_group =
        coordinates->group + 1 + (inst->opcode == IR_TEX_LEVEL) + 2 * (inst->opcode == IR_TEX_GRAD);
    unsigned offset_count = ir_group_size(inst, offsets_group);
    const struct ir_operand *offsets = inst->operands + ir_operand_count(inst) - offset_count;
    count_elements(parser, 0);
    if (offset_count && !written_as(parser, offsets)->in_list)
        lex_fail(&parser->lexer, "twinwarp does not support depth comparison");
    if (offset_count && (offset_count < geometry.axes || geometry.is_cube))
        lex_fail(&parser->lexer, "the offsets do not fit the geometry");
    if (geometry.is_layered) *coordinates = typed_operand(parser, written_as(parser, coordinates), IR_U32);
    for (unsigned axis = 0; offset_count && axis < geometry.axes; axis++) coordinates[count++] = offsets[axis];
    inst->source_count = 1 + count;
    if (inst->opcode == IR_TEX_GRAD) // an anisotropic texture would need the gradients
        inst->modifiers =
            ir_join_modifiers(parser->function->arena, IR_MODIFIER_LIST(MOD_GRAD), ir_list_of(inst->modifiers), NULL);
    if (inst->opcode != IR_TLD4) inst->opcode = IR_TEX;
    array_push(&parser->function->code, *inst);
}

void emit_surface_access(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    struct ir_function *function = parser->function;
    bool loads = inst->opcode == IR_SULD;
    unsigned coordinates = count_coordinates(parser, ir_geometry_of(inst));
    unsigned elements = count_elements(parser, loads ? 0 : 2);
    struct ir_operand address = ir_new_register(function, IR_U64), is_wanted = ir_new_register(function, IR_PRED);

    struct ir_operand operands[8] = {address, is_wanted, ir_sources(inst)[0],
                                     ir_is_guarded(inst) ? inst->guard : ir_immediate(IR_PRED, 1)};
    for (unsigned i = 0; i < coordinates; i++) operands[4 + i] = ir_sources(inst)[1 + i];
    struct ir_inst texel = ir_make(function, inst, IR_TEXEL, inst->type[0], 2, operands, 4 + coordinates);
    texel.modifiers = inst->modifiers;
    texel.guard = (struct ir_operand){0};
    array_push(&function->code, texel);

    const struct ir_operand *values = loads ? inst->operands : inst->operands + inst->source_count - elements;
    for (unsigned i = 0; i < elements; i++) {
        if (loads) EMIT(parser, IR_MOV, inst->type[0], 1, values[i], ir_immediate(inst->type[0], 0));
        operands[!loads + i] = values[i];
    }
    address.is_address = true;
    operands[loads ? elements : 0] = address;
    enum ir_opcode opcode = loads ? IR_LD : inst->opcode == IR_SUST ? IR_ST : IR_RED;
    struct ir_inst access =
        ir_make(function, inst, opcode, inst->type[0], loads ? elements : 0, operands, 1 + elements);
    access.modifiers = inst->modifiers;
    access.space = IR_GLOBAL;
    access.guard = is_wanted;
    array_push(&function->code, access);
}

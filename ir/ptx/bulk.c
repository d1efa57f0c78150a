// Bulk copies, and the instructions that edit a tensor map, which become ordinary accesses to its bytes.
#include "ir/formats/tensor_map.h"
#include "ir/ptx/parser.h"

// The positions among a copy's modifiers at which it names its destination and its source.
static bool copies(const struct ir_inst *inst, enum ir_space to, enum ir_space from) {
    return ir_modifier_infos[ir_nth_modifier(inst, IR_NAMES_SPACE, 0)].value == to &&
           ir_modifier_infos[ir_nth_modifier(inst, IR_NAMES_SPACE, 1)].value == from;
}

static void check_spaces(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    const char *needed = NULL;
    switch (inst->opcode) {
    case IR_BULK_LOAD:
        if (copies(inst, IR_SHARED, IR_SHARED) && !ir_has(inst, MOD_MULTICAST)) break;
        __attribute__((fallthrough));
    case IR_TENSOR_LOAD: needed = copies(inst, IR_SHARED, IR_GLOBAL) ? NULL : ".shared::cluster.global"; break;
    case IR_PEER_REDUCE: needed = copies(inst, IR_SHARED, IR_SHARED) ? NULL : ".shared::cluster.shared::cta"; break;
    case IR_BULK_PREFETCH:
    case IR_TENSOR_PREFETCH: break;
    default: needed = copies(inst, IR_GLOBAL, IR_SHARED) ? NULL : ".global.shared::cta";
    }
    if (needed) lex_fail(&parser->lexer, "%s is needed", needed);
}

// Returns how many coordinates and offsets it has.
static unsigned check_coordinates(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    unsigned rank = ir_geometry_of(inst).axes, map = inst->opcode == IR_TENSOR_LOAD;
    if (!rank) lex_fail(&parser->lexer, "a rank from .1d to .5d is needed");
    if (ir_group_size(inst, map + 1) != rank) lex_fail(&parser->lexer, "the instruction needs %u coordinates", rank);
    if (rank < 3 && ir_has(inst, MOD_IM2COL, MOD_IM2COL_NO_OFFS)) lex_fail(&parser->lexer, "im2col needs at least .3d");
    inst->operands[map].value += ir_window(parser->written.items[map].space); // its address is generic
    return rank + (ir_has(inst, MOD_IM2COL) ? rank - 2 : 0);
}

void emit_bulk_copy(struct parser *parser) {
    static const uint8_t fixed_sources[IR_OPCODE_COUNT] = {
        [IR_BULK_LOAD] = 4,     [IR_PEER_REDUCE] = 4, [IR_BULK_STORE] = 3,   [IR_BULK_REDUCE] = 3,
        [IR_BULK_PREFETCH] = 2, [IR_TENSOR_LOAD] = 3, [IR_TENSOR_STORE] = 2, [IR_TENSOR_PREFETCH] = 1};
    struct ir_inst *inst = &parser->inst;
    check_spaces(parser);
    unsigned sources = fixed_sources[inst->opcode] + ir_has(inst, MOD_MULTICAST);
    if (ir_is_tensor_copy(inst)) sources += check_coordinates(parser);
    if (inst->source_count < sources || inst->source_count > sources + ir_has(inst, MOD_L2_CACHE_HINT))
        lex_fail(&parser->lexer, "the operands do not fit the modifiers");
    inst->source_count = sources; // a cache's policy changes no value
    inst->space = IR_GENERIC;     // it touches both
    array_push(&parser->function->code, *inst);
}

static struct ir_operand word(uint32_t value) { return ir_immediate(IR_U32, value); }

static struct ir_operand compute(struct parser *parser, enum ir_opcode opcode, enum ir_type type, struct ir_operand a,
                                 struct ir_operand b) {
    struct ir_operand result = ir_new_register(parser->function, type);
    EMIT(parser, opcode, type, 1, result, a, b);
    return result;
}

static struct ir_operand load(struct parser *parser, enum ir_space space, struct ir_operand address) {
    struct ir_operand value = ir_new_register(parser->function, IR_B32);
    EMIT(parser, IR_LD, IR_B32, 1, value, address);
    array_last(&parser->function->code).space = space;
    return value;
}

static void store(struct parser *parser, enum ir_space space, struct ir_operand address, struct ir_operand value) {
    EMIT(parser, IR_ST, value.type, 0, address, value);
    array_last(&parser->function->code).space = space;
}

// `value` is what the field is to hold.
static void set_field(struct parser *parser, enum ir_map_field field, unsigned axis, struct ir_operand value) {
    struct ir_map_place place = ir_map_places[field];
    unsigned bit = place.bit + axis * place.bits;
    struct ir_operand address = parser->inst.operands[0];
    address.value += bit / 32 * 4;
    value.type = IR_B32;
    if (place.bits < 32) {
        struct ir_operand old = load(parser, parser->inst.space, address);
        EMIT(parser, IR_BFI, IR_B32, 1, old, value, old, word(bit % 32), word(place.bits));
        value = old;
    }
    store(parser, parser->inst.space, address, value);
}

static unsigned constant_below(struct parser *parser, struct ir_operand operand, unsigned limit, const char *what) {
    if (operand.kind != IR_IMMEDIATE || operand.value >= limit)
        lex_fail(&parser->lexer, "%s must be a number below %u", what, limit);
    return operand.value;
}

// Hardware never clears the flag for tf32.
static void set_type(struct parser *parser, struct ir_operand value) {
    unsigned type = constant_below(parser, value, IR_MAP_TYPE_COUNT + 2, "the element type");
    set_field(parser, IR_MAP_TYPE, 0, word(type < IR_MAP_TYPE_COUNT ? type : type - IR_MAP_TYPE_COUNT + IR_MAP_F32));
    if (type >= IR_MAP_TYPE_COUNT) set_field(parser, IR_MAP_TF32, 0, word(true));
}

static void set_for_axis(struct parser *parser, enum ir_map_field field, struct ir_operand value) {
    unsigned axis = constant_below(parser, parser->inst.operands[1], IR_MAX_RANK, "the axis");
    if (field != IR_MAP_STRIDE) return set_field(parser, field, axis, compute(parser, IR_SUB, IR_U32, value, word(1)));
    if (axis == IR_MAX_RANK - 1) return; // one past the last that a map has
    unsigned shift = __builtin_ctz(IR_CHUNK_BYTES);
    set_field(parser, IR_MAP_STRIDE, axis, compute(parser, IR_SHR, IR_U64, value, word(shift)));
    set_field(parser, IR_MAP_STRIDE_HIGH, axis, compute(parser, IR_SHR, IR_U64, value, word(shift + 32)));
}

void emit_map_replacement(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    struct ir_operand value = inst->operands[inst->source_count - 1];
    int field = ir_choice(inst, MOD_GLOBAL_ADDRESS, MOD_RANK, MOD_ELEMTYPE, MOD_INTERLEAVE_LAYOUT, MOD_SWIZZLE_MODE,
                          MOD_FILL_MODE, MOD_GLOBAL_STRIDE, MOD_GLOBAL_DIM, MOD_ELEMENT_STRIDE, MOD_BOX_DIM);
    static const enum ir_map_field fields[] = {
        0,           IR_MAP_RANK,   IR_MAP_TYPE, IR_MAP_INTERLEAVE, IR_MAP_SWIZZLE,
        IR_MAP_FILL, IR_MAP_STRIDE, IR_MAP_SIZE, IR_MAP_STEP,       IR_MAP_BOX};
    bool has_axis = ir_has(inst, MOD_GLOBAL_STRIDE, MOD_GLOBAL_DIM, MOD_ELEMENT_STRIDE, MOD_BOX_DIM);
    if (field < 0 || inst->source_count != 2 + has_axis ||
        (inst->type[0] == IR_B64) != ir_has(inst, MOD_GLOBAL_ADDRESS, MOD_GLOBAL_STRIDE))
        lex_fail(&parser->lexer, "a field is needed, with its own type and operands");
    if (ir_has(inst, MOD_GLOBAL_ADDRESS))
        store(parser, inst->space, inst->operands[0], value);
    else if (has_axis)
        set_for_axis(parser, fields[field], value);
    else if (fields[field] == IR_MAP_TYPE)
        set_type(parser, value);
    else
        set_field(parser, fields[field], 0, value);
    if (fields[field] == IR_MAP_SWIZZLE) set_field(parser, IR_MAP_SWIZZLE_ATOM, 0, word(0));
}

static struct ir_operand word_of_lane(struct parser *parser, struct ir_operand address, struct ir_operand lane) {
    struct ir_operand base = address, sum = ir_new_register(parser->function, address.type);
    base.is_address = false;
    if (base.kind == IR_REGISTER || base.kind == IR_BANK) base.value = 0;
    EMIT(parser, address.type == IR_U64 ? IR_MAD_WIDE : IR_MAD_LO, IR_U32, 1, sum, lane, word(4), base);
    sum.is_address = true;
    sum.value = address.value - base.value;
    return sum;
}

// Each lane copies a word.
void emit_map_copy(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    struct ir_operand lane = ir_new_register(parser->function, IR_U32);
    EMIT(parser, IR_SPECIAL, IR_U32, 1, lane, {.kind = IR_SPECIAL_REGISTER, .type = IR_U32, .index = IR_SR_LANEID});
    EMIT(parser, IR_WARP_SYNC, IR_UNTYPED, 0, word(ALL_LANES));
    struct ir_operand value = load(parser, IR_SHARED, word_of_lane(parser, inst->operands[1], lane));
    store(parser, IR_GLOBAL, word_of_lane(parser, inst->operands[0], lane), value);
    array_push(&parser->function->code, ir_make(parser->function, inst, IR_MAP_RELEASE, IR_UNTYPED, 0, &lane, 0));
    array_last(&parser->function->code).modifiers =
        ir_has(inst, MOD_CTA) ? IR_MODIFIERS(parser->function->arena, MOD_CTA) : NULL;
}

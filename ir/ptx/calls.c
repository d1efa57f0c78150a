// Calls and their .param slots. A slot lives in registers of 4 or 8 bytes, as arguments do on hardware.
#include "ir/ptx/parser.h"

#include <string.h>

// Extracts `bytes` at `offset` of a slot into `result`, extended by the result's type.
static void read_slot(struct parser *parser, const struct local *slot, uint32_t offset, struct ir_operand result) {
    struct ir_operand chunk = whole_register(parser, slot->index);
    uint32_t chunk_bytes = ir_bits(chunk.type) / 8, bytes = ir_bits(result.type) / 8;
    chunk.index += offset / chunk_bytes;
    if (bytes == chunk_bytes) {
        EMIT(parser, IR_MOV, chunk.type, 1, result, chunk);
    } else if (bytes > chunk_bytes) {
        EMIT(parser, IR_PACK, result.type, 1, result, chunk, whole_register(parser, chunk.index + 1));
    } else {
        if (offset % chunk_bytes) {
            struct ir_operand shifted = ir_new_register(parser->function, chunk.type);
            EMIT(parser, IR_SHR, chunk.type, 1, shifted, chunk,
                 ir_immediate(IR_U32, UINT64_C(8) * (offset % chunk_bytes)));
            chunk = shifted;
        }
        enum ir_type type = ir_type_of(ir_is_signed(result.type) ? IR_CLASS_SIGNED : IR_CLASS_UNSIGNED, 8 * bytes);
        EMIT(parser, IR_CVT, type, 1, ir_register_operand(type, result.index), ir_register_operand(type, chunk.index));
        array_last(&parser->function->code).type[1] = type;
    }
}

static void write_slot(struct parser *parser, const struct local *slot, uint32_t offset, struct ir_operand value) {
    struct ir_operand chunk = whole_register(parser, slot->index);
    uint32_t chunk_bytes = ir_bits(chunk.type) / 8, bytes = ir_bits(value.type) / 8;
    chunk.index += offset / chunk_bytes;
    if (bytes > chunk_bytes) {
        EMIT(parser, IR_UNPACK, value.type, 2, chunk, whole_register(parser, chunk.index + 1), value);
    } else if (bytes == chunk_bytes || bytes == slot->bytes) {
        EMIT(parser, IR_MOV, chunk.type, 1, chunk, value);
    } else {
        EMIT(parser, IR_BFI, chunk.type, 1, chunk, value, chunk,
             ir_immediate(IR_U32, UINT64_C(8) * (offset % chunk_bytes)), ir_immediate(IR_U32, UINT64_C(8) * bytes));
    }
}

void access_slot(struct parser *parser, const struct local *slot) {
    const struct ir_inst *inst = &parser->inst;
    bool is_load = inst->opcode == IR_LD;
    unsigned count = is_load ? inst->result_count : inst->source_count - 1;
    uint64_t offset = ir_sources(inst)[0].value, bytes = ir_bits(inst->type[0]) / 8;
    if ((!is_load && inst->opcode != IR_ST) || bytes > 8) lex_fail(&parser->lexer, "unsupported access to a parameter");
    if (offset % MIN(bytes, slot->alignment) || offset > slot->bytes ||
        offset + count * bytes > round_up(slot->bytes, 4))
        lex_fail(&parser->lexer, "the access is misaligned or past the parameter's end");
    uint64_t chunk_bytes = ir_bits(whole_register(parser, slot->index).type) / 8;
    if (offset % MIN(bytes, chunk_bytes))
        lex_fail(&parser->lexer, "a misaligned access to a parameter is not supported");
    for (unsigned i = 0; i < count; i++, offset += bytes) {
        struct ir_operand operand = inst->operands[i + !is_load];
        if (operand.kind == IR_NONE) continue;
        if (is_load)
            read_slot(parser, slot, offset, operand);
        else
            write_slot(parser, slot, offset, operand);
    }
}

uint32_t spill_slot(struct parser *parser, struct local *slot) {
    if (slot->stack_copy != UNPLACED) return slot->stack_copy;
    if (!slot->is_input) lex_fail(&parser->lexer, "only the address of a function's own parameter can be taken");
    slot->stack_copy = place_on_stack(parser, round_up(slot->bytes, 4), MAX(slot->alignment, 4));
    struct ir_inst position = {.ptx_line = parser->inst.ptx_line};
    for (uint32_t i = 0; i < slot->count; i++) {
        struct ir_operand chunk = whole_register(parser, slot->index + i);
        struct ir_operand address = stack_address(parser, slot->stack_copy + i * ir_bits(chunk.type) / 8);
        address.is_address = true;
        struct ir_inst store = IR_MAKE(parser->function, &position, IR_ST, chunk.type, 0, address, chunk);
        store.space = IR_LOCAL;
        store.modifiers = IR_MODIFIERS(parser->function->arena, MOD_LOCAL);
        array_push(&parser->prologue, store);
    }
    return slot->stack_copy;
}

void emit_return(struct parser *parser) {
    struct ir_function *function = parser->function;
    enum ir_opcode opcode = function->is_kernel ? IR_EXIT : IR_RET;
    array_push(&function->code,
               ir_make(function, &parser->inst, opcode, IR_UNTYPED, 0, parser->results.items, parser->results.count));
}

uint32_t reach_function(struct parser *parser, const struct ptx_symbol *symbol) {
    uint32_t number = symbol - parser->module->symbols.items;
    if (parser->placements[number] == UNPLACED) {
        struct ir_kernel *kernel = parser->kernel;
        struct ir_function *function = ARENA_NEW(&kernel->arena, struct ir_function, 1);
        *function = (struct ir_function){
            .name = symbol->variable.name, .arena = &kernel->arena, .is_kernel = symbol->kind == PTX_KERNEL};
        parser->placements[number] = kernel->functions.count;
        array_push(&kernel->functions, function);
        array_push(&parser->reached, number);
    }
    return parser->placements[number];
}

static void read_arguments(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    lex_expect(lexer, "(");
    while (!lex_sees(lexer, ")")) {
        struct written written = read_operand(parser);
        const struct local *slot = written.local == NAME_ABSENT ? NULL : &parser->locals.items[written.local];
        bool is_value = written.operand.kind != IR_TARGET && written.operand.type != IR_PRED && !written.operand.negate;
        if (!is_value || (slot && slot->kind == LOCAL_LIST)) lex_fail(lexer, "this cannot be passed to a function");
        for (uint32_t i = 0; slot && i < slot->count; i++)
            array_push(&parser->operands, whole_register(parser, slot->index + i));
        if (!slot) array_push(&parser->operands, typed_operand(parser, &written, written.number.type));
        if (parser->operands.count > IR_MAX_OPERANDS)
            lex_fail(lexer, "more than %d words of arguments", IR_MAX_OPERANDS);
        if (!lex_accept(lexer, ",")) break;
    }
    lex_expect(lexer, ")");
}

// Functions that NVIDIA's driver or device runtime would supply, by a part of their names.
static const struct {
    const char *stem, *feature;
} device_runtime[] = {
    {"cudaCG", "the functions behind the cooperative groups of CUDA 10 and earlier"},
    {"cudaGraphKernelNode", "updating a graph from a kernel"},
};

static enum ir_opcode built_in(struct lexer *lexer, struct token name) {
    if (token_is(name, "printf")) return IR_PRINTF;
    for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
        if (ir_ops[opcode].unit == IR_UNIT_SERVICE && token_is(name, ir_ops[opcode].words)) return opcode;
    for (size_t i = 0; i < COUNT_OF(device_runtime); i++)
        if (memmem(name.text, name.length, device_runtime[i].stem, strlen(device_runtime[i].stem)))
            lex_fail(lexer, "twinwarp does not support %s", device_runtime[i].feature);
    lex_fail(lexer, "the function '%.*s' is not defined; link the object that has it", TOKEN_ARGS(name));
}

// Adds the callee as the first source, and returns the opcode that calls it.
static enum ir_opcode read_callee(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    uint32_t member;
    if (lexer->token.kind == TOKEN_NAME && find_local(parser, lexer->token, &member)) {
        struct written pointer = read_operand(parser);
        if (pointer.operand.kind != IR_REGISTER) lex_fail(lexer, "a function or a register is needed");
        array_push(&parser->operands, typed_operand(parser, &pointer, IR_U64));
        parser->calls_through_pointers = true;
        return IR_CALL;
    }
    struct token name = lex_name(lexer);
    const struct ptx_symbol *symbol = ptx_lookup(parser->module, parser->unit, name.text, name.length);
    bool is_defined = symbol && symbol->is_defined;
    if (read_device_call(parser, name, is_defined)) return IR_DEVICE_CALL;
    if (!is_defined) return built_in(lexer, name);
    if (symbol->kind != PTX_FUNCTION) lex_fail(lexer, "'%.*s' is not a device function", TOKEN_ARGS(name));
    array_push(&parser->operands, {.kind = IR_FUNCTION, .index = reach_function(parser, symbol)});
    return IR_CALL;
}

void read_call(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    parser->operands.count = 0;
    if (lex_sees(lexer, "(")) {
        read_arguments(parser);
        lex_expect(lexer, ",");
    }
    unsigned result_count = parser->operands.count;
    enum ir_opcode opcode = read_callee(parser);
    while (lex_accept(lexer, ",")) {
        if (lex_sees(lexer, "("))
            read_arguments(parser);
        else
            lex_name(lexer); // the prototype or the list of targets, which the pointer makes redundant
    }
    lex_expect(lexer, ";");
    if (opcode == IR_DEVICE_CALL) return emit_device_call(parser, result_count);
    array_push(&parser->function->code, ir_make(parser->function, &parser->inst, opcode, IR_UNTYPED, result_count,
                                                parser->operands.items, parser->operands.count));
}

// Reads operands, and resolves the names in them.
#include "ir/ptx/parser.h"

#include "base/words.h"

#include <string.h>

struct ir_operand stack_address(struct parser *parser, uint64_t offset) {
    if (parser->function->is_kernel) return ir_immediate(IR_U64, offset);
    if (parser->frame.kind == IR_NONE) {
        parser->frame = ir_new_register(parser->function, IR_U64);
        struct ir_inst position = {.ptx_line = parser->inst.ptx_line};
        array_push(&parser->prologue, IR_MAKE(parser->function, &position, IR_FRAME, IR_U64, 1, parser->frame));
    }
    struct ir_operand address = parser->frame;
    address.value = offset;
    return address;
}

static bool find_launch_word(struct token name, struct ir_operand *operand) {
    static const char *const words[] = {"%ntid.x",   "%ntid.y", "%ntid.z",  "%nctaid.x",          "%nctaid.y",
                                        "%nctaid.z", "%nsmid",  "%nwarpid", "%dynamic_smem_size", "%total_smem_size",
                                        "%gridid"};
    *operand = (struct ir_operand){.kind = IR_BANK, .type = token_is(name, "%gridid") ? IR_U64 : IR_U32};
    for (size_t i = 0; i < COUNT_OF(words); i++, operand->index += 4)
        if (token_is(name, words[i])) return true;
    if (token_is(name, "%current_graph_exec")) {
        *operand = (struct ir_operand){
            .kind = IR_BANK, .type = IR_U64, .index = offsetof(struct ir_launch_words, current_graph)};
        return true;
    }
    operand->index = offsetof(struct ir_launch_words, envreg);
    for (unsigned i = 0; i < 32; i++, operand->index += 4) {
        char envreg[16];
        snprintf(envreg, sizeof envreg, "%%envreg%u", i);
        if (token_is(name, envreg)) return true;
    }
    return false;
}

static bool find_special(struct token name, struct ir_operand *operand) {
    for (unsigned i = 0; i < IR_SPECIAL_COUNT; i++) {
        *operand = (struct ir_operand){.kind = IR_SPECIAL_REGISTER, .type = ir_specials[i].type, .index = i};
        if (token_is(name, ir_specials[i].text)) return true;
    }
    return find_launch_word(name, operand);
}

// Places a variable, or with no bytes notes the dynamic one. Returns its object's index.
static uint32_t add_shared(struct parser *parser, struct token name, uint64_t bytes, uint32_t alignment) {
    struct ir_object object = {.kind = bytes ? IR_OBJECT_SHARED : IR_OBJECT_DYNAMIC, .bytes = bytes};
    if (bytes)
        object.offset = place_in_shared(parser, bytes, alignment);
    else
        parser->dynamic_shared_alignment = MAX(parser->dynamic_shared_alignment, alignment);
    uint16_t number = add_object(parser, name, object);
    if (!number) lex_fail(&parser->lexer, "the kernel has too many shared and local variables");
    return number - 1;
}

static void name_shared(const struct parser *parser, uint32_t index, struct written *written) {
    const struct ir_object *object = &parser->kernel->objects.items[index];
    enum ir_operand_kind kind = object->kind == IR_OBJECT_DYNAMIC ? IR_DYNAMIC_SHARED : IR_IMMEDIATE;
    written->operand = (struct ir_operand){.kind = kind, .type = IR_U64, .index = index + 1, .value = object->offset};
    written->operand.is_in_shared = true;
    written->space = IR_SHARED;
}

static void resolve_local(struct parser *parser, struct local *local, uint32_t member, struct written *written) {
    switch (local->kind) {
    case LOCAL_REGISTER:
    case LOCAL_REGISTER_RANGE: written->operand = whole_register(parser, local->index + member); break;
    case LOCAL_BANK:
        written->operand = ir_immediate(IR_U64, local->index);
        written->space = IR_PARAM;
        break;
    case LOCAL_STACK:
        written->operand = stack_address(parser, local->index);
        if (local->object) written->operand.index = local->object;
        written->space = IR_LOCAL;
        break;
    case LOCAL_SHARED:
        if (local->index == UNPLACED) local->index = add_shared(parser, local->name, local->bytes, local->alignment);
        name_shared(parser, local->index, written);
        break;
    case LOCAL_LABEL: written->operand = ir_target(local->index); break;
    case LOCAL_SLOT:
    case LOCAL_LIST: written->operand = ir_immediate(IR_U64, 0); break;
    }
    bool is_vector = local->kind == LOCAL_REGISTER && local->count > 1;
    if (is_vector || local->kind == LOCAL_SLOT || local->kind == LOCAL_LIST)
        written->local = local - parser->locals.items;
}

static void resolve_symbol(struct parser *parser, struct ptx_symbol *symbol, struct written *written) {
    if (symbol->kind != PTX_SHARED) {
        written->operand = ir_immediate(IR_U64, ptx_address_of(parser->module, &parser->lexer, symbol));
        written->space = IR_GLOBAL;
        return;
    }
    const struct ir_variable *variable = &symbol->variable;
    struct token name = {.text = variable->name, .length = strlen(variable->name)};
    uint32_t *index = &parser->placements[symbol - parser->module->symbols.items];
    if (*index == UNPLACED) *index = add_shared(parser, name, variable->bytes, variable->alignment);
    name_shared(parser, *index, written);
}

// An element of a vector register, such as v.x.
static bool find_element(struct parser *parser, struct token name, struct ir_operand *operand) {
    if (name.length < 3 || name.text[name.length - 2] != '.') return false;
    int element = word_index("x y z w r g b a", (struct word){name.text + name.length - 1, 1}) % 4;
    uint32_t member;
    name.length -= 2;
    const struct local *local = find_local(parser, name, &member);
    if (element < 0 || !local || local->kind != LOCAL_REGISTER || (uint32_t)element >= local->count) return false;
    *operand = whole_register(parser, local->index + element);
    return true;
}

static struct ir_operand scratch_offset(struct parser *parser) {
    enum { SCRATCH_BYTES = 288 };
    struct ir_kernel *kernel = parser->kernel;
    if (!kernel->scratch_bytes) kernel->scratch_offset = place_in_shared(parser, SCRATCH_BYTES, sizeof(uint64_t));
    kernel->scratch_bytes = SCRATCH_BYTES;
    return (struct ir_operand){IR_IMMEDIATE, IR_U64, .is_in_shared = true, .value = kernel->scratch_offset};
}

static void resolve(struct parser *parser, struct token name, struct written *written) {
    if (token_is(name, "_")) return;
    uint32_t member;
    struct local *local = find_local(parser, name, &member);
    struct ptx_symbol *symbol = local ? NULL : ptx_lookup(parser->module, parser->unit, name.text, name.length);
    if (local)
        resolve_local(parser, local, member, written);
    else if (symbol)
        resolve_symbol(parser, symbol, written);
    else if (token_is(name, "%reserved_smem_offset_1"))
        written->operand = scratch_offset(parser);
    else if (!find_element(parser, name, &written->operand) && !find_special(name, &written->operand) &&
             !find_cluster_register(parser, name, &written->operand))
        lex_fail(&parser->lexer, "'%.*s' is not declared, or not supported", TOKEN_ARGS(name));
}

struct written read_operand(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct written written = {.local = NAME_ABSENT};
    bool complement = lex_accept(lexer, "!");
    if (lex_sees_number(lexer)) {
        written.number = lex_number(lexer);
        written.operand = ir_immediate(IR_U64, written.number.bits);
    } else {
        resolve(parser, lex_name(lexer), &written);
        if (lex_sees(lexer, "+") || lex_sees(lexer, "-"))
            written.operand.value += number_as(lexer, lex_number(lexer), IR_U64);
    }
    if (complement && written.operand.kind == IR_REGISTER && written.operand.type != IR_PRED)
        lex_fail(lexer, "'!' needs a predicate");
    written.operand.negate = complement;
    return written;
}

static void add_written(struct parser *parser, struct written written, uint16_t item, bool in_list) {
    const struct local *local = written.local == NAME_ABSENT ? NULL : &parser->locals.items[written.local];
    bool is_vector = local && local->kind == LOCAL_REGISTER;
    written.item = item;
    written.in_list = in_list || is_vector;
    if (is_vector) written.local = NAME_ABSENT;
    for (uint32_t i = 0; i < (is_vector ? local->count : 1); i++, written.operand.index++)
        array_push(&parser->written, written);
    if (parser->written.count > IR_MAX_OPERANDS) lex_fail(&parser->lexer, "more than %d operands", IR_MAX_OPERANDS);
}

static void read_item(struct parser *parser, uint16_t item) {
    struct lexer *lexer = &parser->lexer;
    bool in_list = lex_accept(lexer, "{");
    do add_written(parser, read_operand(parser), item, in_list);
    while (in_list && lex_accept(lexer, ","));
    if (in_list) lex_expect(lexer, "}");
}

void read_operands(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    parser->written.count = 0;
    if (lex_accept(lexer, ";")) return;
    uint16_t item = 0;
    do {
        if (!lex_accept(lexer, "[")) {
            read_item(parser, item++);
            continue;
        }
        struct written address = read_operand(parser);
        address.operand.is_address = true;
        add_written(parser, address, item++, false);
        while (lex_accept(lexer, ",")) read_item(parser, item++); // a texture's coordinates
        lex_expect(lexer, "]");
    } while (lex_accept(lexer, ",") || lex_accept(lexer, "|"));
    lex_expect(lexer, ";");
}

struct ir_operand typed_operand(struct parser *parser, const struct written *written, enum ir_type type) {
    struct ir_operand operand = written->operand;
    if (written->number.type && type) operand.value = number_as(&parser->lexer, written->number, type);
    bool is_special = operand.kind == IR_SPECIAL_REGISTER || operand.kind == IR_BANK;
    if (is_special && (type == IR_PRED || operand.value || ir_rows(type) > ir_rows(operand.type)))
        lex_fail(&parser->lexer, "the special register does not have this type");
    if (operand.kind == IR_SPECIAL_REGISTER) {
        struct ir_operand value = ir_new_register(parser->function, operand.type);
        value.is_address = operand.is_address;
        operand.is_address = false;
        EMIT(parser, IR_SPECIAL, operand.type, 1, ir_register_operand(value.type, value.index), operand);
        array_last(&parser->function->code).guard.kind = IR_NONE;
        operand = value;
    } else if (operand.kind == IR_REGISTER && operand.value && !operand.is_address) {
        if (operand.type == IR_PRED) lex_fail(&parser->lexer, "a predicate has no offset");
        enum ir_type sum_type = ir_rows(operand.type) > 1 ? IR_U64 : IR_U32;
        struct ir_operand sum = ir_new_register(parser->function, sum_type);
        EMIT(parser, IR_ADD, sum_type, 1, sum, ir_register_operand(sum_type, operand.index),
             ir_immediate(sum_type, operand.value));
        operand = sum;
    }
    if (type) operand.type = type;
    return operand;
}

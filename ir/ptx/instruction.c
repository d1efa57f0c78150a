// Reads one instruction: finds its row in the opcode table, and fits its operands to that row's signature.
#include "ir/ptx/parser.h"

#include "base/words.h"

#include <ctype.h>
#include <string.h>

enum { MAX_MNEMONIC = 256, MAX_WORDS = MAX_MNEMONIC / 2 };

// Families that are refused with more than their name.
static const struct {
    const char *words, *feature;
} refused[] = {
    {"cta_group::1 cta_group::2 cp_mask tile::gather4 tile::scatter4 im2col::w im2col::w::128 swizzle_atomicity",
     "Blackwell's forms of bulk copies"},
    {"clusterlaunchcontrol", "Blackwell's cancelling of clusters"},
    {"tcgen05", "Blackwell's tensor cores"},
    {"multimem", "multicast memory"},
};

static void refuse_by_feature(struct lexer *lexer, const char *mnemonic) {
    struct word word;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        for (const char *rest = refused[i].words; next_word(&rest, &word);)
            if (word_index(mnemonic, word) >= 0) lex_fail(lexer, "twinwarp does not support %s", refused[i].feature);
}

// `types` is a set.
static bool row_fits(const struct ir_op_info *row, struct word base, const char *suffixes, uint64_t types) {
    struct word word;
    const char *rest = row->words;
    if (row->flags & IR_INTERNAL || rest[0] != base.text[0]) return false;
    if (types & ~row->types || (!types && row->types)) return false;
    next_word(&rest, &word);
    if (word.length != base.length || memcmp(word.text, base.text, base.length) != 0) return false;
    while (next_word(&rest, &word))
        if (word_index(suffixes, word) < 0) return false;
    return true;
}

// Targets before sm_20 flush denormal singles unasked, also when a newer GPU runs them.
static bool flushes_by_default(struct parser *parser, const struct ir_op_info *row) {
    enum { FERMI = 20 };
    const struct ptx_unit *unit = &parser->module->units.items[parser->unit];
    const enum ir_type *types = parser->inst.type;
    if (!unit->target || unit->target >= FERMI) return false;
    bool has_doubles = types[0] == IR_F64 || types[1] == IR_F64;
    if (has_doubles && unit->maps_doubles) lex_fail(&parser->lexer, "twinwarp does not support .target map_f64_to_f32");
    return (types[0] == IR_F32 || types[1] == IR_F32) && ir_bits(types[0]) < 64 &&
           ir_modifier_index(row->modifiers, MOD_FTZ) >= 0;
}

// Of the words that are no types, those that did not choose the row are its modifiers.
static void read_modifiers(struct parser *parser, const char *mnemonic, const struct word *words, size_t word_count) {
    const struct ir_op_info *row = &ir_ops[parser->inst.opcode];
    enum ir_modifier list[MAX_WORDS + 2];
    size_t count = 0;
    *parser->shape = 0;
    for (const struct word *word = words; word < words + word_count; word++) {
        if (word_index(row->words, *word) >= 0) continue;
        if (parser->inst.opcode == IR_WGMMA && word->text[0] == 'm' && !*parser->shape) {
            snprintf(parser->shape, sizeof parser->shape, "%.*s", (int)word->length, word->text);
            continue;
        }
        if ((list[count++] = ir_modifier_spelt(row->modifiers, word->text, word->length))) continue;
        refuse_by_feature(&parser->lexer, mnemonic);
        lex_fail(&parser->lexer, "the modifier .%.*s is unknown or unsupported here", (int)word->length, word->text);
    }
    list[count] = list[count + 1] = MOD_NONE;
    if (flushes_by_default(parser, row) && ir_modifier_index(list, MOD_FTZ) < 0) list[count] = MOD_FTZ;
    parser->inst.modifiers = ir_make_modifiers(&parser->kernel->arena, list);
}

// Sets the opcode, the types, the modifiers and the state space.
static void read_mnemonic(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ir_inst *inst = &parser->inst;
    struct token name = lex_name(lexer);
    char mnemonic[MAX_MNEMONIC];
    for (size_t length = 0;; name = lex_take(lexer)) { // people also write "mma.sync .aligned"
        if (length + name.length >= sizeof mnemonic) lex_fail(lexer, "unknown instruction");
        *(char *)mempcpy(mnemonic + length, name.text, name.length) = 0;
        length += name.length;
        if (lexer->token.kind != TOKEN_DIRECTIVE) break;
    }

    struct word base, word;
    const char *suffixes = mnemonic;
    next_word(&suffixes, &base);
    bool is_barrier = word_index("barrier", base) == 0;
    if (is_barrier) base.length = strlen("bar");
    struct word others[MAX_WORDS];
    size_t type_count = 0, other_count = 0;
    uint64_t types = 0;
    for (const char *rest = suffixes; next_word(&rest, &word);) {
        enum ir_type type = ir_type_named(word.text, word.length);
        if (!type) {
            others[other_count++] = word;
            continue;
        }
        if (type_count == COUNT_OF(inst->type)) lex_fail(lexer, "too many types");
        inst->type[type_count++] = type;
        types |= IR_TYPE_BIT(type);
    }

    const struct ir_op_info *row = ir_ops;
    while (row < ir_ops + IR_OPCODE_COUNT && !row_fits(row, base, suffixes, types)) row++;
    if (row == ir_ops + IR_OPCODE_COUNT) {
        refuse_by_feature(lexer, mnemonic);
        lex_fail(lexer, "unknown or unsupported instruction");
    }
    inst->opcode = row - ir_ops;
    read_modifiers(parser, mnemonic, others, other_count);
    inst->space = ir_meaning(inst, IR_NAMES_SPACE)->value;
    inst->is_unaligned = is_barrier && !ir_has(inst, MOD_ALIGNED);
}

static enum ir_type type_for(struct parser *parser, char letter, const struct written *written) {
    const enum ir_type *types = parser->inst.type;
    enum ir_type type = IR_UNTYPED;
    switch (letter) {
    case 't': type = types[0]; break;
    case 's': type = types[1]; break;
    case 'r': type = types[2]; break;
    case 'w': type = ir_type_of(ir_types[types[0]].class, 2 * ir_bits(types[0])); break;
    case 'u': return IR_U32;
    case 'q': return IR_U64;
    case 'p': return IR_PRED;
    case 'l': return IR_UNTYPED;
    case 'a': return ir_rows(written->operand.type) == 1 ? IR_U32 : IR_U64;
    default: return written->operand.kind == IR_REGISTER || !types[0] ? written->operand.type : types[0];
    }
    if (!type) lex_fail(&parser->lexer, "the instruction lacks a type");
    return type;
}

static void add_branch_targets(struct parser *parser, const struct local *list, unsigned group) {
    struct lexer *lexer = &parser->lexer;
    struct position resume = lex_position(lexer);
    lex_seek(lexer, list->position);
    lex_expect(lexer, ".branchtargets");
    do {
        struct ir_operand target = read_operand(parser).operand;
        if (target.kind != IR_TARGET) lex_fail(lexer, "a branch target must be a label");
        if (parser->operands.count >= IR_MAX_OPERANDS) lex_fail(lexer, "more than %d targets", IR_MAX_OPERANDS);
        target.group = group;
        array_push(&parser->operands, target);
    } while (lex_accept(lexer, ","));
    lex_seek(lexer, resume);
}

static void add_operand(struct parser *parser, struct written written, char letter, unsigned group) {
    struct lexer *lexer = &parser->lexer;
    struct local *local = written.local == NAME_ABSENT ? NULL : &parser->locals.items[written.local];
    if (local && local->kind == LOCAL_LIST && letter == 'L') {
        add_branch_targets(parser, local, group);
        return;
    }
    if (written.in_list && !isupper(letter)) lex_fail(lexer, "this operand cannot be a list");
    letter = (char)tolower(letter);
    if (written.operand.is_address != (letter == 'a'))
        lex_fail(lexer, letter == 'a' ? "an address in brackets is needed" : "this operand cannot be an address");
    if ((written.operand.kind == IR_TARGET) != (letter == 'l') || (local && local->kind == LOCAL_LIST))
        lex_fail(lexer, letter == 'l' ? "a label is needed" : "this operand cannot be a label");
    if (local && !written.operand.is_address) // a parameter's address is that of a copy on the stack
        written.operand = stack_address(parser, spill_slot(parser, local) + written.operand.value);
    if (letter == 'a' && parser->inst.space == IR_GENERIC) written.operand.value += ir_window(written.space);
    struct ir_operand operand = typed_operand(parser, &written, type_for(parser, letter, &written));
    operand.group = group;
    array_push(&parser->operands, operand);
}

static size_t required_letters(const char *letters) {
    size_t count = 0;
    for (; *letters; letters++) count += isalpha(*letters) && *letters != 'c' && letters[1] != '?';
    return count;
}

// Whether the written item is there for an optional letter, which is followed by `rest`.
static bool fills_option(const struct written *written, size_t items_left, char letter, const char *rest) {
    if (items_left <= required_letters(rest)) return false;
    if (letter != 'p' || !strchr(rest, '=')) return true;
    return written->operand.kind == IR_NONE || written->operand.type == IR_PRED; // the p of "d|p"
}

static void fit_signature(struct parser *parser) {
    const struct written *next = parser->written.items,
                         *end = parser->written.count ? next + parser->written.count : next;
    unsigned group = 0;
    parser->operands.count = 0;
    for (const char *letter = ir_ops[parser->inst.opcode].signature; *letter; letter++) {
        if (*letter == '=') parser->inst.result_count = parser->operands.count;
        if (!isalpha(*letter)) continue;
        if (*letter == 'c') {
            if (parser->carry.kind == IR_NONE) parser->carry = ir_new_register(parser->function, IR_PRED);
            parser->carry.group = group;
            array_push(&parser->operands, parser->carry);
        } else if (next == end) {
            if (letter[1] != '?') lex_fail(&parser->lexer, "too few operands");
        } else if (letter[1] != '?' || fills_option(next, end[-1].item - next->item + 1, *letter, letter + 2)) {
            for (uint16_t item = next->item; next < end && next->item == item; next++)
                add_operand(parser, *next, *letter, group);
        }
        group++;
    }
    if (next != end) lex_fail(&parser->lexer, "too many operands");
    parser->inst.source_count = parser->operands.count - parser->inst.result_count;
    parser->inst.operands =
        arena_copy(&parser->kernel->arena, parser->operands.items, parser->operands.count * sizeof(struct ir_operand));
}

// A mov with a list packs or unpacks, or with .v2 or .v4 moves each element.
static void emit_move(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    if (ir_has_kind(inst, IR_NAMES_VECTOR)) {
        if (inst->result_count != inst->source_count) lex_fail(&parser->lexer, "the vectors differ in length");
        for (unsigned i = 0; i < inst->source_count; i++) { // through copies, since the two sides may overlap
            struct ir_operand copy = ir_new_register(parser->function, inst->type[0]);
            EMIT(parser, IR_MOV, inst->type[0], 1, copy, ir_sources(inst)[i]);
            ir_sources(inst)[i] = copy;
        }
        for (unsigned i = 0; i < inst->result_count; i++)
            EMIT(parser, IR_MOV, inst->type[0], 1, inst->operands[i], ir_sources(inst)[i]);
        return;
    }
    unsigned count = MAX(inst->result_count, inst->source_count);
    if (count > 1) {
        enum ir_type part = ir_type_of(IR_CLASS_BITS, ir_bits(inst->type[0]) / count);
        if ((count != 2 && count != 4) || ir_bits(part) < 8) lex_fail(&parser->lexer, "the list does not fit the type");
        inst->opcode = inst->result_count > 1 ? IR_UNPACK : IR_PACK;
        for (unsigned i = 0; i < count; i++) inst->operands[i + (inst->opcode == IR_PACK)].type = part;
    }
    array_push(&parser->function->code, *inst);
}

// A generic address is an offset from its space's window.
static void emit_address_conversion(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    if (inst->space == IR_GENERIC) lex_fail(&parser->lexer, "a state space is needed");
    uint64_t window = ir_window(inst->space);
    if (window)
        EMIT(parser, IR_ADD, inst->type[0], 1, inst->operands[0], inst->operands[1],
             ir_immediate(inst->type[0], ir_has(inst, MOD_TO) ? -window : window));
    else
        EMIT(parser, IR_MOV, inst->type[0], 1, inst->operands[0], inst->operands[1]);
}

// Constant memory has global addresses here, so the two are told apart by the module's constant variables.
static void emit_space_test(struct parser *parser) {
    struct ir_function *function = parser->function;
    struct ir_inst test = parser->inst;
    struct ir_operand result = test.operands[0], address = test.operands[1], is_const = ir_immediate(IR_PRED, 0);
    array_each (symbol, &parser->module->symbols) {
        if (!symbol->is_defined || !symbol->variable.is_const || ir_has_window(test.space)) continue;
        struct ir_operand offset = ir_new_register(function, IR_U64), earlier = is_const;
        is_const = ir_new_register(function, IR_PRED);
        EMIT(parser, IR_SUB, IR_U64, 1, offset, address, ir_immediate(IR_U64, symbol->variable.address));
        EMIT(parser, IR_SETP, IR_U64, 1, is_const, offset, ir_immediate(IR_U64, symbol->variable.bytes), earlier);
        array_last(&function->code).modifiers = IR_MODIFIERS(function->arena, MOD_LT, MOD_OR);
    }
    if (test.space == IR_CONST) {
        EMIT(parser, IR_MOV, IR_PRED, 1, result, is_const);
        return;
    }
    array_push(&function->code, test);
    is_const.negate = true;
    if (is_const.kind == IR_REGISTER && result.kind == IR_REGISTER)
        EMIT(parser, IR_AND, IR_PRED, 1, result, result, is_const);
}

// A kernel's parameters at known offsets are words of the constant bank.
static bool emit_bank_reads(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    struct ir_operand address = ir_sources(inst)[0];
    uint32_t bytes = ir_bits(inst->type[0]) / 8, end = IR_PARAMETERS_OFFSET + parser->kernel->parameter_bytes;
    if (address.kind != IR_IMMEDIATE || bytes > 8) return false;
    if (address.value > end || address.value + (uint64_t)bytes * inst->result_count > round_up(end, 16))
        lex_fail(&parser->lexer, "this reads past the kernel's parameters");
    for (unsigned i = 0; i < inst->result_count; i++) {
        struct ir_operand word = {.kind = IR_BANK, .type = inst->type[0], .index = address.value + i * bytes};
        EMIT(parser, bytes < 4 ? IR_CVT : IR_MOV, inst->type[0], 1, inst->operands[i], word);
        if (bytes < 4) array_last(&parser->function->code).type[1] = inst->type[0]; // which extends it
    }
    return true;
}

static void emit_memory_access(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    const struct written *address = &parser->written.items[inst->result_count];
    unsigned elements = ir_vector_length(inst);
    if (ir_group_size(inst, inst->result_count ? 0 : 1) != elements)
        lex_fail(&parser->lexer, "the instruction needs %u element%s", elements, elements > 1 ? "s" : "");
    if (ir_has(inst, MOD_L2_CACHE_HINT) && inst->source_count > 1) inst->source_count--; // the policy changes no value
    if (address->local != NAME_ABSENT) {
        struct local *slot = &parser->locals.items[address->local];
        if (inst->space != IR_PARAM) lex_fail(&parser->lexer, "a parameter needs ld.param or st.param");
        access_slot(parser, slot);
        return;
    }
    if (inst->space == IR_PARAM && !parser->function->is_kernel && !ir_has(inst, MOD_PARAM_ENTRY))
        inst->space = IR_LOCAL;
    if (inst->space == IR_PARAM && inst->opcode != IR_LD)
        lex_fail(&parser->lexer, "a kernel's parameters are read-only");
    if (inst->space != IR_PARAM || !emit_bank_reads(parser)) array_push(&parser->function->code, *inst);
}

static void emit_zero(struct parser *parser) {
    struct ir_operand result = parser->inst.operands[0];
    EMIT(parser, IR_MOV, result.type, 1, result, ir_immediate(result.type, 0));
}

static void emit_instruction(struct parser *parser) {
    switch (parser->inst.opcode) {
    case IR_MOV: emit_move(parser); break;
    case IR_CVTA: emit_address_conversion(parser); break;
    case IR_ISSPACEP: emit_space_test(parser); break;
    case IR_RET: emit_return(parser); break;
    case IR_ISTYPEP:
    case IR_RANGE_POLICY:
    case IR_CREATEPOLICY: emit_zero(parser); break;
    case IR_CLUSTER_ARRIVE:
    case IR_MBARRIER_ARRIVE:
    case IR_MBARRIER_DROP: emit_arrival(parser); break;
    case IR_ST_ASYNC:
    case IR_RED_ASYNC: emit_async_store(parser); break;
    case IR_CP_ASYNC: emit_async_copy(parser); break;
    case IR_BULK_LOAD:
    case IR_BULK_STORE:
    case IR_BULK_REDUCE:
    case IR_BULK_PREFETCH:
    case IR_PEER_REDUCE:
    case IR_TENSOR_LOAD:
    case IR_TENSOR_STORE:
    case IR_TENSOR_PREFETCH: emit_bulk_copy(parser); break;
    case IR_MAP_REPLACE: emit_map_replacement(parser); break;
    case IR_MAP_COPY: emit_map_copy(parser); break;
    case IR_MMA:
    case IR_WMMA: emit_matrix_product(parser); break;
    case IR_WGMMA: emit_group_product(parser); break;
    case IR_WGMMA_FENCE:
    case IR_WGMMA_COMMIT:
    case IR_WGMMA_WAIT:
    case IR_SETMAXNREG: emit_group_control(parser); break;
    case IR_WMMA_LOAD:
    case IR_WMMA_STORE: emit_fragment_transfer(parser); break;
    case IR_LDMATRIX:
    case IR_STMATRIX:
    case IR_MOVMATRIX: emit_matrix_move(parser); break;
    case IR_TEX:
    case IR_TEX_LEVEL:
    case IR_TEX_GRAD:
    case IR_TLD4: emit_texture_fetch(parser); break;
    case IR_SULD:
    case IR_SUST:
    case IR_SURED: emit_surface_access(parser); break;
    case IR_LD:
    case IR_ST:
    case IR_ATOM:
    case IR_RED: emit_memory_access(parser); break;
    default: array_push(&parser->function->code, parser->inst);
    }
}

// ld and cvt may write a register that is wider than their type. Here that is a second instruction, which extends.
static void emit_with_wide_results(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    struct ir_operand wide[8] = {0};
    bool may_widen = (inst->opcode == IR_LD || inst->opcode == IR_CVT) && ir_rows(inst->type[0]) == 1;
    for (unsigned i = 0; may_widen && i < MIN(inst->result_count, COUNT_OF(wide)); i++) {
        struct ir_operand *result = &inst->operands[i];
        if (result->kind != IR_REGISTER || ir_rows(whole_register(parser, result->index).type) != 2) continue;
        wide[i] = ir_register_operand(ir_is_signed(result->type) ? IR_S64 : IR_U64, result->index);
        result->index = ir_new_register(parser->function, IR_B32).index;
    }
    emit_instruction(parser);
    for (unsigned i = 0; i < COUNT_OF(wide); i++) {
        if (wide[i].kind == IR_NONE) continue;
        enum ir_type narrow = wide[i].type == IR_S64 ? IR_S32 : IR_U32;
        EMIT(parser, IR_CVT, wide[i].type, 1, wide[i], ir_register_operand(narrow, inst->operands[i].index));
        array_last(&parser->function->code).type[1] = narrow;
    }
}

void read_instruction(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ir_inst *inst = &parser->inst;
    *inst = (struct ir_inst){.join = IR_NO_JOIN, .ptx_line = lexer->token.line, .source = inst->source};
    if (lex_accept(lexer, "@")) {
        inst->guard = read_operand(parser).operand;
        if (inst->guard.kind != IR_REGISTER || inst->guard.type != IR_PRED || inst->guard.value)
            lex_fail(lexer, "a guard must be a predicate");
    }
    read_mnemonic(parser);
    if (inst->opcode == IR_CALL) {
        read_call(parser);
        return;
    }
    if (inst->opcode == IR_LDU) inst->opcode = IR_LD;
    if (inst->opcode == IR_FMAD) inst->opcode = IR_FMA;
    if (ir_is(inst, IR_HAS_SELECTORS))
        read_video_operands(parser);
    else
        read_operands(parser);
    fit_signature(parser);
    emit_with_wide_results(parser);
}

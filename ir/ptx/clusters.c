// The instructions and special registers of clusters that are not simply rows of their tables.
#include "ir/ptx/parser.h"

// ptxas puts a fence before an arrival that releases to the cluster, as one at its barrier does unless it is relaxed.
void emit_arrival(struct parser *parser) {
    struct ir_function *function = parser->function;
    const struct ir_inst *inst = &parser->inst;
    if ((inst->opcode == IR_CLUSTER_ARRIVE || ir_has(inst, MOD_CLUSTER)) && !ir_has(inst, MOD_RELAXED)) {
        array_push(&function->code, ir_make(function, inst, IR_CLUSTER_RELEASE, IR_UNTYPED, 0, &inst->guard, 0));
        array_last(&function->code).modifiers = IR_MODIFIERS(function->arena, MOD_CLUSTER);
    }
    array_push(&function->code, *inst);
}

// st.async and red.async become a plain access, and a signal that follows it to the same block.
void emit_async_store(struct parser *parser) {
    enum { MOST_BYTES = 16 };
    struct ir_inst access = parser->inst;
    unsigned elements = ir_vector_length(&access), bytes = elements * ir_bits(access.type[0]) / 8;
    if (ir_group_size(&access, 1) != elements || bytes > MOST_BYTES)
        lex_fail(&parser->lexer, "the instruction needs %u element%s, of %d bytes at most in all", elements,
                 elements > 1 ? "s" : "", MOST_BYTES);
    access.opcode = access.opcode == IR_ST_ASYNC ? IR_ST : IR_RED;
    struct ir_operand to = access.operands[0], mbarrier = access.operands[--access.source_count];
    array_push(&parser->function->code, access);
    EMIT(parser, IR_ASYNC_STORED, IR_UNTYPED, 0, to, mbarrier, ir_immediate(IR_U32, bytes));
    array_last(&parser->function->code).space = access.space;
}

static struct ir_operand launch_word(size_t offset) {
    return (struct ir_operand){.kind = IR_BANK, .type = IR_U32, .index = offset};
}

bool find_cluster_register(struct parser *parser, struct token name, struct ir_operand *operand) {
    static const char *const words[] = {"%cluster_nctaid.x", "%cluster_nctaid.y", "%cluster_nctaid.z", "%nclusterid.x",
                                        "%nclusterid.y",     "%nclusterid.z",     "%cluster_nctarank"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *operand = launch_word(offsetof(struct ir_launch_words, cluster_nctaid) + 4 * i);
        if (token_is(name, words[i])) return true;
    }
    if (!token_is(name, "%is_explicit_cluster")) return false;
    struct ir_function *function = parser->function;
    struct ir_inst position = {.ptx_line = parser->inst.ptx_line, .source = parser->inst.source};
    *operand = ir_new_register(function, IR_PRED);
    struct ir_inst test =
        IR_MAKE(function, &position, IR_SETP, IR_U32, 1, *operand,
                launch_word(offsetof(struct ir_launch_words, is_explicit_cluster)), ir_immediate(IR_U32, 0));
    test.modifiers = IR_MODIFIERS(function->arena, MOD_NE);
    array_push(&function->code, test);
    return true;
}

// Asynchronous copies, alloca, and what clusters come to when each block is one.
#include "ir/ptx/parser.h"

#include "base/words.h"

void emit_async_copy(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    if (inst->space != IR_SHARED || !ir_has(inst, MOD_GLOBAL)) lex_fail(&parser->lexer, ".shared.global is needed");
    if (ir_has(inst, MOD_L2_CACHE_HINT) && inst->source_count > 3) inst->source_count--; // the policy changes no value
    inst->space = IR_GENERIC;                                                            // it touches both
    array_push(&parser->function->code, *inst);
}

void emit_polling_loop(struct parser *parser, enum ir_opcode poll) {
    struct ir_function *function = parser->function;
    struct ir_inst always = parser->inst, while_waiting = parser->inst;
    struct ir_operand again = ir_target(function->label_count++), is_waiting = ir_new_register(function, IR_PRED);
    always.guard = (struct ir_operand){0};
    while_waiting.guard = is_waiting;
    array_push(&function->code, IR_MAKE(function, &always, IR_MOV, IR_PRED, 1, is_waiting, ir_immediate(IR_PRED, 0)));
    array_push(&function->code, IR_MAKE(function, &always, IR_LABEL, IR_UNTYPED, 0, again));
    if (parser->inst.source_count)
        EMIT(parser, poll, parser->inst.type[0], 1, is_waiting, *ir_sources(&parser->inst));
    else
        EMIT(parser, poll, IR_UNTYPED, 1, is_waiting);
    array_push(&function->code, IR_MAKE(function, &while_waiting, IR_BRA, IR_UNTYPED, 0, again));
}

static bool is_one_of(const char *words, const char *text, size_t length) {
    return word_index(words, (struct word){text, length}) >= 0;
}

bool find_cluster_register(struct token name, struct ir_operand *operand) {
    int axis = name.length > 2 && name.text[name.length - 2] == '.'
                   ? word_index("x y z", (struct word){name.text + name.length - 1, 1})
                   : -1;
    size_t stem = axis < 0 ? 0 : name.length - 2;
    static const enum ir_special block_index[] = {IR_SR_CTAID_X, IR_SR_CTAID_Y, IR_SR_CTAID_Z};
    if (axis >= 0 && is_one_of("%clusterid", name.text, stem)) {
        *operand = (struct ir_operand){.kind = IR_SPECIAL_REGISTER, .type = IR_U32, .index = block_index[axis]};
    } else if (is_one_of("%nclusterid", name.text, stem)) {
        *operand = (struct ir_operand){
            .kind = IR_BANK, .type = IR_U32, .index = offsetof(struct ir_launch_words, nctaid) + 4 * axis};
    } else if (is_one_of("%cluster_nctaid", name.text, stem) || token_is(name, "%cluster_nctarank")) {
        *operand = ir_immediate(IR_U32, 1);
    } else if (is_one_of("%cluster_ctaid", name.text, stem) ||
               is_one_of("%cluster_ctarank %is_explicit_cluster %current_graph_exec", name.text, name.length)) {
        *operand = ir_immediate(IR_U64, 0);
    } else {
        return false;
    }
    return true;
}

void release_allocas(struct parser *parser) {
    struct ir_function *function = parser->function;
    bool allocates = false;
    array_each (inst, &function->code) allocates |= inst->opcode == IR_ALLOCA;
    parser->kernel->uses_alloca |= allocates;
    if (!allocates || function->is_kernel) return;
    struct ir_operand top = ir_new_register(function, IR_U32);
    struct ir_inst position = {.ptx_line = function->code.items->ptx_line};
    array_push(&parser->prologue, IR_MAKE(function, &position, IR_STACKSAVE, IR_U32, 1, top));
    __typeof__(function->code) written = function->code;
    function->code = (__typeof__(written)){0};
    array_each (inst, &written) {
        if (inst->opcode == IR_RET)
            array_push(&function->code, IR_MAKE(function, inst, IR_STACKRESTORE, IR_U32, 0, top));
        array_push(&function->code, *inst);
    }
    array_free(&written);
}

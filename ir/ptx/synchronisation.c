// Asynchronous copies, and alloca.
#include "ir/ptx/parser.h"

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
    EMIT(parser, poll, parser->inst.type[0], 1, is_waiting, *ir_sources(&parser->inst));
    array_push(&function->code, IR_MAKE(function, &while_waiting, IR_BRA, IR_UNTYPED, 0, again));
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

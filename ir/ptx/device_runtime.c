// Calls of CUDA's device runtime. What one writes is stored by ordinary instructions, so that it may go to any space,
// and checkers see it.
#include "ir/ptx/parser.h"

#include <string.h>

static const struct form {
    const char *name;
    unsigned arguments;
    enum ir_type output_type;
    unsigned outputs;
} forms[] = {
#define CALL(id, name, arguments, type, outputs, flags) {name, arguments, IR_##type, outputs},
#include "ir/device_calls.def"
#undef CALL
};

static bool take_start(struct token *name, const char *start) {
    size_t length = strlen(start);
    if (name->length < length || memcmp(name->text, start, length) != 0) return false;
    name->text += length;
    name->length -= length;
    return true;
}

bool read_device_call(struct parser *parser, struct token name, bool is_defined) {
    // NVIDIA's own definitions, where they are linked in, call the driver in ways that are not public.
    bool is_second = take_start(&name, "__cudaCDP2");
    if (!is_second && (is_defined || !take_start(&name, "cuda"))) return false;
    for (unsigned call = 0; call < COUNT_OF(forms); call++) {
        struct token rest = name;
        if (!take_start(&rest, forms[call].name) || (rest.length && !token_is(rest, "_ptsz"))) continue;
        array_push(&parser->operands, ir_immediate(IR_U32, call));
        array_push(&parser->operands, ir_immediate(IR_U32, (is_second ? 0 : IR_OF_FIRST_RUNTIME) |
                                                               (rest.length ? IR_WITH_THREADS_STREAM : 0)));
        parser->kernel->device_calls |= UINT64_C(1) << call;
        return true;
    }
    return false;
}

// Where the instructions that follow are to run: in the lanes whose call has had this outcome.
static struct ir_inst upon(struct parser *parser, struct ir_operand outcome, enum ir_call_outcome wanted) {
    struct ir_function *function = parser->function;
    struct ir_inst position = parser->inst;
    struct ir_operand holds = ir_new_register(function, IR_PRED);
    position.guard = (struct ir_operand){0};
    array_push(&function->code,
               IR_MAKE(function, &position, IR_SETP, IR_U32, 1, holds, outcome, ir_immediate(IR_U32, wanted)));
    array_last(&function->code).modifiers = IR_MODIFIERS(function->arena, MOD_EQ);
    position.guard = holds;
    return position;
}

static void store_outputs(struct parser *parser, struct ir_operand outcome, struct ir_operand address,
                          const struct ir_operand *outputs, unsigned count) {
    struct ir_inst position = upon(parser, outcome, IR_STORES_OUTPUTS);
    address.is_address = true;
    for (unsigned i = 0; i < count; address.value += ir_bits(outputs[i++].type) / 8)
        array_push(&parser->function->code,
                   IR_MAKE(parser->function, &position, IR_ST, outputs[i].type, 0, address, outputs[i]));
}

void emit_device_call(struct parser *parser, unsigned result_count) {
    struct ir_function *function = parser->function;
    const struct ir_operand *sources = parser->operands.items + result_count;
    const struct form *form = &forms[sources->value];
    unsigned source_count = parser->operands.count - result_count;
    if (result_count > 1 || source_count != 2 + form->arguments)
        lex_fail(&parser->lexer, "cuda%s is declared with other parameters than it has", form->name);

    struct ir_operand operands[2 + IR_MOST_CALL_OUTPUTS + 2 + IR_MOST_CALL_ARGUMENTS] = {{.type = IR_U32}};
    if (result_count) operands[0] = parser->operands.items[0];
    struct ir_operand outcome = operands[1] = ir_new_register(function, IR_U32);
    for (unsigned i = 0; i < form->outputs; i++) operands[2 + i] = ir_new_register(function, form->output_type);
    memcpy(operands + 2 + form->outputs, sources, source_count * sizeof *sources);

    struct ir_inst always = parser->inst;
    always.guard = (struct ir_operand){0};
    bool may_repeat = ir_call_flags(sources->value) & IR_MAY_REPEAT;
    struct ir_operand again = ir_target(function->label_count);
    function->label_count += may_repeat;
    if (ir_is_guarded(&parser->inst))
        array_push(&function->code,
                   IR_MAKE(function, &always, IR_MOV, IR_U32, 1, outcome, ir_immediate(IR_U32, IR_RETURNS)));
    if (may_repeat) array_push(&function->code, IR_MAKE(function, &always, IR_LABEL, IR_UNTYPED, 0, again));
    array_push(&function->code, ir_make(function, &parser->inst, IR_DEVICE_CALL, IR_UNTYPED, 2 + form->outputs,
                                        operands, 2 + form->outputs + source_count));
    if (form->outputs) store_outputs(parser, outcome, sources[2], operands + 2, form->outputs);
    if (!may_repeat) return;
    struct ir_inst while_waiting = upon(parser, outcome, IR_REPEATS);
    array_push(&function->code, IR_MAKE(function, &while_waiting, IR_BRA, IR_UNTYPED, 0, again));
}

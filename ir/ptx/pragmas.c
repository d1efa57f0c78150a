// The pragmas of a function. Others than these only advise ptxas, and change no result.
#include "ir/ptx/parser.h"

#include <string.h>

// The OpenCL built-ins name an internal instruction and its operand, as in "twinwarp async_wait %rd1". Being a pragma,
// that leaves their PTX valid.
static void read_own_pragma(struct parser *parser) {
    struct lexer *lexer = &parser->lexer, outside = *lexer;
    lexer->end = outside.token.text + outside.token.length - 1;
    lex_seek(lexer, (struct position){outside.token.text + 1, outside.token.line});
    lex_take(lexer);
    static const enum ir_opcode opcodes[] = {IR_ASYNC_EVENT, IR_ASYNC_WAIT};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
        enum ir_opcode opcode = opcodes[i];
        if (!lex_accept(lexer, ir_ops[opcode].words)) continue;
        parser->inst = (struct ir_inst){.ptx_line = outside.token.line, .source = parser->inst.source};
        struct written event = read_operand(parser);
        struct ir_operand operand = typed_operand(parser, &event, IR_U64);
        if (operand.kind != IR_REGISTER && operand.kind != IR_IMMEDIATE) lex_fail(lexer, "an event is needed");
        EMIT(parser, opcode, IR_UNTYPED, 0, operand);
        array_last(&parser->function->code).saving = IR_SAVES_ALL;
    }
    *lexer = outside;
}

void read_pragma(struct parser *parser, bool is_in_body) {
    static const char own[] = "\"twinwarp async_";
    struct lexer *lexer = &parser->lexer;
    if (is_in_body && lexer->token.length > strlen(own) && !memcmp(lexer->token.text, own, strlen(own)))
        read_own_pragma(parser);
    if (lex_sees(lexer, NO_UNROLL) && !is_in_body) parser->keeps_loops_rolled = true;
    if (lex_sees(lexer, NO_UNROLL) && parser->function->code.count)
        array_last(&parser->function->code).stays_rolled = true;
    lex_skip_statement(lexer);
}

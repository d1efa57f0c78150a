// PTX's tokens, and what is read the same way everywhere: numbers and declarations.
// An error jumps to the lexer's `on_error`, so whatever a parser allocates must be reachable from there.
#pragma once

#include "ir/module.h"

#include <setjmp.h>

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,      // with any dotted suffixes: ld.global.f32, %tid.x
    TOKEN_DIRECTIVE, // a dot and one word
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
};

struct token {
    enum token_kind kind;
    uint32_t length, line;
    const char *text;
};
#define TOKEN_ARGS(token) (int)MIN((token).length, 200), (token).text // for "%.*s"

struct lexer {
    const char *at, *end;
    uint32_t line;
    struct token token;     // the next one, not yet taken
    struct token statement; // the first of the statement being read, which errors quote
    struct reason *why;
    jmp_buf *on_error;
};

// A place to come back to.
struct position {
    const char *at;
    uint32_t line;
};
static inline struct position lex_position(const struct lexer *lexer) {
    return (struct position){lexer->token.text, lexer->token.line};
}
void lex_seek(struct lexer *lexer, struct position position);

_Noreturn void lex_fail(struct lexer *lexer, const char *format, ...) PRINTF_LIKE(2);
bool token_is(struct token token, const char *text);
struct token lex_take(struct lexer *lexer);
static inline bool lex_sees(const struct lexer *lexer, const char *text) { return token_is(lexer->token, text); }
bool lex_accept(struct lexer *lexer, const char *text);
void lex_expect(struct lexer *lexer, const char *text);
struct token lex_name(struct lexer *lexer);
// With an opening brace next: skips past its partner without making tokens, which is how large modules open quickly.
void lex_skip_braces(struct lexer *lexer);
void lex_skip_statement(struct lexer *lexer);
// For directives that end with their line.
void lex_skip_line(struct lexer *lexer, uint32_t line);

struct number {
    enum ir_type type; // IR_S64, IR_U64, IR_F32 or IR_F64
    uint64_t bits;
};
bool lex_sees_number(const struct lexer *lexer);
// A constant expression, with C's operators.
struct number lex_number(struct lexer *lexer);
// A single literal or a parenthesised expression.
uint64_t lex_count(struct lexer *lexer, uint64_t most);
// The bits of a number that is used as a value of the type.
uint64_t number_as(struct lexer *lexer, struct number number, enum ir_type type);

// What stands between a variable's state space and its name.
struct declaration {
    enum ir_type type;
    uint32_t vector, alignment, pointee_alignment;
    bool is_managed, points_to_shared;
};
struct declaration lex_declaration(struct lexer *lexer);
// The array dimensions after a name: the variable's size in bytes, or 0 if the first is left open.
uint64_t lex_dimensions(struct lexer *lexer, const struct declaration *declaration);

#include "ir/ptx/lexer.h"

#include <stdarg.h>
#include <string.h>

enum { QUOTE_LENGTH = 160 };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_name_part(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

void lex_fail(struct lexer *lexer, const char *format, ...) {
    char problem[512], quote[QUOTE_LENGTH + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);

    struct token first = lexer->statement.text ? lexer->statement : lexer->token;
    size_t length = 0;
    for (const char *at = first.text; at && at < lexer->end && *at != ';' && length < QUOTE_LENGTH; at++) {
        if (*at == '\n' && at >= lexer->token.text) break;
        if (!is_space(*at))
            quote[length++] = (char)(*at >= ' ' && *at <= '~' ? *at : '?');
        else if (length && quote[length - 1] != ' ')
            quote[length++] = ' ';
    }
    quote[length] = 0;
    because(lexer->why, "PTX line %u: %s%s%s", first.line, problem, length ? ": " : "", quote);
    longjmp(*lexer->on_error, 1);
}

static char peek(const struct lexer *lexer, size_t ahead) {
    return (char)((size_t)(lexer->end - lexer->at) > ahead ? lexer->at[ahead] : 0);
}

static bool skip_comment(struct lexer *lexer) {
    if (peek(lexer, 0) != '/') return false;
    if (peek(lexer, 1) == '/') {
        const char *newline = memchr(lexer->at, '\n', lexer->end - lexer->at);
        lexer->at = newline ? newline : lexer->end;
        return true;
    }
    if (peek(lexer, 1) != '*') return false;
    for (lexer->at += 2; peek(lexer, 0) != '*' || peek(lexer, 1) != '/'; lexer->line += *lexer->at++ == '\n')
        if (lexer->at == lexer->end) lex_fail(lexer, "a comment is not closed");
    lexer->at += 2;
    return true;
}

static void skip_string(struct lexer *lexer) {
    for (lexer->at++; peek(lexer, 0) != '"'; lexer->at += *lexer->at == '\\' && peek(lexer, 1) ? 2 : 1)
        if (lexer->at == lexer->end || *lexer->at == '\n') lex_fail(lexer, "a string is not closed");
    lexer->at++;
}

static void skip_name(struct lexer *lexer, bool with_dots) {
    for (lexer->at++;; lexer->at++) {
        char c = peek(lexer, 0);
        if (c == ':' && peek(lexer, 1) == ':')
            lexer->at++;
        else if (!is_name_part(c) && !(with_dots && c == '.'))
            return;
    }
}

static void skip_number(struct lexer *lexer) {
    const char *start = lexer->at;
    skip_name(lexer, true);
    bool is_hex = lexer->at - start > 1 && strchr("xXfFdD", start[1]);
    bool has_signed_exponent = (lexer->at[-1] | 0x20) == 'e' && (peek(lexer, 0) == '+' || peek(lexer, 0) == '-');
    if (!is_hex && has_signed_exponent) skip_name(lexer, false);
}

static enum token_kind skip_token(struct lexer *lexer) {
    char c = *lexer->at, next = peek(lexer, 1);
    if (is_digit(c) || (c == '.' && is_digit(next))) return skip_number(lexer), TOKEN_NUMBER;
    if (is_name_part(c) || (c == '%' && is_name_part(next))) return skip_name(lexer, true), TOKEN_NAME;
    if (c == '.') return skip_name(lexer, false), TOKEN_DIRECTIVE;
    if (c == '"') return skip_string(lexer), TOKEN_STRING;
    bool is_pair = c && ((next == c && strchr("<>&|=", c)) || (next == '=' && strchr("<>!", c)));
    lexer->at += 1 + is_pair;
    return TOKEN_PUNCTUATION;
}

struct token lex_take(struct lexer *lexer) {
    struct token taken = lexer->token;
    do {
        while (is_space(peek(lexer, 0))) lexer->line += *lexer->at++ == '\n';
    } while (skip_comment(lexer));
    lexer->token = (struct token){TOKEN_END, 0, lexer->line, lexer->at};
    if (lexer->at < lexer->end) lexer->token.kind = skip_token(lexer);
    lexer->token.length = lexer->at - lexer->token.text;
    return taken;
}

void lex_seek(struct lexer *lexer, struct position position) {
    lexer->at = position.at;
    lexer->line = position.line;
    lex_take(lexer);
}

bool token_is(struct token token, const char *text) {
    return token.length && token.text[0] == text[0] && strlen(text) == token.length &&
           !memcmp(token.text, text, token.length);
}

bool lex_accept(struct lexer *lexer, const char *text) {
    if (!lex_sees(lexer, text)) return false;
    lex_take(lexer);
    return true;
}

static _Noreturn void fail_expecting(struct lexer *lexer, const char *quote, const char *wanted) {
    if (lexer->token.kind == TOKEN_END) lex_fail(lexer, "expected %s%s%s before the end", quote, wanted, quote);
    lex_fail(lexer, "expected %s%s%s, not '%.*s'", quote, wanted, quote, TOKEN_ARGS(lexer->token));
}

void lex_expect(struct lexer *lexer, const char *text) {
    if (!lex_accept(lexer, text)) fail_expecting(lexer, "'", text);
}

struct token lex_name(struct lexer *lexer) {
    if (lexer->token.kind != TOKEN_NAME) fail_expecting(lexer, "", "a name");
    return lex_take(lexer);
}

void lex_skip_braces(struct lexer *lexer) {
    static const bool matters[256] = {['{'] = true, ['}'] = true, ['\n'] = true, ['/'] = true, ['"'] = true};
    for (size_t depth = 1; depth;) {
        const char *at = lexer->at;
        while (at < lexer->end && !matters[(unsigned char)*at]) at++;
        lexer->at = at;
        if (at == lexer->end) lex_fail(lexer, "a '{' is not closed");
        if (*at == '"') {
            skip_string(lexer);
        } else if (!skip_comment(lexer)) {
            depth += (*at == '{') - (*at == '}');
            lexer->line += *lexer->at++ == '\n';
        }
    }
    lex_take(lexer);
}

void lex_skip_statement(struct lexer *lexer) {
    while (!lex_accept(lexer, ";")) {
        if (lexer->token.kind == TOKEN_END) fail_expecting(lexer, "'", ";");
        if (lex_sees(lexer, "{"))
            lex_skip_braces(lexer);
        else
            lex_take(lexer);
    }
}

void lex_skip_line(struct lexer *lexer, uint32_t line) {
    while (lexer->token.kind != TOKEN_END && lexer->token.line == line) lex_take(lexer);
}

struct declaration lex_declaration(struct lexer *lexer) {
    enum { MAX_ALIGNMENT = 1 << 16 };
    struct declaration declaration = {.vector = 1};
    bool after_ptr = false; // what follows .ptr describes the pointee
    while (lexer->token.kind == TOKEN_DIRECTIVE) {
        struct token word = lex_take(lexer);
        enum ir_type type = ir_type_named(word.text + 1, word.length - 1);
        if (type) {
            declaration.type = type;
        } else if (token_is(word, ".align")) {
            uint32_t alignment = lex_count(lexer, MAX_ALIGNMENT);
            if (!is_power_of_two(alignment)) lex_fail(lexer, "an alignment must be a power of two");
            *(after_ptr ? &declaration.pointee_alignment : &declaration.alignment) = alignment;
        } else if (token_is(word, ".v2") || token_is(word, ".v4")) {
            declaration.vector = word.text[2] - '0';
        } else if (token_is(word, ".attribute")) {
            lex_expect(lexer, "(");
            lex_expect(lexer, ".managed");
            lex_expect(lexer, ")");
            declaration.is_managed = true;
        } else if (token_is(word, ".ptr")) {
            after_ptr = true;
        } else if (after_ptr) {
            declaration.points_to_shared |= token_is(word, ".shared");
        } else {
            lex_fail(lexer, "'%.*s' is not supported in a declaration", TOKEN_ARGS(word));
        }
    }
    if (declaration.type != IR_PRED && ir_bits(declaration.type) < 8) lex_fail(lexer, "the declaration needs a type");
    declaration.alignment = MAX(declaration.alignment, declaration.vector * divide_up(ir_bits(declaration.type), 8));
    return declaration;
}

uint64_t lex_dimensions(struct lexer *lexer, const struct declaration *declaration) {
    const uint64_t most = UINT64_C(1) << 40;
    if (declaration->type == IR_PRED) lex_fail(lexer, "only a register can be a predicate");
    uint64_t bytes = declaration->vector * ir_bits(declaration->type) / 8;
    while (lex_accept(lexer, "[")) {
        uint64_t count = lex_sees(lexer, "]") ? 0 : number_as(lexer, lex_number(lexer), IR_U64);
        if (__builtin_mul_overflow(bytes, count, &bytes) || bytes > most) lex_fail(lexer, "the array is over 1 TiB");
        lex_expect(lexer, "]");
    }
    return bytes;
}

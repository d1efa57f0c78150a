// Literals and constant expressions. Integers are 64 bits wide, and signed unless one is marked U or too large.
#include "ir/ptx/lexer.h"

#include "base/bits.h"
#include "base/words.h"

#include <errno.h>
#include <locale.h>

static struct number integer(uint64_t bits, bool is_unsigned) {
    return (struct number){is_unsigned ? IR_U64 : IR_S64, bits};
}

static struct number real(double value) { return (struct number){IR_F64, double_bits(value)}; }

static double real_value(struct number number) {
    if (number.type == IR_F32) return bits_float(number.bits);
    if (number.type == IR_F64) return bits_double(number.bits);
    return number.type == IR_S64 ? (double)(int64_t)number.bits : (double)number.bits;
}

static struct number literal(struct lexer *lexer) {
    struct token token = lexer->token;
    char text[128], *end = NULL;
    if (token.kind != TOKEN_NUMBER || token.length >= sizeof text)
        lex_fail(lexer, "expected a number, not '%.*s'", TOKEN_ARGS(token));
    *(char *)mempcpy(text, token.text, token.length) = 0;

    struct number number;
    int prefix = text[0] == '0' && text[1] ? text[1] | 0x20 : 0;
    errno = 0;
    if ((prefix == 'f' && token.length == 10) || (prefix == 'd' && token.length == 18)) {
        number = (struct number){prefix == 'f' ? IR_F32 : IR_F64, strtoull(text + 2, &end, 16)};
    } else if (prefix != 'x' && strpbrk(text, ".eE")) {
        locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); // the host program may use decimal commas
        number = real(strtod_l(text, &end, plain));
        freelocale(plain);
        errno = 0;
    } else {
        uint64_t bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
        number = integer(bits, *end == 'U' || bits > INT64_MAX);
        end += *end == 'U';
    }
    if (*end || errno) lex_fail(lexer, "'%s' is not a number", text);
    lex_take(lexer);
    return number;
}

static struct number expression(struct lexer *lexer, int least_precedence, unsigned depth);

static struct number unary(struct lexer *lexer, unsigned depth) {
    if (depth > IR_MAX_NESTING) lex_fail(lexer, "an expression is nested more than %d deep", IR_MAX_NESTING);
    if (lexer->token.kind == TOKEN_NUMBER) return literal(lexer);
    if (lex_accept(lexer, "WARP_SZ")) return integer(WARP_LANES, false);
    if (lex_accept(lexer, "+")) return unary(lexer, depth + 1);
    if (lex_accept(lexer, "!")) return integer(!number_as(lexer, unary(lexer, depth + 1), IR_U64), false);
    if (lex_accept(lexer, "~")) return integer(~number_as(lexer, unary(lexer, depth + 1), IR_U64), true);
    if (lex_accept(lexer, "-")) {
        struct number number = unary(lexer, depth + 1);
        number.bits = ir_is_float(number.type) ? number.bits ^ (low_bits(ir_bits(number.type) - 1) + 1) : -number.bits;
        return number;
    }
    if (!lex_accept(lexer, "(")) return literal(lexer);
    bool to_unsigned = lex_accept(lexer, ".u64"), is_cast = to_unsigned || lex_accept(lexer, ".s64");
    struct number number = is_cast ? integer(0, false) : expression(lexer, 0, depth + 1);
    lex_expect(lexer, ")");
    return is_cast ? integer(number_as(lexer, unary(lexer, depth + 1), IR_U64), to_unsigned) : number;
}

enum binary { LOGICAL_OR, LOGICAL_AND, OR, XOR, AND, EQ, NE, LT, GT, LE, GE, SHL, SHR, ADD, SUB, MUL, DIV, REM };
static const char binary_operators[] = "|| && | ^ & == != < > <= >= << >> + - * / %";
static const int precedences[] = {1, 2, 3, 4, 5, 6, 6, 7, 7, 7, 7, 8, 8, 9, 9, 10, 10, 10};

static struct number apply_real(struct lexer *lexer, enum binary operation, double a, double b) {
    switch (operation) {
    case ADD: return real(a + b);
    case SUB: return real(a - b);
    case MUL: return real(a * b);
    case DIV: return real(a / b);
    default: lex_fail(lexer, "this operator needs integers");
    }
}

static struct number apply(struct lexer *lexer, enum binary operation, struct number left, struct number right) {
    if (ir_is_float(left.type) || ir_is_float(right.type))
        return apply_real(lexer, operation, real_value(left), real_value(right));
    bool is_unsigned = left.type == IR_U64 || right.type == IR_U64;
    uint64_t a = left.bits, b = right.bits;
    __int128 x = is_unsigned ? (__int128)a : (int64_t)a, y = is_unsigned ? (__int128)b : (int64_t)b;
    if ((operation == DIV || operation == REM) && !b) lex_fail(lexer, "division by zero");
    switch (operation) {
    case LOGICAL_OR: return integer(a || b, false);
    case LOGICAL_AND: return integer(a && b, false);
    case OR: return integer(a | b, true);
    case XOR: return integer(a ^ b, true);
    case AND: return integer(a & b, true);
    case EQ: return integer(a == b, false);
    case NE: return integer(a != b, false);
    case LT: return integer(x < y, false);
    case GT: return integer(x > y, false);
    case LE: return integer(x <= y, false);
    case GE: return integer(x >= y, false);
    case SHL: return (struct number){left.type, b < 64 ? a << b : 0};
    case SHR: return (struct number){left.type, (left.type == IR_U64 ? (__int128)a : (int64_t)a) >> MIN(b, 64)};
    case ADD: return integer(a + b, is_unsigned);
    case SUB: return integer(a - b, is_unsigned);
    case MUL: return integer(a * b, is_unsigned);
    case DIV: return integer(x / y, is_unsigned);
    default: return integer(a % b, false);
    }
}

static struct number expression(struct lexer *lexer, int least_precedence, unsigned depth) {
    struct number left = unary(lexer, depth);
    while (lexer->token.kind == TOKEN_PUNCTUATION && !lex_sees(lexer, ",")) {
        int operation = word_index(binary_operators, (struct word){lexer->token.text, lexer->token.length});
        if (operation < 0 || precedences[operation] < least_precedence) break;
        lex_take(lexer);
        left = apply(lexer, operation, left, expression(lexer, precedences[operation] + 1, depth + 1));
    }
    if (least_precedence || !lex_accept(lexer, "?")) return left;
    struct number if_true = expression(lexer, 0, depth + 1);
    lex_expect(lexer, ":");
    struct number if_false = expression(lexer, 0, depth + 1);
    return left.bits ? if_true : if_false;
}

bool lex_sees_number(const struct lexer *lexer) {
    return lexer->token.kind == TOKEN_NUMBER || lex_sees(lexer, "WARP_SZ") ||
           (lexer->token.length == 1 && lexer->token.text[0] && strchr("+-~(", lexer->token.text[0]));
}

struct number lex_number(struct lexer *lexer) {
    return expression(lexer, 0, 0);
}

uint64_t lex_count(struct lexer *lexer, uint64_t most) {
    uint64_t count = number_as(lexer, unary(lexer, 0), IR_U64);
    if (count > most) lex_fail(lexer, "%lu is past the limit of %lu", count, most);
    return count;
}

uint64_t number_as(struct lexer *lexer, struct number number, enum ir_type type) {
    if (number.type == type) return number.bits;
    if (type == IR_F32) return float_bits((float)real_value(number));
    if (type == IR_F64) return double_bits(real_value(number));
    if (!ir_is_float(number.type)) return type == IR_PRED ? number.bits != 0 : number.bits;
    if (type == IR_B32 || type == IR_B64) return number_as(lexer, number, type == IR_B32 ? IR_F32 : IR_F64);
    lex_fail(lexer, "an integer is needed");
}

// The operands of video instructions, which may carry a selector such as .b2 or .h10, and in vmad a minus sign.
#include "ir/formats/video.h"
#include "ir/ptx/parser.h"

#include <string.h>

// Cuts the selector off the next token, and returns it.
static struct token detach_selector(struct lexer *lexer) {
    struct token *name = &lexer->token;
    const char *dot = name->kind == TOKEN_NAME ? memrchr(name->text, '.', name->length) : NULL;
    struct token selector = {0};
    if (dot && name->text + name->length - dot > 2) { // shorter suffixes are elements of vectors
        selector = (struct token){.text = dot, .length = name->text + name->length - dot};
        name->length = dot - name->text;
    }
    return selector;
}

static void note_selector(struct parser *parser, struct token text, unsigned operand,
                          union video_selectors *selectors) {
    unsigned count = video_element_count(&parser->inst), digits = text.length - 2;
    unsigned bytes = text.length < 3 ? 0 : text.text[1] == 'b' ? 1 : text.text[1] == 'h' ? 2 : 0;
    bool fits = operand <= VIDEO_B && bytes && (count == 1 || count * bytes == 4) &&
                (operand == VIDEO_D ? digits <= count && parser->inst.opcode != IR_VMAD : digits == count);
    for (unsigned i = 2; fits && i < text.length; i++) {
        unsigned digit = text.text[i] - '0';
        fits = digit < (count > 1 && operand != VIDEO_D ? 8 : 4) / bytes; // a SIMD source may reach into the other
        uint16_t *parts = &selectors->parts[operand];
        if (fits) *parts = operand == VIDEO_D ? *parts | 1U << digit : (unsigned)*parts << 4 | digit;
    }
    if (!fits) lex_fail(&parser->lexer, "the selector %.*s does not fit this operand", TOKEN_ARGS(text));
    selectors->bytes |= bytes << 2 * operand;
}

// A minus sign before a number belongs to the number.
static bool accept_negation(struct lexer *lexer) {
    struct position start = lex_position(lexer);
    if (lex_accept(lexer, "-") && lexer->token.kind == TOKEN_NAME) return true;
    lex_seek(lexer, start);
    return false;
}

static void add_item(struct parser *parser, struct written written) {
    written.item = parser->written.count;
    array_push(&parser->written, written);
}

void read_video_operands(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    union video_selectors selectors = {.bits = 0};
    parser->written.count = 0;
    do {
        unsigned operand = parser->written.count;
        if (operand && parser->inst.opcode == IR_VMAD && accept_negation(lexer))
            selectors.negated |= 1U << (operand - 1);
        struct token selector = detach_selector(lexer);
        add_item(parser, read_operand(parser));
        if (!selector.length && lexer->token.kind == TOKEN_DIRECTIVE) selector = lex_take(lexer); // after a space
        if (selector.length) note_selector(parser, selector, operand, &selectors);
    } while (parser->written.count < 4 && lex_accept(lexer, ","));
    lex_expect(lexer, ";");
    if (parser->written.count == 3)
        add_item(parser, (struct written){.operand = ir_immediate(IR_U32, 0), .local = NAME_ABSENT});
    add_item(parser, (struct written){.operand = ir_immediate(IR_U64, selectors.bits), .local = NAME_ABSENT});
}

// Expands the patterns of forms.def, and wraps each form in a kernel.
#include "tests/hardware/isa/isa.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

static const char *const patterns[] = {
#include "tests/hardware/isa/forms.def"
};

#define INTEGERS(bits, held)                                                                                           \
    {"b" #bits, KIND_INTEGER, held, bits, 0}, {"u" #bits, KIND_INTEGER, held, bits, 0}, {                              \
        "s" #bits, KIND_INTEGER, held, bits, 0                                                                         \
    }
static const struct value_type types[] = {
    INTEGERS(8, 16),
    INTEGERS(16, 16),
    INTEGERS(32, 32),
    INTEGERS(64, 64),
    {"b128", KIND_INTEGER, 64, 64, 0},
    {"u16x2", KIND_INTEGER, 32, 16, 0},
    {"s16x2", KIND_INTEGER, 32, 16, 0},
    {"count", KIND_COUNT, 32, 32, 0},
    {"pred", KIND_PREDICATE, 1, 64, 0},
    {"e4m3x2", KIND_INTEGER, 16, 8, 0},
    {"e5m2x2", KIND_INTEGER, 16, 8, 0},
    {"f16", KIND_FLOAT, 16, 16, 10},
    {"f16x2", KIND_FLOAT, 32, 16, 10},
    {"bf16", KIND_FLOAT, 16, 16, 7},
    {"bf16x2", KIND_FLOAT, 32, 16, 7},
    {"tf32", KIND_FLOAT, 32, 32, 23},
    {"f32", KIND_FLOAT, 32, 32, 23},
    {"f64", KIND_FLOAT, 64, 64, 52},
};

static const char source_letters[] = "abcg", result_letters[] = "de";

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum(text[length]) || text[length] == '_') length++;
    return length;
}

static const struct value_type *type_named(const char *text) {
    size_t length = word_length(text);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strlen(types[i].name) == length && !memcmp(types[i].name, text, length)) return &types[i];
    return NULL;
}

static const struct value_type *last_statement_type(const char *text, int number) {
    const char *at = strrchr(text, ';') ? strrchr(text, ';') : text;
    while ((at = strchr(at + 1, '.')))
        if (type_named(at + 1) && !--number) return type_named(at + 1);
    return NULL;
}

// If an operand starts at `at`, returns its type.
static const struct value_type *operand_at(const char *text, const char *at) {
    size_t length = word_length(at);
    if (at == text || !strchr(" |!-{@", at[-1]) || !length ||
        (!strchr(source_letters, *at) && !strchr(result_letters, *at)))
        return NULL;
    if (at[1] == '_') return type_named(at + 2);
    return length == 1 ? last_statement_type(text, 1) : length == 2 ? last_statement_type(text, at[1] - '0') : NULL;
}

static struct form describe(char *text) {
    struct form form = {.text = text};
    for (const char *at = text; *at; at++) {
        const struct value_type *type = operand_at(text, at);
        if (!type) continue;
        const char *source = strchr(source_letters, *at);
        *(source ? &form.sources[source - source_letters]
                 : &form.results[strchr(result_letters, *at) - result_letters]) = type;
    }
    for (unsigned half = 0; half < 2 && strstr(text, "[cell]"); half++) {
        form.sources[CELL_SOURCE + half] = last_statement_type(text, 1);
        form.results[CELL_RESULT + half] = type_named("b64");
    }
    return form;
}

// Takes over `pattern`.
static void expand(form_list *forms, char *pattern) {
    const char *open = strchr(pattern, '(');
    if (!open) {
        array_push(forms, describe(pattern));
        return;
    }
    const char *close = strchr(open, ')');
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, "|)") + 1)
        expand(forms, must_format("%.*s%.*s%s", (int)(open - pattern), pattern, (int)strcspn(choice, "|)"), choice,
                                  close + 1));
    free(pattern);
}

form_list list_forms(void) {
    form_list forms = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) expand(&forms, must_strdup(patterns[i]));
    return forms;
}

void free_forms(form_list *forms) {
    array_each (form, forms) free(form->text);
    array_free(forms);
}

bool is_approximate(const struct form *form) { return strstr(form->text, ".approx") || strstr(form->text, ".full"); }

#define SOURCE_OFFSET(index) (offsetof(struct table, sources) + sizeof(uint64_t[CASES]) * (index))
#define RESULT_OFFSET(index) (offsetof(struct table, results) + sizeof(uint64_t[CASES]) * (index))

static void write_load(FILE *out, char letter, const struct value_type *type, size_t offset) {
    if (type->kind == KIND_PREDICATE)
        fprintf(out, ".reg .pred %c; ld.global.b32 r7, [row+%zu]; setp.ne.b32 %c, r7, 0;\n", letter, offset, letter);
    else
        fprintf(out, ".reg .b%u %c; ld.global.b%u %c, [row+%zu];\n", type->register_bits, letter, type->register_bits,
                letter, offset);
}

static void write_store(FILE *out, char letter, const struct value_type *type, size_t offset) {
    if (type->kind == KIND_PREDICATE)
        fprintf(out, "selp.b32 r7, 1, 0, %c; st.global.b32 [row+%zu], r7;\n", letter, offset);
    else
        fprintf(out, "st.global.b%u [row+%zu], %c;\n", type->register_bits, offset, letter);
}

static void write_cell_setup(FILE *out, const char *space) {
    if (!strcmp(space, "shared"))
        fprintf(out, ".shared .align 16 .b8 cells[%d]; mov.u64 cell, cells; mov.u32 r7, %%tid.x;\n",
                BLOCK_THREADS * CELL_BYTES);
    else
        fprintf(out, "add.u64 cell, base, %zu; mov.u32 r7, thread;\n", offsetof(struct table, cells));
    fprintf(out, "mad.wide.u32 home, r7, %d, cell; mov.u64 cell, home;\n", CELL_BYTES);
    for (unsigned half = 0; half < 2; half++)
        fprintf(out, "ld.global.b64 q3, [row+%zu]; st.%s.b64 [home+%u], q3;\n", SOURCE_OFFSET(CELL_SOURCE + half),
                space, 8 * half);
}

static void write_kernel(FILE *out, const struct form *form, size_t number) {
    const char *space = strstr(form->text, ".shared") ? "shared" : "global";
    fprintf(out,
            ".visible .entry k%zu(.param .u64 table) {\n"
            ".reg .b16 h<8>; .reg .b32 r<8>, thread; .reg .b64 q<4>, base, row, cell, home; .reg .b128 w<3>; .reg "
            ".pred p<2>;\n"
            "ld.param.u64 base, [table]; mov.u32 r6, %%ctaid.x; mov.u32 r7, %%tid.x; mad.lo.u32 thread, r6, %d, r7;\n"
            "mad.wide.u32 row, thread, 8, base;\n",
            number, BLOCK_THREADS);
    for (unsigned i = 0; i < CELL_SOURCE; i++)
        if (form->sources[i]) write_load(out, source_letters[i], form->sources[i], SOURCE_OFFSET(i));
    bool is_guarded = strchr(form->text, '@'); // so a result may keep what it held
    for (unsigned i = 0; i < CELL_RESULT; i++) {
        const struct value_type *type = form->results[i];
        if (type && is_guarded)
            write_load(out, result_letters[i], type, RESULT_OFFSET(i));
        else if (type && type->kind == KIND_PREDICATE)
            fprintf(out, ".reg .pred %c;\n", result_letters[i]);
        else if (type)
            fprintf(out, ".reg .b%u %c;\n", type->register_bits, result_letters[i]);
    }
    if (form->sources[CELL_SOURCE]) write_cell_setup(out, space);

    for (const char *at = form->text; *at; at += operand_at(form->text, at) ? word_length(at) : 1) fputc(*at, out);
    fputs(";\n", out);

    for (unsigned i = 0; i < CELL_RESULT; i++)
        if (form->results[i]) write_store(out, result_letters[i], form->results[i], RESULT_OFFSET(i));
    for (unsigned half = 0; half < 2 && form->sources[CELL_SOURCE]; half++)
        fprintf(out, "ld.volatile.%s.b64 q3, [home+%u]; st.global.b64 [row+%zu], q3;\n", space, 8 * half,
                RESULT_OFFSET(CELL_RESULT + half));
    fputs("ret;\n}\n", out);
}

char *module_for(const struct form *forms, size_t count) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    assert(out);
    fputs(".version 8.3\n.target sm_90\n.address_size 64\n", out);
    for (size_t i = 0; i < count; i++) write_kernel(out, &forms[i], i);
    fclose(out);
    return text;
}

// Every instruction form as a small kernel over fixed operands. One program records a GPU's answers, and another
// compares twinwarp's with them.
#pragma once

#include "base/array.h"

#include <stdio.h>

enum { CASES = 3072, BLOCK_THREADS = 256, SOURCES = 6, RESULTS = 4, CELL_BYTES = 16 };
// The two halves of the cell are the last sources and the last results.
enum { CELL_SOURCE = SOURCES - 2, CELL_RESULT = RESULTS - 2 };

// How a value is drawn and held. A register wider than an element holds several.
struct value_type {
    const char *name;
    enum { KIND_INTEGER, KIND_COUNT, KIND_FLOAT, KIND_PREDICATE } kind;
    unsigned register_bits, element_bits, fraction_bits;
};

struct form {
    char *text;                                                   // PTX statements
    const struct value_type *sources[SOURCES], *results[RESULTS]; // NULL where unused
};
typedef ARRAY(struct form) form_list;

// What a kernel's one parameter points at. Each thread takes one case.
struct table {
    uint64_t results[RESULTS][CASES];
    uint8_t cells[CASES][CELL_BYTES];
    uint64_t sources[SOURCES][CASES];
};

// forms.c
form_list list_forms(void);
void free_forms(form_list *forms);
// A module with a kernel for each form, named k0, k1 and so on. The caller frees it.
char *module_for(const struct form *forms, size_t count);
bool is_approximate(const struct form *form);

// operands.c
void fill_sources(const struct form *form, struct table *table);

// answers.c
// How many cases of an approximate form are recorded.
unsigned recorded_cases(const struct form *form);
uint32_t digest(const struct form *form, const struct table *table);
// The form's line of a recording: its text, a tab, and a digest of its results or, if it is approximate, their values.
void write_answer(FILE *out, const struct form *form, const struct table *table);
// A dump has all results of all forms, which shows the cases behind a digest that differs.
void write_dump(FILE *out, const struct form *form, const struct table *table);
// Reads on to the form, and fills in the table's results.
bool read_dump(FILE *in, const struct form *form, struct table *table);

// tolerance.c
// Whether an approximate form's result for one case is near enough to the hardware's.
bool is_close(const struct form *form, const struct table *table, unsigned number, uint64_t expected);

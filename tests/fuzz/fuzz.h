// The fuzzers. Each parser has a PARSER(name) in a file of this folder, and inputs to start from in seeds/name/.
#pragma once

#include "base/array.h"

struct input_file {
    const uint8_t *bytes; // exactly `size` of them, so that ASan sees a read past their end
    size_t size;
    char *text; // a copy that ends in a NUL, which the parser may change
};

// Returns whether the product accepted the input, as it must each seed. The working folder is empty and its own.
typedef bool parser(const struct input_file *input);

void add_parser(const char *name, parser *read);
#define PARSER(name)                                                                                                   \
    static parser read_##name;                                                                                         \
    __attribute__((constructor)) static void add_##name(void) { add_parser(#name, read_##name); }                      \
    static bool read_##name(const struct input_file *input)

// Writes the input to a file in the working folder, and gives its name.
char *as_file(const struct input_file *input);
// Whether the text could name a file outside the working folder. A parser that opens what it names turns that down.
bool names_a_path(const struct input_file *input);

typedef ARRAY(char *) line_list;
// Cuts the text into lines, and adds a NULL after the last.
line_list lines_of(const struct input_file *input);

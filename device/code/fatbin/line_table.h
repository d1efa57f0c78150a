// A cubin's tables in DWARF's form, which give a line for each address of machine code.
#pragma once

#include "base/array.h"
#include "device/code/fatbin/elf.h"

struct line_row {
    uint64_t address; // its function's symbol is the upper half
    uint32_t file;    // among the table's, from 1; 0 if it names none
    uint32_t line;    // 0 at a function's end
    uint32_t caller;  // if it was inlined, the earlier row of the call, from 1
};

struct line_table {
    ARRAY(char *) files;
    ARRAY(struct line_row) rows;
};

// Reads as much of that section as is sound.
struct line_table read_line_table(const struct elf *cubin, const char *section);
void line_table_free(struct line_table *table);

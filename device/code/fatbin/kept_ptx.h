// The PTX that ptxas keeps in a cubin, under -lineinfo or -G.
#pragma once

#include "device/code/fatbin/line_table.h"

// For each address of machine code, one table gives a line of that PTX and another a line of the source.
struct cubin_lines {
    struct line_table of_ptx, of_source;
    ARRAY(const struct line_row *) source_by_address;
};

struct cubin_lines read_cubin_lines(const struct elf *cubin);
void cubin_lines_free(struct cubin_lines *lines);

// The text of one such section, with its line information put back. The caller frees it.
char *restore_ptx(const struct cubin_lines *lines, const char *name, struct bytes section);

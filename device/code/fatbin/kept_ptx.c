// ptxas leaves an empty line where a .loc stood, and puts a NUL in place of each line's end. So the lines up to the
// next empty one have one position, which any machine code that was made of them tells.
#include "device/code/fatbin/kept_ptx.h"

#include <stdio.h>
#include <string.h>

enum { MOST_INLINED = 32 };

static int by_address(const void *left, const void *right) {
    const struct line_row *a = *(const struct line_row *const *)left, *b = *(const struct line_row *const *)right;
    return (a->address > b->address) - (a->address < b->address) ?: (a > b) - (a < b);
}

struct cubin_lines read_cubin_lines(const struct elf *cubin) {
    struct cubin_lines lines = {.of_ptx = read_line_table(cubin, ".nv_debug_line_sass"),
                                .of_source = read_line_table(cubin, ".debug_line")};
    array_each (row, &lines.of_source.rows) array_push(&lines.source_by_address, row);
    if (lines.source_by_address.count)
        qsort((void *)lines.source_by_address.items, lines.source_by_address.count, ITEM_SIZE(&lines.source_by_address),
              by_address);
    return lines;
}

void cubin_lines_free(struct cubin_lines *lines) {
    line_table_free(&lines->of_ptx);
    line_table_free(&lines->of_source);
    array_free(&lines->source_by_address);
}

// Of the rows at one address, the last is the innermost. NULL if none is known.
static const struct line_row *source_at(const struct cubin_lines *lines, uint64_t address) {
    size_t low = 0, high = lines->source_by_address.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lines->source_by_address.items[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct line_row *row = low ? lines->source_by_address.items[low - 1] : NULL;
    return row && row->line && row->file && row->address >> 32 == address >> 32 ? row : NULL;
}

// By the number of each empty line, from 1: the position of the lines that follow it.
static const struct line_row **find_positions(const struct cubin_lines *lines, const char *name, struct bytes section) {
    ARRAY(uint32_t) last_empty = {0}; // by line
    array_push(&last_empty, 0);
    for (size_t at = 0; at < section.size; at += strnlen((const char *)section.data + at, section.size - at) + 1)
        array_push(&last_empty, section.data[at] ? array_last(&last_empty) : last_empty.count);
    const struct line_row **positions = NEW_ARRAY(const struct line_row *, last_empty.count);
    array_each (row, &lines->of_ptx.rows) {
        if (!row->line || row->line >= last_empty.count ||
            (row->file && strcmp(lines->of_ptx.files.items[row->file - 1], name)))
            continue;
        // Two rows at one address: the first line gave no code.
        if (row < &array_last(&lines->of_ptx.rows) && row[1].address == row->address) continue;
        const struct line_row **position = &positions[last_empty.items[row->line]];
        *position = *position ?: source_at(lines, row->address);
    }
    array_free(&last_empty);
    return positions;
}

// A call's own .loc must come first.
static void print_position(FILE *out, const struct line_table *table, const struct line_row *row, unsigned depth,
                           bool *is_named) {
    const struct line_row *call = row->caller && depth < MOST_INLINED ? &table->rows.items[row->caller - 1] : NULL;
    if (call) print_position(out, table, call, depth + 1, is_named);
    fprintf(out, " .loc %u %u 0", row->file, row->line);
    if (call) fprintf(out, ", inlined_at %u %u 0", call->file, call->line);
    is_named[row->file] = true;
}

static void print_files(FILE *out, const struct line_table *table, const bool *is_named) {
    for (size_t number = 1; number <= table->files.count; number++) {
        if (!is_named[number]) continue;
        fprintf(out, ".file %zu \"", number);
        for (const char *letter = table->files.items[number - 1]; *letter; letter++)
            fputc(strchr("\"\\\n", *letter) ? '?' : *letter, out);
        fputs("\"\n", out);
    }
}

char *restore_ptx(const struct cubin_lines *lines, const char *name, struct bytes section) {
    const struct line_row **positions = find_positions(lines, name, section);
    bool *is_named = NEW_ARRAY(bool, lines->of_source.files.count + 1);
    char *text = NULL;
    size_t size = 0, number = 1;
    long depth = 0; // of braces
    FILE *out = open_memstream(&text, &size);
    for (size_t at = 0, length = 0; at < section.size; at += length + 1, number++) {
        const char *line = (const char *)section.data + at;
        length = strnlen(line, section.size - at);
        if (positions[number] && depth > 0) print_position(out, &lines->of_source, positions[number], 0, is_named);
        for (size_t i = 0; i < length; i++) depth += (line[i] == '{') - (line[i] == '}');
        fwrite(line, 1, length, out);
        fputc('\n', out);
    }
    print_files(out, &lines->of_source, is_named);
    fclose(out);
    free(is_named);
    free((void *)positions);
    return text;
}

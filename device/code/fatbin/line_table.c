#include "device/code/fatbin/line_table.h"

#include "base/names.h"

#include <string.h>

enum opcode { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum extended_opcode { END_SEQUENCE = 1, SET_ADDRESS, NVIDIA_INLINED_CALL = 0x90 };

struct __attribute__((packed)) header {
    uint32_t length; // of what follows it
    uint16_t version;
    uint32_t header_length;
    uint8_t instruction_length, is_statement;
    int8_t line_base;
    uint8_t line_range, opcode_base;
};

struct reader {
    struct line_table table;
    struct bytes section, relocations;
    size_t relocation_bytes;
    struct names symbols; // by the offset that they relocate
    // Of one unit:
    struct header header;
    struct bytes argument_counts;
    size_t files_before, rows_before; // the second is before its current sequence
    struct line_row row;
};

// Each of these takes something off the front, and gives zero or nothing past the end.

static struct bytes take(struct bytes *rest, uint64_t size) {
    struct bytes taken = bytes_part(*rest, 0, size);
    *rest = bytes_part(*rest, size, rest->size - size);
    return taken;
}

static uint64_t take_fixed(struct bytes *rest, size_t size) {
    uint64_t value = 0;
    bytes_read(take(rest, size), 0, &value, size);
    return value;
}

static uint64_t take_number(struct bytes *rest, bool is_signed) {
    uint64_t value = 0, byte = 0;
    unsigned bits = 0;
    do {
        byte = take_fixed(rest, 1);
        value |= (byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return is_signed && byte & 0x40 ? value | ~low_bits(bits) : value;
}

static const char *take_text(struct bytes *rest) {
    size_t length = rest->size ? strnlen((const char *)rest->data, rest->size) : 0;
    return (const char *)take(rest, length + 1).data ?: "";
}

static void read_files(struct reader *reader, struct bytes lists) {
    ARRAY(const char *) folders = {0};
    for (const char *folder; *(folder = take_text(&lists));) array_push(&folders, folder);
    for (const char *name; *(name = take_text(&lists));) {
        uint64_t folder = take_number(&lists, false) - 1;
        take_number(&lists, false); // its time and size
        take_number(&lists, false);
        bool is_whole = folder >= folders.count || *name == '/';
        array_push(&reader->table.files,
                   must_format("%.4096s%s%s", is_whole ? "" : folders.items[folder], is_whole ? "" : "/", name));
    }
    array_free(&folders);
}

static void begin_sequence(struct reader *reader) {
    reader->row = (struct line_row){.file = 1, .line = 1};
    reader->rows_before = reader->table.rows.count;
}

static void add_row(struct reader *reader) {
    struct line_row row = reader->row;
    struct line_table *table = &reader->table;
    row.file = row.file && row.file <= table->files.count - reader->files_before ? reader->files_before + row.file : 0;
    row.caller =
        row.caller && row.caller <= table->rows.count - reader->rows_before ? reader->rows_before + row.caller : 0;
    array_push(&table->rows, row);
}

static uint64_t relocated(const struct reader *reader, struct bytes word) {
    if (!word.data) return 0;
    uint64_t offset = word.data - reader->section.data;
    uint32_t place = names_find(&reader->symbols, (const char *)&offset, sizeof offset);
    Elf64_Rela relocation = {0};
    if (place != NAME_ABSENT)
        bytes_read(reader->relocations, place * reader->relocation_bytes, &relocation, reader->relocation_bytes);
    return ELF64_R_SYM(relocation.r_info) << 32 | (uint32_t)(take_fixed(&word, sizeof(uint32_t)) + relocation.r_addend);
}

static void run_extended(struct reader *reader, struct bytes operation) {
    uint64_t opcode = take_fixed(&operation, 1);
    if (opcode == SET_ADDRESS) reader->row.address = relocated(reader, operation);
    if (opcode == NVIDIA_INLINED_CALL) reader->row.caller = take_number(&operation, false);
    if (opcode != END_SEQUENCE) return;
    reader->row.line = 0;
    add_row(reader);
    begin_sequence(reader);
}

static void run_opcode(struct reader *reader, struct bytes *program) {
    const struct header *header = &reader->header;
    struct line_row *row = &reader->row;
    unsigned opcode = take_fixed(program, 1), step = header->instruction_length;
    if (opcode >= header->opcode_base) {
        row->address += (uint64_t)(opcode - header->opcode_base) / header->line_range * step;
        row->line += header->line_base + (opcode - header->opcode_base) % header->line_range;
        add_row(reader);
        return;
    }
    uint8_t arguments = 0;
    switch (opcode) {
    case EXTENDED: run_extended(reader, take(program, take_number(program, false))); break;
    case COPY: add_row(reader); break;
    case ADVANCE_PC: row->address += take_number(program, false) * step; break;
    case ADVANCE_LINE: row->line += take_number(program, true); break;
    case SET_FILE: row->file = take_number(program, false); break;
    case CONST_ADD_PC: row->address += (uint64_t)(UINT8_MAX - header->opcode_base) / header->line_range * step; break;
    case FIXED_ADVANCE_PC: row->address += take_fixed(program, sizeof(uint16_t)); break;
    default:
        bytes_read(reader->argument_counts, opcode - 1, &arguments, sizeof arguments);
        while (arguments--) take_number(program, false);
    }
}

static bool read_unit(struct reader *reader, struct bytes *rest) {
    enum { NEWEST_VERSION = 3 };
    struct header *header = &reader->header;
    if (!bytes_read(*rest, 0, header, sizeof *header)) return false;
    struct bytes program = take(rest, sizeof header->length + (uint64_t)header->length);
    if (header->version > NEWEST_VERSION || !header->line_range || !header->opcode_base) return true;
    struct bytes lists = take(&program, offsetof(struct header, instruction_length) + (uint64_t)header->header_length);
    take(&lists, sizeof *header);
    reader->argument_counts = take(&lists, header->opcode_base - 1);
    reader->files_before = reader->table.files.count;
    read_files(reader, lists);
    begin_sequence(reader);
    while (program.size) run_opcode(reader, &program);
    return true;
}

static void index_relocations(struct reader *reader, const struct elf *cubin, const char *section) {
    for (int has_addend = 1; has_addend >= 0 && !reader->relocations.size; has_addend--) {
        char *name = must_format("%s%s", has_addend ? ".rela" : ".rel", section);
        reader->relocations = elf_section(cubin, name);
        reader->relocation_bytes = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
        free(name);
    }
    for (size_t i = 0; i < reader->relocations.size / reader->relocation_bytes; i++)
        names_set(&reader->symbols, (const char *)reader->relocations.data + i * reader->relocation_bytes,
                  sizeof(Elf64_Addr), i);
}

struct line_table read_line_table(const struct elf *cubin, const char *section) {
    struct reader reader = {.section = elf_section(cubin, section)};
    index_relocations(&reader, cubin, section);
    for (struct bytes rest = reader.section; read_unit(&reader, &rest);) continue;
    names_free(&reader.symbols);
    return reader.table;
}

void line_table_free(struct line_table *table) {
    array_each (file, &table->files) free(*file);
    array_free(&table->files);
    array_free(&table->rows);
}

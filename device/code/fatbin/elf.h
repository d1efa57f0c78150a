// Reads 64-bit little-endian ELF files, both executables and cubins. Nothing in a file is trusted.
#pragma once

#include "base/util.h"

#include <elf.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct elf {
    struct bytes file, section_headers, section_names, program_headers;
};

struct elf_symbols {
    struct bytes table, names;
    size_t count;
};

// That part of `whole`, or nothing if it does not lie within it.
struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size);
// Copies that part, which need not be aligned. Returns false if it does not lie within `whole`.
bool bytes_read(struct bytes whole, uint64_t offset, void *to, size_t size);

// Maps a whole file for reading. On failure it gives nothing and sets errno.
struct bytes map_file(const char *path);
void unmap_file(struct bytes file);

bool elf_open(struct elf *elf, struct bytes file);
// As far as its tables and sections reach.
size_t elf_size(const struct elf *elf);
// Gives a section's contents and its name, or NULL past the last.
const char *elf_section_at(const struct elf *elf, size_t index, struct bytes *contents);
// The contents of the first section of that name, or nothing.
struct bytes elf_section(const struct elf *elf, const char *name);
// The full symbol table, which is empty in a stripped file.
struct elf_symbols elf_symbols(const struct elf *elf);
// What the file exports and imports.
struct elf_symbols elf_dynamic_symbols(const struct elf *elf);
// Reads one symbol and gives its name, or NULL if there is no such symbol.
const char *elf_symbol(const struct elf_symbols *symbols, size_t index, Elf64_Sym *symbol);

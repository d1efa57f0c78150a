#include "device/code/fatbin/elf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size) {
    if (!whole.data || offset > whole.size || size > whole.size - offset) return (struct bytes){0};
    return (struct bytes){whole.data + offset, size};
}

bool bytes_read(struct bytes whole, uint64_t offset, void *to, size_t size) {
    struct bytes part = bytes_part(whole, offset, size);
    if (part.data) memcpy(to, part.data, size);
    return part.data != NULL;
}

struct bytes map_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return (struct bytes){0};
    struct stat status;
    void *data = MAP_FAILED;
    if (fstat(descriptor, &status) == 0) data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    int error = errno;
    close(descriptor);
    errno = error;
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, status.st_size};
}

void unmap_file(struct bytes file) {
    if (file.data) munmap((void *)file.data, file.size);
}

static bool section_header(const struct elf *elf, uint64_t index, Elf64_Shdr *header) {
    return bytes_read(elf->section_headers, index * sizeof *header, header, sizeof *header);
}

static struct bytes section_at(const struct elf *elf, uint64_t index) {
    Elf64_Shdr header;
    if (!section_header(elf, index, &header) || header.sh_type == SHT_NOBITS) return (struct bytes){0};
    return bytes_part(elf->file, header.sh_offset, header.sh_size);
}

// A table that ends in a NUL holds a whole string at every offset.
static const char *string_at(struct bytes table, uint64_t offset) {
    return offset < table.size && !table.data[table.size - 1] ? (const char *)table.data + offset : "";
}

bool elf_open(struct elf *elf, struct bytes file) {
    Elf64_Ehdr header;
    if (!bytes_read(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return false;

    // Numbers too large for the file's header stand in that of the first section.
    Elf64_Shdr first = {0};
    if (header.e_shoff) bytes_read(file, header.e_shoff, &first, sizeof first);
    uint64_t sections = header.e_shnum ? header.e_shnum : (uint32_t)first.sh_size;
    *elf = (struct elf){
        .file = file,
        .section_headers = bytes_part(file, header.e_shoff, sections * sizeof(Elf64_Shdr)),
        .program_headers = bytes_part(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)),
    };
    elf->section_names = section_at(elf, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx);
    return true;
}

const char *elf_section_at(const struct elf *elf, size_t index, struct bytes *contents) {
    Elf64_Shdr header;
    if (!section_header(elf, index, &header)) return NULL;
    *contents = section_at(elf, index);
    return string_at(elf->section_names, header.sh_name);
}

struct bytes elf_section(const struct elf *elf, const char *name) {
    struct bytes contents;
    const char *found;
    for (size_t i = 0; (found = elf_section_at(elf, i, &contents)); i++)
        if (strcmp(found, name) == 0) return contents;
    return (struct bytes){0};
}

static size_t end_of(const struct elf *elf, struct bytes part) {
    return part.data ? (size_t)(part.data - elf->file.data) + part.size : 0;
}

size_t elf_size(const struct elf *elf) {
    size_t size = MAX(end_of(elf, elf->section_headers), end_of(elf, elf->program_headers));
    for (size_t i = 0; i < elf->section_headers.size / sizeof(Elf64_Shdr); i++)
        size = MAX(size, end_of(elf, section_at(elf, i)));
    return MAX(size, sizeof(Elf64_Ehdr));
}

static struct elf_symbols symbols_of_type(const struct elf *elf, uint32_t type) {
    Elf64_Shdr header;
    for (size_t i = 0; section_header(elf, i, &header); i++) {
        if (header.sh_type != type) continue;
        struct bytes table = section_at(elf, i);
        return (struct elf_symbols){table, section_at(elf, header.sh_link), table.size / sizeof(Elf64_Sym)};
    }
    return (struct elf_symbols){0};
}

struct elf_symbols elf_symbols(const struct elf *elf) {
    return symbols_of_type(elf, SHT_SYMTAB);
}

struct elf_symbols elf_dynamic_symbols(const struct elf *elf) {
    return symbols_of_type(elf, SHT_DYNSYM);
}

const char *elf_symbol(const struct elf_symbols *symbols, size_t index, Elf64_Sym *symbol) {
    if (!bytes_read(symbols->table, index * sizeof *symbol, symbol, sizeof *symbol)) return NULL;
    return string_at(symbols->names, symbol->st_name);
}

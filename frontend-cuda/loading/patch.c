#include "frontend-cuda/loading/patch.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// movabs $target, %rax; then jmp *%rax, or jmp *(%rax)
struct __attribute__((packed)) jump {
    uint16_t load;
    const void *target;
    uint16_t go;
};
enum { LOAD = 0xb848, GO = 0xe0ff, GO_INDIRECTLY = 0x20ff };

bool lies_in(const struct dl_phdr_info *object, unsigned flags, uint64_t offset, size_t bytes) {
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags == flags && offset >= segment->p_vaddr &&
            offset + bytes <= segment->p_vaddr + segment->p_memsz)
            return true;
    return false;
}

bool can_patch(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why) {
#ifndef __x86_64__
    return because(why, "that works on x86-64 only");
#endif
    if (elf->program_headers.size != object->dlpi_phnum * sizeof(Elf64_Phdr) ||
        memcmp(elf->program_headers.data, object->dlpi_phdr, elf->program_headers.size) != 0)
        return because(why, "the file has changed since it was loaded");
    return true;
}

// A few functions are shorter than the jump, which then runs on into their padding.
static bool has_room(const struct elf_symbols *symbols, const Elf64_Sym *function) {
    if (function->st_size >= sizeof(struct jump)) return true;
    Elf64_Sym other;
    for (size_t i = 0; elf_symbol(symbols, i, &other); i++)
        if (other.st_value > function->st_value && other.st_value < function->st_value + sizeof(struct jump) &&
            other.st_shndx == function->st_shndx)
            return false;
    return true;
}

uint8_t *place_for_jump(const struct dl_phdr_info *object, const struct elf_symbols *symbols,
                        const Elf64_Sym *function) {
    bool fits = lies_in(object, PF_R | PF_X, function->st_value, sizeof(struct jump)) && has_room(symbols, function);
    return fits ? (uint8_t *)(object->dlpi_addr + function->st_value) : NULL;
}

bool is_patched(const uint8_t *code) {
    const struct jump *jump = (const struct jump *)code;
    return jump->load == LOAD && (jump->go == GO || jump->go == GO_INDIRECTLY);
}

// The pages from `low` up to `high`.
static bool protect(uintptr_t low, uintptr_t high, int protection, struct reason *why) {
    low -= low % getpagesize();
    return !mprotect((void *)low, high - low, protection) ||
           because(why, "this system forbids changing loaded code (%s)", strerror(errno));
}

bool apply_patches(const struct patch *patches, size_t count, struct reason *why) {
    if (!count) return true;
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (const struct patch *patch = patches; patch < patches + count; patch++) {
        low = MIN(low, (uintptr_t)patch->code);
        high = MAX(high, (uintptr_t)patch->code + sizeof(struct jump));
    }
    if (!protect(low, high, PROT_READ | PROT_WRITE | PROT_EXEC, why)) return false;
    for (const struct patch *patch = patches; patch < patches + count; patch++)
        *(struct jump *)patch->code = (struct jump){LOAD, patch->target, patch->is_indirect ? GO_INDIRECTLY : GO};
    return protect(low, high, PROT_READ | PROT_EXEC, why);
}

bool change_loaded_word(const struct dl_phdr_info *object, uint64_t file_offset, uint64_t word, struct reason *why) {
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || file_offset - segment->p_offset >= segment->p_filesz) continue;
        uintptr_t place = object->dlpi_addr + segment->p_vaddr + file_offset - segment->p_offset;
        int usual = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (!protect(place, place + sizeof word, usual | PROT_WRITE, why)) return false;
        memcpy((void *)place, &word, sizeof word);
        return protect(place, place + sizeof word, usual, why);
    }
    return because(why, "its symbol table is not loaded");
}

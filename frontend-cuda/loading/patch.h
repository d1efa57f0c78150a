// Replaces functions of a loaded file with jumps. Nothing here uses the heap.
#pragma once

#include "base/diag.h"
#include "device/code/fatbin/elf.h"

#include <link.h>

struct patch {
    uint8_t *code;
    const void *target;
    bool is_indirect; // `target` holds the address to go to, and is still in %rax on arrival
};

static inline bool is_function(const Elf64_Sym *symbol) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

// Whether those bytes are in one loaded segment that has just these permissions.
bool lies_in(const struct dl_phdr_info *object, unsigned flags, uint64_t offset, size_t bytes);
// Says why not, if the file's symbols are no guide to the loaded code, or this host's code cannot be patched.
bool can_patch(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why);
// The function's code, or NULL if a jump does not fit there.
uint8_t *place_for_jump(const struct dl_phdr_info *object, const struct elf_symbols *symbols,
                        const Elf64_Sym *function);
// An object may be visited again.
bool is_patched(const uint8_t *code);
bool apply_patches(const struct patch *patches, size_t count, struct reason *why);
// Overwrites the word that was loaded from that offset of the file.
bool change_loaded_word(const struct dl_phdr_info *object, uint64_t file_offset, uint64_t word, struct reason *why);

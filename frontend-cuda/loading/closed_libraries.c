// A program may find NVIDIA's libraries by ways that no variable overrides: RPATH, an absolute dlopen, static linking.
// So they are allowed to load, and each of their functions gets a jump to ours. Every symbol then resolves, in any
// version, and a program that uses none pays nothing.
//
// The loader's audit interface could redirect the search instead. But with an auditor, glibc cannot start programs
// whose libraries have much thread-local storage, such as those built with -fsanitize=thread.
#include "frontend-cuda/loading/closed_libraries.h"

#include "base/alloc.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int refusal(void);
#define CLOSED_LIBRARY(prefix, title, first_call, status)                                                              \
    static int refuse_##prefix(void) { return status; }
#include "frontend-cuda/loading/closed_libraries.def"
#undef CLOSED_LIBRARY

static const struct closed_library {
    const char *prefix, *title, *first_call;
    refusal *refuse;
} libraries[] = {
#define CLOSED_LIBRARY(prefix, title, first_call, status) {#prefix, title, #first_call, refuse_##prefix},
#include "frontend-cuda/loading/closed_libraries.def"
};

// Where a patched function jumps: to the binder, until its first call has found what answers it.
struct slot {
    _Atomic(void *) target;
    const struct closed_library *library;
    char name[112];
};

// The first library whose prefix starts the name, and is followed by one of those characters.
static const struct closed_library *library_starting(const char *name, const char *next) {
    for (const struct closed_library *library = libraries; library < libraries + COUNT_OF(libraries); library++)
        if (*name == *library->prefix && strncmp(name, library->prefix, strlen(library->prefix)) == 0 &&
            strspn(name + strlen(library->prefix), next))
            return library;
    return NULL;
}

// Not a program's own wrapper, such as Fortran's cublas_sgemm_.
static const struct closed_library *library_of_function(const char *name, const Elf64_Sym *symbol) {
    return is_function(symbol) ? library_starting(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : NULL;
}

// Python's packages rename their copies, as to libcublas-3b176a1c.so.12.
static const struct closed_library *library_of_file(const char *path) {
    const char *name = basename(path);
    return strncmp(name, "lib", strlen("lib")) ? NULL : library_starting(name + strlen("lib"), ".-");
}

// NULL if twinwarp has none, or it cannot be loaded.
static void *open_stand_in(const struct closed_library *library) {
    Dl_info runtime;
    dladdr(libraries, &runtime);
    int folder_length = (int)(basename(runtime.dli_fname) - runtime.dli_fname);
    char *path = must_format("%.*slibtwinwarp-%s.so", folder_length, runtime.dli_fname, library->prefix);
    bool exists = !access(path, F_OK);
    void *stand_in = exists ? dlopen(path, RTLD_NOW) : NULL;
    if (exists && !stand_in) say_error("cannot load twinwarp's %s: %s", library->title, dlerror());
    free(path);
    return stand_in;
}

__attribute__((used)) static void *bind_slot(struct slot *slot) __asm__("bind_slot");
static void *bind_slot(struct slot *slot) {
    void *stand_in = open_stand_in(slot->library), *function = stand_in ? dlsym(stand_in, slot->name) : NULL;
    if (!function)
        say_error("twinwarp does not implement %s%s %s. NVIDIA's own cannot be simulated, as its kernels are closed",
                  slot->name, stand_in ? " of" : ", or the rest of", slot->library->title);
    atomic_store(&slot->target, function ?: (void *)slot->library->refuse);
    return atomic_load(&slot->target);
}

// Calls bind_slot with the slot in %rax, keeping every register that may hold an argument, and goes where that says.
void binder(void);
#ifdef __x86_64__
__asm__(".pushsection .text; .type binder, @function; binder: .cfi_startproc\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9; push %\\r; .cfi_adjust_cfa_offset 8; .endr\n"
        "sub $136, %rsp; .cfi_adjust_cfa_offset 136\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups %xmm\\n, 16 * \\n(%rsp); .endr\n"
        "mov %rax, %rdi; call bind_slot\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups 16 * \\n(%rsp), %xmm\\n; .endr\n"
        "add $136, %rsp; .cfi_adjust_cfa_offset -136\n"
        ".irp r, r9, r8, rcx, rdx, rsi, rdi; pop %\\r; .cfi_adjust_cfa_offset -8; .endr\n"
        "jmp *%rax; .cfi_endproc; .size binder, . - binder; .popsection");
#else
void binder(void) {} // nothing is patched on other hosts
#endif

// These need no GPU, and programs compare the versions with their headers'. So NVIDIA's own go on answering.
static bool only_describes(const char *rest_of_name) {
    static const char *const names[] = {
        "GetVersion",     "GetCudartVersion", "GetMaxDeviceVersion", "GetProperty",        "GetErrorName",
        "GetErrorString", "GetStatusName",    "GetStatusString",     "GetLastErrorString", "GetLastError"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(rest_of_name, names[i]) == 0) return true;
    return strstr(rest_of_name, "VersionCheck") || strstr(rest_of_name, "GetDirectionVectors") ||
           strstr(rest_of_name, "GetScrambleConstants");
}

// Bit n stands for libraries[n]. Our own stand-ins hold none, although they may be loaded under NVIDIA's names.
static unsigned libraries_within(const struct closed_library *by_name, const struct elf_symbols *symbols) {
    unsigned found = by_name ? 1U << (by_name - libraries) : 0;
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(symbols, i, &symbol)); i++) {
        if (by_name && strcmp(name, "twinwarp_stand_in") == 0) return 0;
        const struct closed_library *library = library_of_function(name, &symbol);
        if (library && strcmp(name, library->first_call) == 0) found |= 1U << (library - libraries);
    }
    return found;
}

// Counts the functions to replace. Given room for that many, it also plans their patches.
static size_t plan(const struct dl_phdr_info *object, const struct elf_symbols *symbols, unsigned within,
                   struct slot *slots, struct patch *patches) {
    size_t count = 0;
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(symbols, i, &symbol)); i++) {
        const struct closed_library *library = library_of_function(name, &symbol);
        if (!library || !(within >> (library - libraries) & 1) || strlen(name) >= sizeof slots->name ||
            only_describes(name + strlen(library->prefix)))
            continue;
        uint8_t *code = place_for_jump(object, symbols, &symbol);
        if (!code || is_patched(code)) continue;
        if (slots) {
            slots[count] = (struct slot){(void *)binder, library, ""};
            memcpy(slots[count].name, name, strlen(name));
            patches[count] = (struct patch){code, &slots[count], .is_indirect = true};
        }
        count++;
    }
    return count;
}

bool take_over_closed_libraries(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why) {
    const struct closed_library *by_name = library_of_file(object->dlpi_name);
    // A wrapper or a profiler may define the same names, but only NVIDIA's code comes with kernels.
    if (!by_name && !elf_section(elf, ".nv_fatbin").data) return true;
    struct elf_symbols symbols = elf_symbols(elf);
    if (by_name || !symbols.count) symbols = elf_dynamic_symbols(elf);
    unsigned within = libraries_within(by_name, &symbols);
    if (!within) return true;
    if (!can_patch(object, elf, why)) return false;
    size_t count = plan(object, &symbols, within, NULL, NULL);
    if (!count) return true;
    struct slot *slots = mmap(NULL, count * (sizeof(struct slot) + sizeof(struct patch)), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED) return because(why, "there is no memory left");
    struct patch *patches = (struct patch *)(slots + count);
    return apply_patches(patches, plan(object, &symbols, within, slots, patches), why);
}

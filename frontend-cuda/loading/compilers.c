// Unlike a closed library's, these functions must still run, so their code stays as it is. A program that is linked to
// them finds the names that this preloaded library exports. One that asks NVIDIA's file itself, by dlsym, finds that
// file's symbol table changed.
#include "frontend-cuda/loading/compilers.h"

#include "base/hash.h"
#include "frontend-cuda/loading/compiler_calls.h"

#include <fnmatch.h>

enum { NVRTC_INTERNAL_ERROR = 11, NVJITLINK_INTERNAL_ERROR = 6 };

static const struct wrapped {
    const char *names; // a pattern
    compiler_call *call;
} wrapped[] = {
    {"nvrtcCreateProgram", create_with_known_source},
    {"nvrtcCompileProgram", call_with_line_info},
    {"nvrtcGetProgramLog", get_log_as_given},
    {"nvrtcGetProgramLogSize", get_log_size_as_given},
    {"nvJitLinkCreate", call_with_line_info},
    {"__nvJitLinkCreate_*", call_with_line_info}, // its header calls the name that has the toolkit's version in it
};

// One function of one file. A process may have several versions of each.
static struct hook {
    uint64_t file, name; // their hashes
    compiler_call *call;
    compiler_function *_Atomic original;
} hooks[64];
static _Atomic size_t hook_count;

static uint64_t hash_of(const char *text) { return hash_bytes(0, text, strlen(text)); }

// The latest, and of any file for 0.
static struct hook *find_hook(uint64_t file, const char *name) {
    for (size_t i = hook_count; i-- > 0;)
        if (hooks[i].name == hash_of(name) && (!file || hooks[i].file == file)) return &hooks[i];
    return NULL;
}

compiler_function *original_named(const struct hook *beside, const char *name) {
    const struct hook *hook = name ? find_hook(beside->file, name) : beside;
    return hook ? hook->original : NULL;
}

// A function for each hook, numbered in octal. None of NVIDIA's has more arguments, and none has other kinds.
#define ARGUMENTS void *a, void *b, void *c, void *d, void *e, void *f
#define ENTRY(number)                                                                                                  \
    static int enter_##number(ARGUMENTS) { return hooks[number].call(&hooks[number], (void *[]){a, b, c, d, e, f}); }
#define LISTED(number) enter_##number,
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_HOOK(X)                                                                                                   \
    EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
EACH_HOOK(ENTRY)
static int (*const entries[COUNT_OF(hooks)])(ARGUMENTS) = {EACH_HOOK(LISTED)};

static int forward(const char *name, int failure, void **arguments) {
    const struct hook *hook = find_hook(0, name);
    if (hook) return hook->call(hook, arguments);
    say_error("%s needs NVIDIA's library, and the program has not loaded it", name);
    return failure;
}

#define EXPORTED(name, failure)                                                                                        \
    EXPORT int name(ARGUMENTS) { return forward(#name, failure, (void *[]){a, b, c, d, e, f}); }
#define LINKER(version) EXPORTED(__nvJitLinkCreate_##version, NVJITLINK_INTERNAL_ERROR)
// clang-format off
#define LINKERS_OF(major) EIGHT(LINKER, major##_) LINKER(major##_8) LINKER(major##_9)
EXPORTED(nvrtcCreateProgram, NVRTC_INTERNAL_ERROR)
EXPORTED(nvrtcCompileProgram, NVRTC_INTERNAL_ERROR)
EXPORTED(nvrtcGetProgramLog, NVRTC_INTERNAL_ERROR)
EXPORTED(nvrtcGetProgramLogSize, NVRTC_INTERNAL_ERROR)
EXPORTED(nvJitLinkCreate, NVJITLINK_INTERNAL_ERROR)
LINKERS_OF(12)
LINKERS_OF(13)
// clang-format on

// A file that is loaded again gets its old hooks.
static struct hook *hook_for(const struct dl_phdr_info *object, const char *name) {
    struct hook *hook = find_hook(hash_of(object->dlpi_name), name);
    for (size_t i = 0; !hook && hook_count < COUNT_OF(hooks) && i < COUNT_OF(wrapped); i++) {
        if (fnmatch(wrapped[i].names, name, 0)) continue;
        hook = &hooks[hook_count];
        *hook = (struct hook){hash_of(object->dlpi_name), hash_of(name), wrapped[i].call, NULL};
        hook_count++;
    }
    return hook;
}

bool stand_before_compiler(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why) {
    // Python's packages rename their copies, as to libnvrtc-3b176a1c.so.12.
    const char *file = basename(object->dlpi_name), *name = NULL;
    if (fnmatch("libnvrtc*", file, 0) && fnmatch("libnvJitLink*", file, 0)) return true;
    if (!can_patch(object, elf, why)) return false;
    struct elf_symbols symbols = elf_dynamic_symbols(elf);
    Elf64_Sym symbol;
    bool has_all = true;
    for (size_t i = 0; (name = elf_symbol(&symbols, i, &symbol)); i++) {
        struct hook *hook = is_function(&symbol) ? hook_for(object, name) : NULL;
        if (!hook) continue;
        hook->original = (compiler_function *)(object->dlpi_addr + symbol.st_value);
        uint64_t place = symbols.table.data - elf->file.data + i * sizeof symbol + offsetof(Elf64_Sym, st_value);
        has_all &= change_loaded_word(object, place, (uintptr_t)entries[hook - hooks] - object->dlpi_addr, why);
    }
    return has_all;
}

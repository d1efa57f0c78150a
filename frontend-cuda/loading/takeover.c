// Takes over NVIDIA's CUDA runtime wherever a preloaded library cannot replace it: linked statically, which is nvcc's
// default, or opened by its path. Its entry points are named in the file's symbol table, and each gets a jump to ours.
//
// This runs before main and keeps off the heap, since many programs count on their first allocations reading as zero.
#include "base/names.h"
#include "frontend-cuda/common/exports.h"
#include "frontend-cuda/loading/closed_libraries.h"
#include "frontend-cuda/loading/compilers.h"

#include <errno.h>
#include <string.h>

extern const struct entry_point first_entry_point[] __asm__("__start_cuda_entry_points");
extern const struct entry_point last_entry_point[] __asm__("__stop_cuda_entry_points");

enum { MOST_PATCHES = 1024 };
typedef struct {
    struct patch items[MOST_PATCHES];
    size_t count;
} patch_list;

// Every program's start goes through thousands of symbols, so most are turned away by one letter.
static bool is_named_for_cuda(const char *name) {
    while (*name == '_') name++;
    return *name == 'c' && strncmp(name, "cuda", strlen("cuda")) == 0;
}

// The major version of the runtime within a file, or 0 if it has none.
static unsigned runtime_major(const struct elf_symbols *symbols) {
    bool found = false;
    unsigned major = 13;
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(symbols, i, &symbol)); i++) {
        if (!is_function(&symbol) || !is_named_for_cuda(name)) continue;
        if (strcmp(name, "__cudaRegisterFatBinary") == 0) found = true;
        if (strcmp(name, "cudaGetDeviceProperties_v2") == 0) major = MIN(major, 12);
        if (strcmp(name, "__cudaRegisterTexture") == 0) major = 11;
    }
    return found ? major : 0;
}

// Whether a file has given its kernels to its own runtime, as when that is what loads us. Ours would never hear of
// them, and would later be handed the other's handles. nvcc and clang keep those in variables of these names.
static bool has_registered(const struct dl_phdr_info *object, const struct elf_symbols *symbols) {
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = elf_symbol(symbols, i, &symbol)); i++)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size == sizeof(void *) &&
            (strstr(name, "__cudaFatCubinHandle") || strstr(name, "__cuda_gpubin_handle")) &&
            lies_in(object, PF_R | PF_W, symbol.st_value, sizeof(void *)) &&
            *(void *const *)(object->dlpi_addr + symbol.st_value))
            return true;
    return false;
}

// A place in a hash table of one runtime's entry points.
struct listed_entry {
    uint16_t number; // plus one
    bool is_planned;
};
enum { LISTED_ENTRIES = 2 * MOST_PATCHES };

static struct listed_entry *place_for(struct listed_entry *table, const char *name) {
    for (uint64_t i = names_hash(name, strlen(name));; i++) {
        struct listed_entry *listed = &table[i % LISTED_ENTRIES];
        if (!listed->number || strcmp(first_entry_point[listed->number - 1].name, name) == 0) return listed;
    }
}

static bool plan_patches(const struct dl_phdr_info *object, const struct elf_symbols *symbols, unsigned major,
                         patch_list *patches, struct reason *why) {
    struct listed_entry table[LISTED_ENTRIES] = {0};
    for (const struct entry_point *entry = first_entry_point; entry < last_entry_point; entry++)
        if (entry->major == major) place_for(table, entry->name)->number = entry - first_entry_point + 1;
    patches->count = 0;
    Elf64_Sym symbol;
    // The program may have static functions of the same names, as the headers give it with --default-stream per-thread.
    // The runtime's stand later in the table.
    for (size_t i = symbols->count; i--;) {
        const char *name = elf_symbol(symbols, i, &symbol);
        struct listed_entry *listed = is_function(&symbol) && is_named_for_cuda(name) ? place_for(table, name) : NULL;
        if (!listed || !listed->number || listed->is_planned) continue;
        listed->is_planned = true;
        uint8_t *code = place_for_jump(object, symbols, &symbol);
        if (!code || patches->count == COUNT_OF(patches->items)) return because(why, "its %s cannot be patched", name);
        if (!is_patched(code))
            patches->items[patches->count++] =
                (struct patch){.code = code, .target = (const void *)first_entry_point[listed->number - 1].function};
    }
    return true;
}

static bool is_nvidias_shared_runtime(const struct dl_phdr_info *object) {
    return strncmp(basename(object->dlpi_name), "libcudart", strlen("libcudart")) == 0 &&
           !lies_in(object, PF_R | PF_X, (uintptr_t)is_nvidias_shared_runtime - object->dlpi_addr, 1);
}

static bool take_over_runtime(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why) {
    struct elf_symbols symbols = is_nvidias_shared_runtime(object) ? elf_dynamic_symbols(elf) : elf_symbols(elf);
    unsigned major = runtime_major(&symbols);
    // A stripped runtime cannot be seen. When it looks for the driver, our stand-in for that gives the advice.
    if (!major) return true;
    if (major < 12) return because(why, "it is older than CUDA 12");
    if (!can_patch(object, elf, why)) return false;
    // If its own runtime is ever used, our stand-in for the driver gives the advice.
    if (has_registered(object, &symbols)) return true;
    static patch_list patches;
    return plan_patches(object, &symbols, major, &patches, why) && apply_patches(patches.items, patches.count, why);
}

// The loader's lock, which is held during this, guards the static variables here.
static int visit_object(struct dl_phdr_info *object, size_t size, void *position) {
    (void)size;
    // New objects join the end of the list. An unloading shifts it, and then all are visited again.
    static struct {
        size_t objects;
        unsigned long long unloadings;
    } seen;
    if (object->dlpi_subs != seen.unloadings) seen.objects = 0;
    seen.unloadings = object->dlpi_subs;
    if (++*(size_t *)position <= seen.objects) return 0;
    seen.objects++;

    bool is_program = !object->dlpi_name[0];
    struct bytes file = map_file(is_program ? "/proc/self/exe" : object->dlpi_name);
    struct elf elf;
    struct reason why;
    const char *name = is_program ? program_invocation_name : object->dlpi_name;
    bool is_elf = elf_open(&elf, file);
    if (is_elf && !take_over_runtime(object, &elf, &why))
        say_error("cannot take over the CUDA runtime in %s: %s; link with nvcc -cudart shared, from CUDA 12 or 13",
                  name, why.text);
    if (is_elf && !take_over_closed_libraries(object, &elf, &why))
        say_error("cannot take over NVIDIA's library in %s: %s", name, why.text);
    if (is_elf && !stand_before_compiler(object, &elf, &why))
        say_warning("kernels that %s compiles may lack their PTX or their source: %s", name, why.text);
    unmap_file(file);
    return 0;
}

// Every object's _init calls __gmon_start__, if anyone defines it, before that object's constructors register their
// kernels: also after dlopen. A program built with -pg defines it itself, and is served by the constructor.
EXPORT void take_over_new_objects(void) __asm__("__gmon_start__");
__attribute__((no_sanitize("address", "thread"))) void take_over_new_objects(void) {
    // In a sanitized build, this comes before the sanitizer's own start.
    extern void __asan_init(void) __attribute__((weak)), __tsan_init(void) __attribute__((weak));
    if (__asan_init) __asan_init();
    if (__tsan_init) __tsan_init();
    int error = errno;
    size_t position = 0;
    dl_iterate_phdr(visit_object, &position);
    errno = error;
}

__attribute__((constructor)) static void take_over_at_start(void) {
    size_t position = 0;
    dl_iterate_phdr(visit_object, &position);
}

// Finds the PTX in fat binaries, the containers in which nvcc embeds device code in a program.
#pragma once

#include "base/array.h"
#include "base/diag.h"
#include "base/names.h"
#include "device/code/fatbin/elf.h"
#include "device/code/usage.h"

// The most that the PTX and cubin of one module may take together, once decompressed.
#define FATBIN_MAX_BYTES (UINT64_C(1) << 30)

struct ptx_unit {
    char *text; // ends in a NUL
    size_t length;
};

// One module: the PTX of a source file or, with -rdc, of all the files that were linked together. The options that
// ptxas has for a unit stand at the end of its text.
struct device_code {
    ARRAY(struct ptx_unit) units;
    // Each is as 90 for sm_90, or 0 if there is no such code.
    unsigned cubin_architecture;    // of the cubin that hardware would run
    unsigned stand_in_architecture; // of PTX that is newer than what that was made from
    unsigned foreign_architecture;  // of code that hardware would refuse
    bool is_kept_by_cubin;          // some of the PTX was found within one
    void *cubin;                    // holds the names in `usages`
    struct tw_usages usages;        // of its kernels, if hardware would run a cubin
    char *gap;                      // why one of the linked files is left out, or NULL
};

struct device_modules {
    ARRAY_FIELDS(struct device_code);
};

// What decides the code that a GPU runs.
struct target {
    unsigned architecture;
    bool ignores_cubins, forbids_jit;
    bool prefers_ptx;        // to a cubin for an older minor version
    const char *jit_options; // ptxas's, for PTX that the driver would compile; may be NULL
};

// As CUDA's environment variables make it.
struct target target_for(unsigned architecture);

enum fatbin_status { FATBIN_OK, FATBIN_NO_PTX, FATBIN_NEWER_PTX, FATBIN_JIT_FORBIDDEN, FATBIN_DAMAGED };

// Reads the module that suits the target. Each container is a fat binary or bare PTX, and may be followed by other
// bytes. With -rdc, `objects` are the containers of the files that went into `linked`, which may be left empty. On
// failure there is nothing to free.
enum fatbin_status fatbin_read(struct bytes linked, const struct bytes *objects, size_t object_count,
                               struct target target, struct device_code *code, struct reason *why);
// The bytes that the container at the start of `data` takes, or 0 if there is none.
size_t fatbin_size(struct bytes data);
bool is_fatbin(struct bytes data);
void device_code_free(struct device_code *code);
// Whether a GPU runs cubins of that architecture.
static inline bool runs_cubins_of(unsigned gpu, unsigned cubin) { return cubin / 10 == gpu / 10 && cubin <= gpu; }

// An image is what a program loads or links at run time: a fat binary, PTX, or a cubin that has kept its PTX.

// Stands before each file of PTX that has been linked. Such an image stands in for a cubin.
#define IMAGE_UNIT_SEPARATOR '\f'
// An image comes with no size, so this goes by its own account. It gives nothing past FATBIN_MAX_BYTES.
struct bytes image_at(const void *start);
// Also takes a host's object file. On failure there is nothing to free.
enum fatbin_status image_read(struct bytes image, struct target target, struct device_code *code, struct reason *why);

// Reads every module of an executable, a shared library or an object file, and fails if none has PTX.
bool fatbin_read_file(const char *path, struct target target, struct device_modules *modules, struct reason *why);
enum fatbin_status fatbin_read_elf(struct bytes file, struct target target, struct device_modules *modules,
                                   struct reason *why);
void device_modules_free(struct device_modules *modules);

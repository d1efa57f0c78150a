#include "ir/source.h"

#include <string.h>

// The toolkit may be installed anywhere, so its headers are known by their own names.
static bool is_foreign(const char *path) {
    static const char *const marks[] = {
        "/usr/include/",     "/usr/lib/",
        "-linux/include/",   "/include/crt/",
        "/include/cccl/",    "/include/cub/",
        "/include/thrust/",  "/include/cuda/",
        "/include/sm_",      "/include/device_",
        "/include/cuda_fp",  "/include/cuda_bf",
        "/include/c++/",     "/include/cooperative_groups",
        "/include/curand",   "__clang_cuda_",
        "/triton/language/", "/_inductor/runtime/",
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(path, marks[i])) return true;
    return false;
}

const struct ir_source *ir_own_source(const struct ir_inst *inst) {
    const struct ir_source *source = inst->source;
    while (source && source->inlined_at && is_foreign(source->file)) source = source->inlined_at;
    return source;
}

const char *ir_unit_name(struct arena *arena, size_t unit, size_t count) {
    char name[32];
    return count == 1 ? PTX_FILE : arena_string(arena, name, snprintf(name, sizeof name, "<ptx %zu>", unit + 1));
}

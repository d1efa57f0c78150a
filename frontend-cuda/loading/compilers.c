// NVRTC and nvJitLink make cubins, which keep their PTX only under -lineinfo. These stand in front of NVIDIA's
// functions to add that flag, as `twinwarp run` does for nvcc. The flag changes no code.
#include "base/alloc.h"
#include "base/diag.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { NVRTC_INTERNAL_ERROR = 11, NVJITLINK_INTERNAL_ERROR = 6 };

typedef int takes_options(void *object, int count, const char *const *options);

// The library may have been opened privately, where RTLD_NEXT does not look.
static takes_options *find_original(const char *library, const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    for (int major = 13; !found && major >= 12; major--) {
        char file[32];
        snprintf(file, sizeof file, "%s.so.%d", library, major);
        void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        found = dlsym(handle, name);
        dlclose(handle);
    }
    if (!found) say_error("%s needs NVIDIA's %s, of CUDA 12 or 13, and the program has not loaded it", name, library);
    return (takes_options *)found;
}

static bool keeps_ptx(const char *option) {
    static const char *const flags[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"};
    for (size_t i = 0; option && i < COUNT_OF(flags); i++)
        if (!strcmp(option, flags[i])) return true;
    return false;
}

static int call_with_line_info(takes_options *original, void *object, int count, const char *const *options) {
    bool as_given = count < 0 || (count && !options);
    for (int i = 0; !as_given && i < count; i++) as_given = keeps_ptx(options[i]);
    if (as_given) return original(object, count, options);
    const char **extended = NEW_ARRAY(const char *, count + 1);
    for (int i = 0; i < count; i++) extended[i] = options[i];
    extended[count] = "-lineinfo";
    int result = original(object, count + 1, extended);
    free(extended);
    return result;
}

#define WITH_LINE_INFO(library, name, failure)                                                                         \
    EXPORT int name(void *object, int count, const char *const *options) {                                             \
        takes_options *original = find_original(library, #name);                                                       \
        return original ? call_with_line_info(original, object, count, options) : (failure);                           \
    }
#define LINKER(name) WITH_LINE_INFO("libnvJitLink", name, NVJITLINK_INTERNAL_ERROR)

WITH_LINE_INFO("libnvrtc", nvrtcCompileProgram, NVRTC_INTERNAL_ERROR)
// Its header calls the name that has the toolkit's version in it.
LINKER(nvJitLinkCreate)
// clang-format off
#define LINKERS_OF(major)                                                                                              \
    LINKER(__nvJitLinkCreate_##major##_0) LINKER(__nvJitLinkCreate_##major##_1) LINKER(__nvJitLinkCreate_##major##_2) \
    LINKER(__nvJitLinkCreate_##major##_3) LINKER(__nvJitLinkCreate_##major##_4) LINKER(__nvJitLinkCreate_##major##_5) \
    LINKER(__nvJitLinkCreate_##major##_6) LINKER(__nvJitLinkCreate_##major##_7) LINKER(__nvJitLinkCreate_##major##_8) \
    LINKER(__nvJitLinkCreate_##major##_9)
LINKERS_OF(12)
LINKERS_OF(13)
// clang-format on

#include "device/code/kernel_name.h"

#include "base/alloc.h"

#include <demangle.h>
#include <string.h>

// With -rdc, nvcc puts a prefix that names the object file before the mangled name of a static kernel.
static const char *without_module_prefix(const char *name) {
    const char *mangled = strstr(name, "__Z");
    return mangled && !strncmp(name, "__nv_static_", strlen("__nv_static_")) ? mangled + 1 : name;
}

// Numba puts its compiler's settings in tags such as [abi:v1].
static char *without_tags(char *name) {
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return name;
}

char *kernel_display_name(const char *mangled) {
    return without_tags(cplus_demangle_v3(without_module_prefix(mangled), DMGL_NO_OPTS) ?: must_strdup(mangled));
}

#include "device/code/kernel_name.h"

#include "base/alloc.h"
#include "base/host/stack.h"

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

// The demangler keeps its whole tree on the stack, and by default refuses names as long as CUTLASS's for that reason.
enum { LONGEST_DEMANGLED = 1 << 14 };

static void demangle(void *name) { *(char **)name = cplus_demangle_v3(*(const char **)name, DMGL_NO_RECURSE_LIMIT); }

char *kernel_display_name(const char *mangled) {
    char *name = (char *)without_module_prefix(mangled);
    if (strlen(name) > LONGEST_DEMANGLED) return must_strdup(mangled);
    on_large_stack(demangle, (void *)&name);
    return without_tags(name ?: must_strdup(mangled));
}

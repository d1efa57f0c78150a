// An installed twinwarp.icd holds an absolute path, which a move of the folder breaks. A second entry therefore names
// this library, to be found through LD_LIBRARY_PATH. It offers the platform only when the first entry does not, since
// a loader would otherwise list it twice.
#include "base/alloc.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool first_entry_works(int folder_length, const char *folder) {
    char *name = must_format("%.*s../../etc/OpenCL/vendors/twinwarp.icd", folder_length, folder), path[PATH_MAX] = "";
    FILE *entry = fopen(name, "re");
    free(name);
    if (!entry) return false;
    bool is_read = fgets(path, sizeof path, entry);
    fclose(entry);
    path[strcspn(path, "\n")] = 0;
    return is_read && !access(path, R_OK);
}

// A loader asks for every other function through this one, and passes over a library that has none.
EXPORT void *clGetExtensionFunctionAddress(const char *name) {
    Dl_info self;
    if (!dladdr((void *)first_entry_works, &self)) return NULL;
    int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
    if (first_entry_works(folder_length, self.dli_fname)) return NULL;
    char *path = must_format("%.*slibtwinwarp-icd.so", folder_length, self.dli_fname);
    void *driver = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    free(path);
    return driver ? dlsym(driver, name) : NULL;
}

#include "device/ranges/range_names.h"

#include "base/alloc.h"

#include <string.h>

int range_name_length(const char *name) {
    static const char *const additions[] = {", seq = ", ", op_id = ", ", sizes = "};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        const char *found = strstr(name, additions[i]);
        if (found) length = MIN(length, (size_t)(found - name));
    }
    return (int)length;
}

bool range_name_matches(const regex_t *pattern, const char *name) {
    if (!regexec(pattern, name, 0, NULL, 0)) return true;
    char *bare = must_format("%.*s", range_name_length(name), name);
    bool matches = !regexec(pattern, bare, 0, NULL, 0);
    free(bare);
    return matches;
}

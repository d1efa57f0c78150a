// A plug-in that is linked with the files of the built-in schedulers and replacement policies. It names each copy-NAME.
#include "timing/policy/plugin.h"

#include <stdio.h>

// Those of other kinds are not linked, and stay NULL.
#define POLICY(name, meaning) extern const struct tw_policy name __attribute__((weak));
#include "timing/policy/builtin/policies.def"
#undef POLICY

static const struct tw_policy *const originals[] = {
#define POLICY(name, meaning) &(name),
#include "timing/policy/builtin/policies.def"
#undef POLICY
};

enum { MOST = sizeof originals / sizeof(struct tw_policy *) };
static const struct tw_policy *policies[MOST + 1];

__attribute__((constructor)) static void copy_policies(void) {
    static struct tw_policy copies[MOST];
    static char names[MOST][48];
    for (size_t i = 0, count = 0; i < MOST; i++) {
        if (!originals[i]) continue;
        snprintf(names[i], sizeof names[i], "copy-%s", originals[i]->name);
        copies[i] = *originals[i];
        copies[i].name = names[i];
        policies[count++] = &copies[i];
    }
}

TW_PLUGIN(.name = "copies", .policies = policies);

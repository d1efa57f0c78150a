// Finds the kernels of two runs that are one kernel, though their names may differ.
#pragma once

#include "cli/analysis/recording.h"

// Why two kernels were paired. Where names differ in several ways, it is the last of those.
enum likeness { SAME_NAME, AS_ASKED, BY_NAMESPACE, BY_SPELLING, BY_SUFFIX, BY_TEMPLATE, BY_VARIANT, LIKENESS_COUNT };
extern const struct likeness_form {
    const char *key;        // in JSON and CSV
    const char *difference; // between the names; NULL if the pairing needs no mention
} likenesses[LIKENESS_COUNT];

// A family is the kernels whose launches pair with each other, or a kernel that has no namesake.
struct families {
    uint32_t *of_group[2];
    ARRAY(enum likeness) likeness; // by family
};

struct rename {
    const char *names[2];
};

void find_families(struct families *families, const struct recording *const runs[2], const struct rename *renames,
                   size_t rename_count);
void families_free(struct families *families);

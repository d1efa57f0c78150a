// Whether two launches wrote the same results, from the digests in their profiles.
#pragma once

#include "cli/analysis/recording.h"

// In the order in which they outweigh each other when launches are taken together.
enum agreement {
    RESULTS_NONE, // neither wrote anything
    RESULTS_SAME,
    RESULTS_REORDERED, // the same, but for the order of the arguments or that of the allocations
    RESULTS_UNKNOWN,
    RESULTS_ROUNDED, // floating-point numbers differ, and by little
    RESULTS_UNLIKE,  // in how much was written
    RESULTS_DIFFER,
    AGREEMENT_COUNT
};
extern const char *const agreement_names[AGREEMENT_COUNT]; // in JSON and CSV

struct results_verdict {
    enum agreement agreement;
    char detail[192]; // how they differ; may be empty
};

struct results_verdict compare_results(const struct recorded_launch *a, const struct recorded_launch *b);

static inline bool are_same(enum agreement agreement) { return agreement < RESULTS_UNKNOWN; }
static inline bool are_different(enum agreement agreement) { return agreement > RESULTS_UNKNOWN; }

// Why one run of a kernel took longer than another, as far as their counters show.
#pragma once

#include "cli/analysis/words.h"

struct gap {
    const struct measures *slow, *fast;
    const struct dialect *terms; // the slower one's
};

struct cause {
    const char *name; // in JSON and CSV; NULL if there is none
    double share;     // of the gap, that it could account for
    char text[256];
};

// The most basic of the causes that could account for much of the gap.
struct cause find_cause(struct gap gap);
// Where the time went, for when there is no cause to name: idle SMs, or the stall that grew most.
struct cause find_symptom(struct gap gap);

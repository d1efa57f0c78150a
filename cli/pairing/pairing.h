// Pairs the launches of two recordings: the nth launch of a kernel in one with its nth in the other.
#pragma once

#include "cli/pairing/rules.h"

struct launch_pair {
    const struct recorded_launch *a, *b; // one is NULL if the other has no partner
    uint32_t kernel_pair;
};

// The pairs between one group of each recording, or the launches of one group that have no partner.
struct kernel_pair {
    const struct kernel_group *a, *b;
    uint32_t family;
    const struct stage *stage; // or NULL
    ARRAY(const struct launch_pair *) pairs;
};

struct pairing {
    const struct recording *runs[2];
    const char *letters[2];
    struct families families;
    ARRAY(struct launch_pair) launches; // in A's order, and then what is left of B
    ARRAY(struct kernel_pair) kernels;
    double sum_ns[2]; // the time of each side's timed launches, paired or not
};

// Leaves out a rename that does not name a kernel of each. `letter` is B's.
void pair_launches(struct pairing *pairing, const struct recording *a, const struct recording *b, const char *letter,
                   const struct pairing_rules *rules);
void pairing_free(struct pairing *pairing);

static inline bool is_paired(const struct kernel_pair *kernel) { return kernel->a && kernel->b; }
// Only for one that is paired.
static inline const struct likeness_form *likeness_of_pair(const struct pairing *pairing,
                                                           const struct kernel_pair *kernel) {
    return &likenesses[pairing->families.likeness.items[kernel->family]];
}

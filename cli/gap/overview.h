// Two runs as wholes: where each one's time went, and which parts make the gap.
#pragma once

#include "cli/gap/comparison.h"
#include "cli/pairing/steps.h"

struct part_side {
    size_t launches;
    double instructions;
    double own_ns;     // the sum of the launches' times
    double elapsed_ns; // their part of the run's
    double step_ns;    // and of the mean step's
};

// A row of the ranking: a kernel with its namesakes, a stage, a library's kernels that have no partner, or a range.
struct part {
    enum part_kind { PART_KERNEL, PART_STAGE, PART_LIBRARY, PART_RANGE } kind;
    const char *name, *short_name;
    const char *library; // if a stand-in has a share in it
    struct part_side of[2];
    double gap;            // B's less A's, in what they are ranked by
    ARRAY(size_t) kernels; // in the pairing; a range has none
};

struct overview {
    const struct pairing *pairing;
    const char *labels[2];          // the APIs if the runs differ in that, and otherwise the files' letters
    struct comparison *comparisons; // by kernel pair; one that lacks a side has only the other's group and measures
    enum ranking { BY_ELAPSED, BY_STEP, BY_INSTRUCTIONS } ranking;
    bool has_steps;
    struct steps steps[2];
    ARRAY(struct part) parts;     // the largest gap first
    ARRAY(size_t) ranked_kernels; // of the pairing, by their own gaps
    struct arena texts;
};

void make_overview(struct overview *overview, const struct pairing *pairing);
void overview_free(struct overview *overview);

// The comparison that accounts for most of its gap, or NULL if it has no pair.
const struct comparison *main_comparison(const struct overview *overview, const struct part *part);
static inline bool has_times(const struct overview *overview) { return overview->ranking != BY_INSTRUCTIONS; }

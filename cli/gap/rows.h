// The rows of the first screen's tables and the remarks on them, for the terminal and the report alike.
#pragma once

#include "cli/gap/overview.h"

struct time_row {
    const char *key; // in JSON
    char label[128];
    bool is_part; // of the last row before it that is not
    double ns[2]; // NaN where a run has no such thing
};
typedef ARRAY(struct time_row) time_rows;

// The elapsed time and the steps, with their parts. There are none without times.
time_rows time_rows_of(const struct overview *overview);

// What the ranking's columns show of a part: times or, if there are none, instructions.
struct part_figures {
    enum unit unit;
    double own[2];  // NaN in a run that lacks it
    double gap;     // its part of the whole
    double step_ns; // and of the mean step's; NaN without steps
};
struct part_figures figures_of_part(const struct overview *overview, const struct part *part);
const char *heading_of_parts(const struct overview *overview);

// Such as "only in CUDA; twinwarp's stand-in". It may be empty. The caller frees it.
char *remark_on_part(const struct overview *overview, const struct part *part);
// A sentence if much of its part of the gap is due to overlap, or NULL. The caller frees it.
char *remark_on_overlap(const struct overview *overview, const struct part *part);
// Such as "k_cuda with k_opencl, which differ in an API's suffix", or NULL. The caller frees it.
char *remark_on_pairing(const struct comparison *comparison);

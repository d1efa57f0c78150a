// The figures that people read of a launch or a kernel, in the order in which they are shown.
#pragma once

#include "cli/analysis/words.h"

#include <math.h>

struct figure {
    const char *section, *label;
    char key[64]; // in JSON and CSV
    enum unit unit;
    double value; // NaN if the records do not give it
};

enum { MAX_FIGURES = 32 + BREAKDOWN_COUNT * MAX_PARTS };

// Once all files are loaded, any two lists have the same figures in the same places.
struct figures {
    struct figure items[MAX_FIGURES];
    size_t count;
};

void list_figures(struct figures *figures, const struct measures *measures);
// The value from which a figure is worth a row: the parts of a breakdown are left out while they round to zero.
double least_shown(const struct figure *figure);
bool figures_are_shown(const struct figure *a, const struct figure *b);

// Groups of stalls, for sum_of_parts.
#define MEMORY_STALLS "long_scoreboard lg_throttle membar"
#define SHARED_STALLS "short_scoreboard mio_throttle"
#define ARITHMETIC_STALLS "wait gmma math_pipe_throttle short_scoreboard not_selected branch_resolving no_instruction"

// Rates that the explanations use too.
static inline double percent_of(const struct measures *measures, enum measure part, enum measure whole) {
    return 100 * measures->of[part] / measures->of[whole];
}
static inline double active_lanes(const struct measures *measures) {
    return measures->of[M_THREAD_INSTRUCTIONS] / measures->of[M_INSTRUCTIONS];
}
static inline double passes_per_access(const struct measures *measures) {
    double passes = measures->of[M_SHARED_PASSES];
    return passes ? passes / (passes - measures->of[M_BANK_CONFLICTS]) : 1;
}
static inline double occupancy(const struct measures *measures) {
    return percent_of(measures, M_WARP_CYCLES, M_WARP_SLOTS);
}
// These two are means over the running time, where a kernel's launches differ.
static inline double used_sms(const struct measures *measures) {
    return measures->of[M_USED_SM_NS] / measures->of[M_RUNNING_NS];
}
static inline double waves(const struct measures *measures) {
    return measures->of[M_WAVE_NS] / measures->of[M_RUNNING_NS];
}
// That the average SM has while it has any.
static inline double resident_warps(const struct measures *measures) {
    return measures->of[M_WARP_CYCLES] / measures->of[M_SM_CYCLES];
}
static inline double held_share(const struct measures *measures) {
    return percent_of(measures, M_HELD_CYCLES, M_WARP_CYCLES);
}
static inline double shared_bytes(const struct measures *measures) {
    return mean_of(measures, M_STATIC_SHARED) + mean_of(measures, M_DYNAMIC_SHARED);
}
// The share of the running time for which a resource would be busy at its peak rate.
static inline double utilisation(const struct measures *measures, enum resource resource) {
    return 100 * busy_ns(measures, resource) / measures->of[M_RUNNING_NS];
}
// The share of the running time for which the average SM that is used has no warp.
static inline double idle_share(const struct measures *measures) {
    return fmax(0, 100 - percent_of(measures, M_ACTIVE_NS, M_RUNNING_NS));
}
// A warp that has run its last instruction stays until its atomics are done. No stall counts those cycles.
static inline double ending_cycles(const struct measures *measures) {
    return fmax(0, measures->of[M_WARP_CYCLES] - measures->of[M_INSTRUCTIONS] - sum_of_parts(measures, STALLS, NULL));
}
// Some cycles of waiting, as a share of all that the warps waited.
static inline double waiting_share(const struct measures *measures, double cycles) {
    return 100 * cycles / (sum_of_parts(measures, STALLS, NULL) + ending_cycles(measures));
}
static inline double stall_share(const struct measures *measures, size_t part) {
    return waiting_share(measures, measures->of[part_measure(STALLS, part)]);
}
enum resource busiest_resource(const struct measures *measures);
static const enum measure block_limits[] = {M_LIMIT_WARPS, M_LIMIT_BLOCKS, M_LIMIT_REGISTERS, M_LIMIT_SHARED};
// Which of those lets an SM hold the fewest blocks.
enum measure occupancy_limit(const struct measures *measures);

// The step that an iterative program repeats, and its times in each of two runs.
#pragma once

#include "cli/pairing/pairing.h"

struct steps {
    size_t count, usual_count; // the usual ones have just the launches that most have
    size_t usual_launches;
    double from_ns, to_ns; // what is outside these is the set-up and the end
    double usual_ns;       // the median
    double unusual_ns;     // the mean of the others, or NaN
    // The kernel that adds most to the others, or NULL, and the steps from one that has it to the next, or 0 if
    // that varies.
    const char *extra_kernel;
    size_t extra_interval;
};

// Looks at the timed launches of each run's busiest process. False if no step repeats in both.
bool find_steps(const struct pairing *pairing, struct steps steps[2]);

static inline double mean_step_ns(const struct steps *steps) {
    return (steps->to_ns - steps->from_ns) / (double)steps->count;
}
static inline bool is_in_steps(const struct steps *steps, const struct recorded_launch *launch) {
    return launch->activity.start_ns >= steps->from_ns && launch->activity.start_ns < steps->to_ns;
}

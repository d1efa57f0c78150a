// Finds the step that repeats in two sequences of launches, in time and memory that grow with their lengths.
#pragma once

#include "base/array.h"

struct sequence {
    const uint32_t *kernels; // each launch's, as a number that both sequences share
    size_t length;
};

struct period {
    ARRAY(size_t) starts; // of each step, and then the end of the last
    bool *is_usual;       // by step: whether it has just the launches that most have
    uint32_t *usual;      // by kernel: its launches in such a step
};

// Leaves the periods zeroed if nothing repeats in both.
bool find_periods(const struct sequence sequences[2], size_t kernel_count, struct period periods[2]);
void period_free(struct period *period);

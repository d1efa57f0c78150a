// The options with which a program has the driver compile and link PTX.
#pragma once

#include "device/code/fatbin/fatbin.h"
#include "frontend-cuda/common/runtime.h"

// As the program gives them, in two lists. Some of the values are results.
struct jit_options {
    unsigned count;
    const unsigned *keys;
    void **values;
};

// What they ask of the compiler. Zero is the default.
struct jit_choices {
    bool prefers_ptx;
    char ptxas[320]; // options, with room for those of a link and of one of its inputs
};

struct jit_log {
    char *text;
    unsigned room;
    void **length;
};

// It points at the places of the results, which the program keeps for as long as a link lasts, and at nothing else.
struct jit {
    struct jit_choices choices;
    struct jit_log info, errors;
    void **wall_time;
    bool is_verbose;
};

enum jit_use { JIT_LOADING, JIT_LINKING };

// Adds to what `jit` holds.
cuda_error read_jit_options(struct jit_options options, enum jit_use use, struct jit *jit);
// It points into `choices`.
struct target jit_target(const struct jit_choices *choices, const struct device *device);
// Writes the logs and the time. `outcome` is a verbose log's line, or an error's reason, which is reported too.
cuda_error finish_jit(const struct jit *jit, cuda_error error, const struct reason *outcome);

// The part that an instruction plays in races and in synchronisation.
#pragma once

#include "ir/exec/core.h"

// Volatile accesses of data race with each other, but not with atomic ones. A volatile read of a flag counts as atomic.
enum __attribute__((packed)) strength { PLAIN, VOLATILE, ATOMIC, STRENGTHS };

struct role {
    bool is_known;
    enum strength strength;
    bool spans_device; // its scope, or the fence's
    bool fences;       // before its access, if it has one
    bool acquires, releases;
    bool has_holes; // a load of which some elements are thrown away
};

struct role role_of(const struct exec_launch *launch, const struct exec_op *op);

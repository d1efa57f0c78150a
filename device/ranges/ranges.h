// The NVTX ranges that a command is given in.
#pragma once

#include "base/util.h"

// The innermost of a nest of ranges. Equal nests are one object, which lasts as long as the process. NULL is none.
struct tw_range {
    const struct tw_range *outer;
    const char *name;
    unsigned depth; // 1 for an outermost one
};

// Those that this thread has pushed and those that any has started, in the order in which they began, but without
// those that they have in common with `earlier`.
EXPORT const struct tw_range *tw_open_ranges(const struct tw_range *earlier);
// The nest `inner`, put inside `outer`.
const struct tw_range *ranges_within(const struct tw_range *outer, const struct tw_range *inner);

// For nvtx.c. A domain is a text from keep_range_text, or NULL for the default one. Each domain has a stack of its own.
// Pushing and popping return that range's depth in it, from 0, or -1 if there is none to pop.
int range_push(const char *domain, const char *name);
int range_pop(const char *domain);
// Returns a number that is not 0.
uint64_t range_start(const char *domain, const char *name);
void range_end(uint64_t number);
// Equal texts get one copy, which lasts as long as the process.
const char *keep_range_text(const char *text);

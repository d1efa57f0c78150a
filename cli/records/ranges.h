// Choosing and grouping records by the NVTX ranges that their commands were given in.
#pragma once

#include "base/util.h"

#include <jansson.h>
#include <regex.h>

// The two options, for the commands that take them.
#define RANGE_OPTION                                                                                                   \
    { "range", "REGEX", "only what ran within an NVTX range that matches" }
#define BY_RANGE_OPTION                                                                                                \
    { "by-range", "DEPTH", "group the launches by their NVTX ranges: so many levels, or 'innermost'" }

enum { INNERMOST = -1, ALL_LEVELS = INT32_MAX };

// A zeroed view takes all, and groups nothing.
struct range_view {
    bool selects;
    regex_t wanted;
    int depth; // or INNERMOST
};

// From the options' values, either of which may be NULL. It says what is wrong and exits.
void range_view_or_exit(struct range_view *view, const char *pattern, const char *depth);
void range_view_free(struct range_view *view);

bool is_in_wanted_range(const struct range_view *view, const json_t *record);
// The name of the record's group, such as "forward / layer 1", or NULL for a depth of 0. The caller frees it.
char *range_label(int depth, const json_t *record);

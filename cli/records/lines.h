// Reads a file's lines, plain or compressed. zlib's own reader stops at a member that was cut short or damaged; this
// one goes on with the next.
#pragma once

#include "base/util.h"

struct line {
    const char *text; // ends in a NUL, in place of the newline
    size_t length;
    bool is_whole; // it had a newline
};

// Returns whether to go on.
typedef bool line_visitor(void *context, struct line line);

// Returns false with errno if the file cannot be read. `has_gaps` tells whether compressed text was lost.
bool each_line(const char *path, line_visitor *visit, void *context, bool *has_gaps);

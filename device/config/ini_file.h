// The INI syntax of configurations and studies, which the library inih reads.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/diag.h"

struct entry {
    const char *section; // empty before the first heading
    const char *name;    // NULL for a heading
    char *value;         // the end of a copy of the line, with any comment: each format says where one may start
    unsigned line;
};

typedef ARRAY(struct entry) entries;

// Adds the headings and entries of `text`, whose strings are put in the arena. A failure names `file` and the line.
bool read_ini(const char *file, const char *text, struct arena *arena, entries *found, struct reason *why);

// The source of two kernels side by side: lines that read the same are one line, wherever they stand.
#pragma once

#include "cli/analysis/recording.h"

// The kinds of instruction that a profile counts for a line. What is left is branches, barriers and the like.
static const char *const instruction_kinds[] = {"integer", "float", "double", "special", "memory", "other"};
enum { KIND_COUNT = COUNT_OF(instruction_kinds) };

struct line_cost {
    unsigned long number; // of the first line with that text; 0 if the listing has none
    double instructions;
    double kinds[KIND_COUNT]; // NaN if the records lack them
    double ns;                // of the kernel's running time, by the cycles that warps spent on it
};

struct source_line {
    const char *text;
    const char *key;        // without spaces or comment
    const char *other_text; // B's, if it has the other API's words for the same; or NULL
    struct line_cost of[2];
};

struct source_lines {
    ARRAY(struct source_line) lines; // by their part of the gap, the largest first
    struct arena texts;
};

// One side: some launches of a group, and their sum.
struct profiled {
    const struct recording *run;
    const struct kernel_group *group;
    const struct measures *measures;
};

// There are none unless both have a profile with source text.
struct source_lines pair_source_lines(const struct profiled sides[2]);
void source_lines_free(struct source_lines *source);

// Whether the difference is a notable share of a kernel that has these measures.
bool differs_in_cost(const struct source_line *line, const struct measures *measures);
static inline bool is_in_both(const struct source_line *line) { return line->of[0].number && line->of[1].number; }
static inline double line_gap_ns(const struct source_line *line) { return line->of[1].ns - line->of[0].ns; }

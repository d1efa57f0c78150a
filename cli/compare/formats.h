// The forms in which `twinwarp compare` prints, on stdout.
#pragma once

#include "cli/gap/overview.h"

struct request {
    const struct overview *overview;
    bool is_whole;      // no --kernel has left any out
    bool wants_details; // of each kernel
    bool wants_each;    // pair of launches apart
};

void print_text(const struct request *request);
void print_json(const struct request *request);
void print_csv(const struct request *request);

// The parts of the text. A first screen that details follow lists everything, and explains nothing.
void print_first_screen(const struct overview *overview, bool has_sequel);
// The kernels that were paired though their names differ.
void print_pairings(const struct overview *overview, size_t most);
enum detail { WHAT_DIFFERS, EVERYTHING };
void print_comparison(const struct comparison *comparison, enum detail detail);

typedef void comparison_visitor(void *context, const struct comparison *comparison);
// Visits those of the paired kernels or, if the request is for each, of their launches.
void each_comparison(const struct request *request, comparison_visitor *visit, void *context);

// The stretch of a function's code over which each register may hold a value that is still to be read. Lanes never
// share storage, so a thread's own liveness is all that counts, however its warp diverges.
#pragma once

#include "ir/passes/analysis/cfg.h"

struct lifetime {
    uint32_t index;
    uint32_t first, last; // instructions; first is past last in a register that is never mentioned
    block_list exposed;   // while they are being found: blocks that may read a value from before them,
    block_list killing;   // and blocks that surely overwrite it
};

// One for each register. The caller frees the array.
struct lifetime *find_lifetimes(struct ir_function *function, const struct cfg *cfg);

// Linear scan: in the order of their starts, lifetimes take the first places that are free.
typedef struct {
    ARRAY_FIELDS(uint32_t); // for each place, the first instruction at which it is free
    uint32_t rover;         // where the search among the far places goes on
} register_file;
void sort_by_start(struct lifetime *lifetimes, size_t count);
uint32_t take_places(register_file *file, const struct lifetime *lifetime, uint32_t count);

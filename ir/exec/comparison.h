// A comparison is the set of outcomes for which it holds (ir/modifiers.h).
#pragma once

#include "ir/exec/op.h"

enum { COMBINER_SHIFT = 4 };
enum combiner { COMBINE_NOTHING, COMBINE_AND, COMBINE_OR, COMBINE_XOR };

// Stores the comparison, and above it the way to combine it with a third source, in op->variant.
bool exec_decode_comparison(struct exec_op *op);

static inline uint32_t combine_with(const struct exec_op *op, uint32_t holds, uint32_t other) {
    switch (op->variant >> COMBINER_SHIFT) {
    case COMBINE_AND: return holds & other;
    case COMBINE_OR: return holds | other;
    case COMBINE_XOR: return holds ^ other;
    default: return holds;
    }
}

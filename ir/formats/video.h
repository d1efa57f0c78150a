// The last source of a video instruction is an immediate that tells which parts of its other operands it works on.
#pragma once

#include "ir/ir.h"

struct video_selector {
    // For a source, a digit in each nibble, with the last written lowest. For the result, a bit for each digit.
    uint16_t parts;
    uint8_t bytes; // of a part, or 0 if the operand has no selector
};

union video_selectors {
    struct {
        uint16_t parts[3]; // of d, a and b, as in struct video_selector
        uint8_t bytes;     // two bits for each
        uint8_t negated;   // a bit for each of a, b and c
    };
    uint64_t bits;
};

// Each is its operand's position in the instruction.
enum { VIDEO_D, VIDEO_A, VIDEO_B };

static inline struct video_selector video_selector(union video_selectors selectors, unsigned operand) {
    return (struct video_selector){selectors.parts[operand], selectors.bytes >> 2 * operand & 3};
}

// How many elements the instruction works on at once.
static inline unsigned video_element_count(const struct ir_inst *inst) {
    return ir_is(inst, IR_ON_BYTES) ? 4 : ir_is(inst, IR_ON_HALVES) ? 2 : 1;
}

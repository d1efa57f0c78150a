// How a rare instruction gives its meaning for one lane.
#pragma once

#include "ir/exec/decode.h"

#define LANE_FUNCTION(name)                                                                                            \
    static void name(const struct exec_op *op __attribute__((unused)), const uint64_t *source, uint64_t *result)

static inline enum ir_type type_of(const struct exec_op *op) { return op->inst->type[0]; }

static inline bool is_pair(enum ir_type type) { return ir_types[type].class == IR_CLASS_PAIR; }

// One half of a pair, or all of any other value.
static inline uint64_t element_at(enum ir_type type, uint64_t value, unsigned index) {
    unsigned bits = ir_bits(type) / 2;
    return is_pair(type) ? value >> index * bits & low_bits(bits) : value;
}

// A source as a number, whatever its sign.
static inline __int128 widen(uint64_t value, enum ir_type type) {
    return ir_is_signed(type) ? (int64_t)value : (__int128)value;
}

static inline uint64_t saturate_to(__int128 value, enum ir_type type) {
    __int128 most = low_bits(ir_bits(type) - ir_is_signed(type)), least = ir_is_signed(type) ? -most - 1 : 0;
    return value > most ? most : value < least ? least : value;
}

// Stores the position of a required modifier in op->variant.
#define choose_variant(op, ...) choose_variant_among(op, IR_MODIFIER_LIST(__VA_ARGS__))
static inline bool choose_variant_among(struct exec_op *op, const enum ir_modifier *choices) {
    int choice = ir_choice_among(op->inst, choices);
    op->variant = choice;
    return choice >= 0;
}

// The rare comparisons: set, slct, testp, and setp on halves.
#include "ir/exec/comparison.h"
#include "ir/exec/scalar/lane.h"
#include "ir/formats/numbers.h"

#include <math.h>

bool exec_decode_comparison(struct exec_op *op) {
    unsigned outcomes = ir_meaning(op->inst, IR_COMPARES)->value;
    enum combiner combiner = ir_has(op->inst, MOD_AND)   ? COMBINE_AND
                             : ir_has(op->inst, MOD_OR)  ? COMBINE_OR
                             : ir_has(op->inst, MOD_XOR) ? COMBINE_XOR
                                                         : COMBINE_NOTHING;
    if (!outcomes || (combiner != COMBINE_NOTHING) != (op->inst->source_count > 2)) return false;
    op->variant = outcomes | combiner << COMBINER_SHIFT;
    return true;
}

static unsigned outcome(const struct exec_op *op, enum ir_type type, uint64_t a, uint64_t b) {
    if (!ir_is_float(type)) return a == b ? IS_EQUAL : widen(a, type) < widen(b, type) ? IS_LESS : IS_GREATER;
    bool flushes = op->flushes && type != IR_F64;
    double x = format_decode(type, flushes ? format_flush(type, a) : a),
           y = format_decode(type, flushes ? format_flush(type, b) : b);
    return x < y ? IS_LESS : x == y ? IS_EQUAL : x > y ? IS_GREATER : IS_UNORDERED;
}

static bool holds(const struct exec_op *op, const uint64_t *source, unsigned index) {
    enum ir_type type = ir_sources(op->inst)->type;
    return op->variant &
           outcome(op, ir_element(type), element_at(type, source[0], index), element_at(type, source[1], index));
}

LANE_FUNCTION(set) {
    enum ir_type type = ir_element(type_of(op));
    unsigned count = 1 + is_pair(op->inst->type[1]), bits = ir_bits(type_of(op)) / count;
    uint64_t truth = ir_is_float(type) ? format_encode(type, 1, ROUND_NEAREST) : low_bits(bits);
    *result = 0;
    for (unsigned i = 0; i < count; i++)
        if (combine_with(op, holds(op, source, i), source[2])) *result |= truth << i * bits;
}

// With pairs, the second result is about the upper halves.
LANE_FUNCTION(set_predicates) {
    result[0] = combine_with(op, holds(op, source, 0), source[2]);
    if (op->inst->result_count > 1)
        result[1] = combine_with(op, is_pair(type_of(op)) ? holds(op, source, 1) : !holds(op, source, 0), source[2]);
}

LANE_FUNCTION(select_by_sign) {
    *result = source[!(outcome(op, op->inst->type[1], source[2], 0) & (IS_EQUAL | IS_GREATER))];
}

// PTX counts zero as normal.
LANE_FUNCTION(test_class) {
    int class = type_of(op) == IR_F32 ? fpclassify(bits_float(source[0])) : fpclassify(bits_double(source[0]));
    const bool answers[] = {
        class != FP_INFINITE && class != FP_NAN, class == FP_INFINITE, class != FP_NAN, class == FP_NAN,
        class == FP_NORMAL || class == FP_ZERO,  class == FP_SUBNORMAL};
    *result = answers[op->variant];
}

bool select_scalar_compare(struct exec_op *op) {
    switch (op->inst->opcode) {
    case IR_SET: return exec_decode_comparison(op) && select_lane_function(op, set);
    case IR_FSETP: return exec_decode_comparison(op) && select_lane_function(op, set_predicates);
    case IR_SLCT: return select_lane_function(op, select_by_sign);
    case IR_TESTP:
        return choose_variant(op, MOD_FINITE, MOD_INFINITE, MOD_NUMBER, MOD_NOTANUMBER, MOD_NORMAL, MOD_SUBNORMAL) &&
               select_lane_function(op, test_class);
    default: return false;
    }
}

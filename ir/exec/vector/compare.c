// setp and selp.
#include "ir/exec/comparison.h"
#include "ir/exec/vector/floats.h"

ALWAYS_INLINE void set_predicates(const struct exec_core *core, const struct exec_op *op, uint32_t holds,
                                  uint32_t lanes) {
    if (LIKELY(op->variant >> COMBINER_SHIFT == COMBINE_NOTHING && !op->to[1])) {
        exec_set_predicate(core, op->to[0], holds, lanes);
        return;
    }
    uint32_t other = exec_predicate(core, op->from[2]);
    exec_set_predicate(core, op->to[0], combine_with(op, holds, other), lanes);
    if (op->to[1]) exec_set_predicate(core, op->to[1], combine_with(op, ~holds, other), lanes);
}

#define WANTED(outcome, lanes) (op->variant & (outcome) ? (lanes) : 0)
#define COMPARE(name, type, read_a, read_b)                                                                            \
    HANDLER(name) {                                                                                                    \
        const u32 *as = exec_row(core, op->from[0]), *bs = exec_row(core, op->from[1]);                                \
        UNUSED struct source_modifier a_modifier = modifier_of(op, 0), b_modifier = modifier_of(op, 1);                \
        ROW is_at_most[WARP_LANES], is_at_least[WARP_LANES];                                                           \
        EVERY_LANE (lane) {                                                                                            \
            type a = read_a, b = read_b;                                                                               \
            is_at_most[lane] = -(u32)(a <= b);                                                                         \
            is_at_least[lane] = -(u32)(a >= b);                                                                        \
        }                                                                                                              \
        u32 at_most = lanes_where(is_at_most), at_least = lanes_where(is_at_least);                                    \
        set_predicates(core, op,                                                                                       \
                       WANTED(IS_LESS, at_most & ~at_least) | WANTED(IS_EQUAL, at_most & at_least) |                   \
                           WANTED(IS_GREATER, at_least & ~at_most) | WANTED(IS_UNORDERED, ~(at_most | at_least)),      \
                       lanes);                                                                                         \
    }
#define COMPARE_INTEGERS(type) COMPARE(compare_##type, type, READ_LANE(type, as, lane), READ_LANE(type, bs, lane))

COMPARE_INTEGERS(u16)
COMPARE_INTEGERS(u32)
COMPARE_INTEGERS(u64)
COMPARE_INTEGERS(s16)
COMPARE_INTEGERS(s32)
COMPARE_INTEGERS(s64)
COMPARE(compare_f32, float, read_f32(as, lane, a_modifier), read_f32(bs, lane, b_modifier))
COMPARE(compare_f64, double, read_f64(as, lane, a_modifier), read_f64(bs, lane, b_modifier))

// Most comparisons are one relation between 32-bit values or, if they hold for unordered ones, its opposite.
#define RELATION(name, read, relation)                                                                                 \
    HANDLER(name) {                                                                                                    \
        const u32 *as = exec_row(core, op->from[0]), *bs = exec_row(core, op->from[1]);                                \
        ROW holds[WARP_LANES];                                                                                         \
        EVERY_LANE (lane) holds[lane] = -(u32)(read(as[lane]) relation read(bs[lane]));                                \
        set_predicates(core, op, lanes_where(holds) ^ -(u32)(op->variant / IS_UNORDERED % 2), lanes);                  \
    }
#define RELATIONS(type, read)                                                                                          \
    RELATION(less_##type, read, <) RELATION(equal_##type, read, ==) RELATION(at_most_##type, read, <=)
RELATIONS(u32, (u32))
RELATIONS(s32, (s32))
RELATIONS(f32, bits_float)

// Returns NULL if there is none. Otherwise it may have changed the comparison's sources and outcomes to suit.
static exec_handler *relation_for(struct exec_op *op) {
    enum { ORDERED = IS_LESS | IS_EQUAL | IS_GREATER };
#define BY_OUTCOMES(type)                                                                                              \
    { [IS_LESS] = less_##type, [IS_EQUAL] = equal_##type, [IS_LESS | IS_EQUAL] = at_most_##type }
    static exec_handler *const relations[IR_TYPE_COUNT][(IS_LESS | IS_EQUAL) + 1] = {[IR_B32] = BY_OUTCOMES(u32),
                                                                                     [IR_U32] = BY_OUTCOMES(u32),
                                                                                     [IR_S32] = BY_OUTCOMES(s32),
                                                                                     [IR_F32] = BY_OUTCOMES(f32)};
    enum ir_type type = op->inst->type[0];
    if (modifiers_in(op)) return NULL;
    if (ir_is_integer(type) && (op->variant & ORDERED) == (IS_LESS | IS_GREATER)) op->variant |= IS_UNORDERED;
    unsigned outcomes = (op->variant & IS_UNORDERED ? ~op->variant : op->variant) & ORDERED;
    if (!(outcomes & IS_GREATER)) return relations[type][outcomes];
    if (outcomes & IS_LESS || !relations[type][IS_LESS]) return NULL;
    exec_arg first = op->from[0];
    op->from[0] = op->from[1];
    op->from[1] = first;
    return relations[type][outcomes - IS_GREATER + IS_LESS];
}

ALWAYS_INLINE void select_rows(const struct exec_core *core, const struct exec_op *op, uint32_t lanes, unsigned rows) {
    const u32 *as = exec_row(core, op->from[0]), *bs = exec_row(core, op->from[1]);
    uint32_t chosen = exec_predicate(core, op->from[2]);
    ROW result[2 * WARP_LANES];
    for (unsigned row = 0; row < rows * WARP_LANES; row += WARP_LANES) {
        copy_row(result + row, bs + row);
        store_row(result + row, as + row, chosen);
    }
    store_value(core, op->to[0], result, lanes, 4 * rows);
}
HANDLER(select_narrow) { select_rows(core, op, lanes, 1); }
HANDLER(select_wide) { select_rows(core, op, lanes, 2); }

bool FOR_THIS_ISA(select_compare)(struct exec_op *op) {
    static exec_handler *const comparers[IR_TYPE_COUNT] = {
        [IR_B16] = compare_u16, [IR_U16] = compare_u16, [IR_S16] = compare_s16, [IR_B32] = compare_u32,
        [IR_U32] = compare_u32, [IR_S32] = compare_s32, [IR_B64] = compare_u64, [IR_U64] = compare_u64,
        [IR_S64] = compare_s64, [IR_F32] = compare_f32, [IR_F64] = compare_f64,
    };
    const struct ir_inst *inst = op->inst;
    if (inst->opcode == IR_SELP) return select_handler(op, ir_bits(inst->type[0]) == 64 ? select_wide : select_narrow);
    return (inst->opcode == IR_SETP || inst->opcode == IR_FSETP) && exec_decode_comparison(op) &&
           select_handler(op, relation_for(op) ?: comparers[inst->type[0]]);
}

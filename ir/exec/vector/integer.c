// The common integer and bit instructions.
#include "ir/exec/vector/lanes.h"

#define SAME(name, type, value) LANEWISE(name##_##type, type, type, type, type, value)
#define WIDE(name, type, value) WIDE_LANEWISE(name##_##type, type, value)
// Where the low bits of a result depend on low bits alone, the 32-bit handler serves 16 bits and both signs.
#define ANY_SIGN(name, value) SAME(name, u32, value) WIDE(name, u64, value)
#define SIGNED(name, value) SAME(name, s16, value) SAME(name, s32, value) WIDE(name, s64, value)
#define EACH_TYPE(name, value) SAME(name, u16, value) ANY_SIGN(name, value) SIGNED(name, value)

ANY_SIGN(add, a + b)
SAME(add_three, u32, a + b + c)
ANY_SIGN(subtract, a - b)
ANY_SIGN(multiply, a *b)
ANY_SIGN(multiply_add, a *b + c)
ANY_SIGN(negate, -a)
ANY_SIGN(and, a &b)
ANY_SIGN(or, a | b)
ANY_SIGN(xor, a ^ b)
ANY_SIGN(not, ~a)
SAME(is_zero, u16, !a)
ANY_SIGN(is_zero, !a)
EACH_TYPE(minimum, MIN(a, b))
EACH_TYPE(maximum, MAX(a, b))
SAME(add_minimum, u32, MIN(a + b, c))
SAME(add_maximum, u32, MAX(a + b, c))
LANEWISE(add_minimum_s32, s32, u32, u32, s32, MIN((s32)(a + b), c))
LANEWISE(add_maximum_s32, s32, u32, u32, s32, MAX((s32)(a + b), c))
SIGNED(absolute, a < 0 ? -(u64)a : (u64)a)

// Dividing by zero gives all ones, as the hardware's sequences do.
#define OVERFLOWS(b) ((b) == (__typeof__(b))-1 && (__typeof__(b))-1 < 1)
EACH_TYPE(divide, !b ? UINT64_MAX : OVERFLOWS(b) ? -(u64)a : (u64)(a / b))
EACH_TYPE(remainder, !b ? UINT64_MAX : OVERFLOWS(b) ? 0 : (u64)(a % b))

#define WIDENING(type, wide, sum)                                                                                      \
    LANEWISE(multiply_wide_##type, wide, type, type, type, (wide)a *b)                                                 \
    LANEWISE(multiply_add_wide_##type, sum, type, type, sum, (sum)((wide)a * b) + c)
WIDENING(u16, u32, u32)
WIDENING(s16, s32, u32)
WIDENING(u32, u64, u64)
WIDENING(s32, s64, u64)

// A mad.wide by 2 to the power of op->variant, which most addresses are. It needs no 64-bit arithmetic of the host.
#define SCALED_INDEX(type)                                                                                             \
    HANDLER(add_scaled_##type) {                                                                                       \
        const u32 *index = exec_row(core, op->from[0]), *base = exec_row(core, op->from[2]);                           \
        unsigned shift = op->variant;                                                                                  \
        ROW result[2 * WARP_LANES];                                                                                    \
        EVERY_LANE (lane) {                                                                                            \
            u32 low = result[lane] = base[lane] + (index[lane] << shift);                                              \
            result[WARP_LANES + lane] =                                                                                \
                base[WARP_LANES + lane] + ((type)index[lane] >> (32 - shift)) + (low < base[lane]);                    \
        }                                                                                                              \
        store_value(core, op->to[0], result, lanes, 8);                                                                \
    }
SCALED_INDEX(u32)
SCALED_INDEX(s32)

SAME(multiply_high, u32, (u64)a *b >> 32)
SAME(multiply_high, s32, (s64)a *b >> 32)
SAME(multiply_high, u64, (unsigned __int128)a *b >> 64)
SAME(multiply_high, s64, (__int128)a *b >> 64)

// Shifts past the width are clamped.
#define SHIFT(name, type, value) LANEWISE(name##_##type, type, type, u32, u32, value)
SHIFT(shift_left, u32, (a << b % 32) & -(u32)(b < 32))
SHIFT(shift_left, u64, (a << b % 64) & -(u64)(b < 64))
SHIFT(shift_right, u16, (u32)a >> MIN(b, 31))
SHIFT(shift_right, u32, (a >> b % 32) & -(u32)(b < 32))
SHIFT(shift_right, u64, (a >> b % 64) & -(u64)(b < 64))
SHIFT(shift_right, s16, a >> MIN(b, 31))
SHIFT(shift_right, s32, a >> MIN(b, 31))
SHIFT(shift_right, s64, a >> MIN(b, 63))
SAME(funnel_left_clamp, u32, ((u64)b << 32 | a) << MIN(c, 32) >> 32)
SAME(funnel_left_wrap, u32, b << c % 32 | a >> 1 >> (31 - c % 32))
SAME(funnel_right_clamp, u32, ((u64)b << 32 | a) >> MIN(c, 32))
SAME(funnel_right_wrap, u32, a >> c % 32 | b << 1 << (31 - c % 32))

LANEWISE(count_ones_u32, u32, u32, u32, u32, __builtin_popcount(a))
LANEWISE(count_ones_u64, u32, u64, u32, u32, __builtin_popcountll(a))
LANEWISE(leading_zeros_u32, u32, u32, u32, u32, a ? __builtin_clz(a) : 32)
LANEWISE(leading_zeros_u64, u32, u64, u32, u32, a ? __builtin_clzll(a) : 64)

ALWAYS_INLINE u32 field_mask(u32 length) { return (length & 0xff) >= 32 ? UINT32_MAX : (1U << length % 32) - 1; }
SAME(extract_field, u32, (a >> b % 32) & field_mask(c) & -(u32)((b & 0xff) < 32))

// A selector's low three bits pick a byte of b:a, and its fourth spreads that byte's sign.
ALWAYS_INLINE u32 pick_byte(u32 a, u32 b, u32 selector) {
    u32 byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
    return selector & 8 ? -(byte >> 7) & 0xff : byte;
}
SAME(permute, u32,
     pick_byte(a, b, c) | pick_byte(a, b, c >> 4) << 8 | pick_byte(a, b, c >> 8) << 16 | pick_byte(a, b, c >> 12) << 24)

ALWAYS_INLINE u32 choose_bits(u32 by, u32 if_set, u32 if_clear) { return (by & if_set) | (~by & if_clear); }
ALWAYS_INLINE u32 look_up_two(u32 table, u32 b, u32 c) {
    return choose_bits(b, choose_bits(c, -(table >> 3 & 1), -(table >> 2 & 1)),
                       choose_bits(c, -(table >> 1 & 1), -(table & 1)));
}
SAME(look_up_three, u32, choose_bits(a, look_up_two(op->variant >> 4, b, c), look_up_two(op->variant, b, c)))

// Dot products of a's bytes or halves with b's bytes. op->variant is the bit at which dp2a's two bytes start.
#define PRODUCT(left, right, i)                                                                                        \
    ((left)(a >> 8 * sizeof(left) * (i)) * (right)(b >> (sizeof(left) == 2 ? op->variant : 0) >> 8 * (i)))
#define DOT_PRODUCTS(left, right)                                                                                      \
    SAME(dot_four_##left##right, u32,                                                                                  \
         c + PRODUCT(left##8, right##8, 0) + PRODUCT(left##8, right##8, 1) + PRODUCT(left##8, right##8, 2) +           \
             PRODUCT(left##8, right##8, 3))                                                                            \
    SAME(dot_two_##left##right, u32, c + PRODUCT(left##16, right##8, 0) + PRODUCT(left##16, right##8, 1))
DOT_PRODUCTS(u, u)
DOT_PRODUCTS(u, s)
DOT_PRODUCTS(s, u)
DOT_PRODUCTS(s, s)

#define ON_PREDICATES(name, value)                                                                                     \
    HANDLER(name##_pred) {                                                                                             \
        UNUSED u32 a = exec_predicate(core, op->from[0]), b = exec_predicate(core, op->from[1]);                       \
        exec_set_predicate(core, op->to[0], value, lanes);                                                             \
    }
ON_PREDICATES(and, a &b)
ON_PREDICATES(or, a | b)
ON_PREDICATES(xor, a ^ b)
ON_PREDICATES(not, ~a)

#define BY_WIDTH(name) (bits == 64 ? name##_u64 : name##_u32)
#define BY_SIGNED(name) (bits == 16 ? name##_s16 : bits == 32 ? name##_s32 : name##_s64)
#define BY_TYPE(name) (is_signed ? BY_SIGNED(name) : bits == 16 ? name##_u16 : BY_WIDTH(name))
#define BY_NARROW(name) (bits == 16 ? (is_signed ? name##_s16 : name##_u16) : (is_signed ? name##_s32 : name##_u32))
#define LOGICAL(name) (bits == 1 ? name##_pred : BY_WIDTH(name))

static exec_handler *handler_for(const struct ir_inst *inst) {
    unsigned bits = ir_bits(inst->type[0]);
    bool is_signed = ir_is_signed(inst->type[0]);
    switch (inst->opcode) {
    case IR_ADD: return BY_WIDTH(add);
    case IR_ADD3: return add_three_u32;
    case IR_SUB: return BY_WIDTH(subtract);
    case IR_MUL_LO: return BY_WIDTH(multiply);
    case IR_MAD_LO: return BY_WIDTH(multiply_add);
    case IR_MUL_WIDE: return BY_NARROW(multiply_wide);
    case IR_MAD_WIDE: return BY_NARROW(multiply_add_wide);
    case IR_MUL_HI:
        return bits == 16   ? NULL
               : !is_signed ? BY_WIDTH(multiply_high)
               : bits == 32 ? multiply_high_s32
                            : multiply_high_s64;
    case IR_DIV: return BY_TYPE(divide);
    case IR_REM: return BY_TYPE(remainder);
    case IR_ABS: return BY_SIGNED(absolute);
    case IR_NEG: return BY_WIDTH(negate);
    case IR_MIN: return BY_TYPE(minimum);
    case IR_MAX: return BY_TYPE(maximum);
    case IR_ADD_MIN: return is_signed ? add_minimum_s32 : add_minimum_u32;
    case IR_ADD_MAX: return is_signed ? add_maximum_s32 : add_maximum_u32;
    case IR_AND: return LOGICAL(and);
    case IR_OR: return LOGICAL(or);
    case IR_XOR: return LOGICAL(xor);
    case IR_NOT: return LOGICAL(not );
    case IR_CNOT: return bits == 16 ? is_zero_u16 : BY_WIDTH(is_zero);
    case IR_SHL: return BY_WIDTH(shift_left);
    case IR_SHR: return BY_TYPE(shift_right);
    case IR_POPC: return BY_WIDTH(count_ones);
    case IR_CLZ: return BY_WIDTH(leading_zeros);
    case IR_BFE: return inst->type[0] == IR_U32 ? extract_field_u32 : NULL;
    case IR_PRMT: return permute_u32;
    default: return NULL;
    }
}

static bool scales_by_a_shift(const struct ir_inst *inst) {
    if (inst->opcode != IR_MAD_WIDE || ir_bits(inst->type[0]) != 32 || inst->modifiers) return false;
    const struct ir_operand *factor = &ir_sources(inst)[1];
    return factor->kind == IR_IMMEDIATE && (s32)factor->value > 1 && is_power_of_two((u32)factor->value);
}

static bool select_dot_product(struct exec_op *op) {
    static exec_handler *const handlers[2][2][2] = {
        {{dot_four_uu_u32, dot_four_us_u32}, {dot_four_su_u32, dot_four_ss_u32}},
        {{dot_two_uu_u32, dot_two_us_u32}, {dot_two_su_u32, dot_two_ss_u32}},
    };
    const struct ir_inst *inst = op->inst;
    bool takes_two = inst->opcode == IR_DP2A;
    int half = takes_two ? ir_choice(inst, MOD_LO, MOD_HI) : 0;
    if (half < 0 || !inst->type[1]) return false;
    op->variant = 16 * half;
    return select_handler(op, handlers[takes_two][ir_is_signed(inst->type[0])][ir_is_signed(inst->type[1])]);
}

bool FOR_THIS_ISA(select_integer)(struct exec_op *op) {
    static exec_handler *const funnels[2][2] = {{funnel_left_clamp_u32, funnel_left_wrap_u32},
                                                {funnel_right_clamp_u32, funnel_right_wrap_u32}};
    const struct ir_inst *inst = op->inst;
    if (inst->opcode == IR_DP4A || inst->opcode == IR_DP2A) return select_dot_product(op);
    if (inst->opcode == IR_SHF) {
        int direction = ir_choice(inst, MOD_L, MOD_R), mode = ir_choice(inst, MOD_CLAMP, MOD_WRAP);
        return direction >= 0 && mode >= 0 && select_handler(op, funnels[direction][mode]);
    }
    if (inst->opcode == IR_LOP3) {
        op->variant = ir_sources(inst)[3].value;
        return ir_sources(inst)[3].kind == IR_IMMEDIATE && ir_operand_count(inst) == 5 && !inst->modifiers &&
               select_handler(op, look_up_three_u32);
    }
    if (scales_by_a_shift(inst)) {
        op->variant = __builtin_ctz(ir_sources(inst)[1].value);
        return select_handler(op, ir_is_signed(inst->type[0]) ? add_scaled_s32 : add_scaled_u32);
    }
    return !inst->modifiers && ir_types[inst->type[0]].class != IR_CLASS_PAIR && select_handler(op, handler_for(inst));
}

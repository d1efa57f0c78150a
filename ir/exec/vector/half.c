// The common instructions on f16 and bf16: sums, products, and conversions to and from single precision.
#include "ir/exec/vector/floats.h"

enum { HALF_SIGN = 0x8000, HALF_NAN = 0x7fff, BOTH_HALVES = 0x10001 };
enum { F32_INFINITY = 0x7f800000, F16_REBIAS = (127 - 15) << 23 };

ALWAYS_INLINE float from_bf16(u32 half) { return bits_float(half << 16); }

ALWAYS_INLINE u32 to_bf16(float value) {
    u32 bits = float_bits(value);
    return value != value ? HALF_NAN : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

ALWAYS_INLINE float from_f16(u32 half) {
    s32 magnitude = (s32)(half & 0x7fff);
    u32 normal = ((magnitude << 13) + F16_REBIAS) | (magnitude >= 0x7c00 ? F32_INFINITY : 0);
    return bits_float((magnitude < 0x400 ? float_bits((float)magnitude * 0x1p-24F) : normal) | (half & HALF_SIGN)
                                                                                                   << 16);
}

ALWAYS_INLINE u32 to_f16(float value) {
    u32 bits = float_bits(value) & ~F32_SIGN, normal = (bits - F16_REBIAS + 0xfff + (bits >> 13 & 1)) >> 13;
    u32 denormal = float_bits(bits_float(bits) + 0.5F) - float_bits(0.5F); // at 0.5, the last bit is worth 2^-24
    u32 magnitude = bits < float_bits(0x1p-14F) ? denormal : MIN(normal, 0x7c00);
    return value != value ? HALF_NAN : magnitude | (float_bits(value) >> 16 & HALF_SIGN);
}

// An inexact result gets an odd last bit, so that rounding it to a half is as good as rounding the exact one.
ALWAYS_INLINE float fuse_to_odd(double a, double b, double c) {
    double product = a * b, sum = product + c, c_part = sum - product;
    float rounded = (float)sum;
    double excess = ((sum - rounded) + ((product - (sum - c_part)) + (c - c_part))) * sum; // by its sign alone
    u32 bits = float_bits(rounded), is_short = excess > 0, is_over = excess < 0;
    return bits_float((bits - is_over) | is_short | is_over);
}

// A term of a * b + c: a source with its sign modifiers or, if nothing of it is kept, a constant.
struct term {
    const u32 *row;
    u32 keep, flip;
};

ALWAYS_INLINE struct term source_term(const struct exec_core *core, exec_arg arg) {
    const u32 signs = (u32)HALF_SIGN * BOTH_HALVES;
    return (struct term){exec_row(core, arg), arg & ARG_ABSOLUTE ? ~signs : UINT32_MAX, arg & ARG_NEGATE ? signs : 0};
}

enum { SUM, PRODUCT, FUSED, IS_PAIR = 4 }; // in op->variant

#define TERM(term) ((((term).row[lane] & (term).keep) ^ (term).flip) >> shift)
#define FOR_FORMAT(format)                                                                                             \
    HANDLER(multiply_add_##format) {                                                                                   \
        struct term a = source_term(core, op->from[0]), b = source_term(core, op->from[1]),                            \
                    c = source_term(core, op->from[2]);                                                                \
        if (op->variant % IS_PAIR == SUM) c = b, b = (struct term){a.row, 0, to_##format(1) * BOTH_HALVES};            \
        if (op->variant % IS_PAIR == PRODUCT) c = (struct term){a.row, 0, to_##format(-0.F) * BOTH_HALVES};            \
        ROW result[WARP_LANES] = {0};                                                                                  \
        for (unsigned shift = 0; shift < (op->variant & IS_PAIR ? 32 : 16); shift += 16)                               \
            EVERY_LANE (lane)                                                                                          \
                result[lane] |=                                                                                        \
                    to_##format(fuse_to_odd(from_##format(TERM(a)), from_##format(TERM(b)), from_##format(TERM(c))))   \
                    << shift;                                                                                          \
        store_value(core, op->to[0], result, lanes, 4);                                                                \
    }                                                                                                                  \
    LANEWISE(f32_to_##format, u32, u32, u32, u32, to_##format(bits_float(a)))                                          \
    LANEWISE(f32_to_##format##x2, u32, u32, u32, u32, to_##format(bits_float(a)) << 16 | to_##format(bits_float(b)))
FOR_FORMAT(f16)
FOR_FORMAT(bf16)
LANEWISE(f16_to_f32, u32, u32, u32, u32, canonical_f32(from_f16(a)))
LANEWISE(bf16_to_f32, u32, u32, u32, u32, a << 16)

static exec_handler *conversion_for(const struct ir_inst *inst) {
    enum ir_type to = inst->type[0], from = inst->type[1];
    if (from == IR_F32 && inst->source_count == 2)
        return to == IR_F16X2 ? f32_to_f16x2 : to == IR_BF16X2 ? f32_to_bf16x2 : NULL;
    if (inst->source_count != 1) return NULL;
    if (from == IR_F32) return to == IR_F16 ? f32_to_f16 : to == IR_BF16 ? f32_to_bf16 : NULL;
    return to != IR_F32 ? NULL : from == IR_F16 ? f16_to_f32 : from == IR_BF16 ? bf16_to_f32 : NULL;
}

bool FOR_THIS_ISA(select_half)(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    enum ir_type element = ir_element(inst->type[0]);
    if (inst->modifiers && (inst->modifiers->list[0] != MOD_RN || inst->modifiers->list[1])) return false;
    if (inst->opcode == IR_CVT) return select_handler(op, conversion_for(inst));
    bool multiplies_or_adds =
        inst->opcode == IR_FADD || inst->opcode == IR_FSUB || inst->opcode == IR_FMUL || inst->opcode == IR_FMA;
    if ((element != IR_F16 && element != IR_BF16) || !multiplies_or_adds) return false;
    if (inst->opcode == IR_FSUB) op->from[1] ^= ARG_NEGATE;
    op->variant = (inst->opcode == IR_FMA    ? FUSED
                   : inst->opcode == IR_FMUL ? PRODUCT
                                             : SUM) |
                  (element != inst->type[0] ? IS_PAIR : 0);
    return select_handler(op, element == IR_F16 ? multiply_add_f16 : multiply_add_bf16);
}

// Floating-point sources with their modifiers, without branches.
#pragma once

#include "ir/exec/vector/lanes.h"
#include "ir/formats/numbers.h"

// Applied to the word that holds the sign.
struct source_modifier {
    u32 keep, flip;
    u32 flush_below; // a magnitude, or 0
};

ALWAYS_INLINE struct source_modifier modifier_of(const struct exec_op *op, unsigned source) {
    exec_arg arg = op->from[source];
    return (struct source_modifier){arg & ARG_ABSOLUTE ? ~F32_SIGN : UINT32_MAX, arg & ARG_NEGATE ? F32_SIGN : 0,
                                    op->flushes ? 0x00800000 : 0};
}

ALWAYS_INLINE u32 flush_below(u32 bits, u32 magnitude) {
    return (bits & ~F32_SIGN) < magnitude ? bits & F32_SIGN : bits;
}

ALWAYS_INLINE float read_f32(const u32 *row, unsigned lane, struct source_modifier modifier) {
    return bits_float((flush_below(row[lane], modifier.flush_below) & modifier.keep) ^ modifier.flip);
}

ALWAYS_INLINE double modify_f64(u64 bits, struct source_modifier modifier) {
    return bits_double((bits & ((u64)modifier.keep << 32 | UINT32_MAX)) ^ (u64)modifier.flip << 32);
}

ALWAYS_INLINE double read_f64(const u32 *row, unsigned lane, struct source_modifier modifier) {
    return modify_f64(READ_LANE(u64, row, lane), modifier);
}

#define UNMODIFIED ((struct source_modifier){UINT32_MAX, 0, 0})

// What a handler honours: nothing, its sources' signs, or flushing, saturation and rounding too.
enum modifiers { NO_MODIFIERS, SIGNS_ONLY, ALL_MODIFIERS };

ALWAYS_INLINE struct source_modifier honoured_modifier(const struct exec_op *op, unsigned source,
                                                       enum modifiers honoured) {
    struct source_modifier modifier = honoured ? modifier_of(op, source) : UNMODIFIED;
    if (honoured == SIGNS_ONLY) modifier.flush_below = 0;
    return modifier;
}

static inline enum modifiers modifiers_in(const struct exec_op *op) {
    if (op->flushes || op->saturates || op->rounding != ROUND_NEAREST) return ALL_MODIFIERS;
    exec_arg flags = 0;
    for (unsigned i = 0; i < op->inst->source_count; i++)
        flags |= ir_sources(op->inst)[i].type == IR_PRED ? 0 : op->from[i];
    return flags & (ARG_NEGATE | ARG_ABSOLUTE) ? SIGNS_ONLY : NO_MODIFIERS;
}

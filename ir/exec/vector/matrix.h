// What the matrix instructions share.
#pragma once

#include "ir/exec/vector/lanes.h"

#define WARP_WIDE(name)                                                                                                \
    static void name##_together(struct exec_core *core, const struct exec_op *op, uint32_t lanes);                     \
    static void name(struct exec_core *core, const struct exec_part *parts, unsigned count) {                          \
        uint32_t lanes = lanes_together(core, parts, count);                                                           \
        if (lanes) name##_together(core, parts->op, lanes);                                                            \
    }                                                                                                                  \
    static void name##_together(struct exec_core *core, const struct exec_op *op, uint32_t lanes)

// Enters the parts' frame and returns their lanes, or faults and returns none if they stand at different instructions.
static inline uint32_t lanes_together(struct exec_core *core, const struct exec_part *parts, unsigned count) {
    uint32_t lanes = 0;
    for (const struct exec_part *part = parts; part < parts + count; part++) {
        lanes |= part->lanes;
        if (part->op == parts->op && part->frame == parts->frame) continue;
        exec_raise(core, FAULT_DIVERGED_MATRIX, part->op, __builtin_ctz(part->lanes));
        return 0;
    }
    exec_enter_frame(core, core->warp, parts->frame);
    return lanes;
}

static inline bool select_warp_wide(struct exec_op *op, exec_collective *collective) {
    return select_collective(op, collective, op->args[ir_operand_count(op->inst) - 1]);
}

// Gives each lane the word of a row that starts at its offset.
ALWAYS_INLINE void permute_row(u32 *restrict to, const u32 *restrict from, const s32 *offsets) {
    if (!pick_from_row(to, (const char *)from, offsets))
        EVERY_LANE (lane) to[lane] = from[offsets[lane] / 4];
}

// Of a tile of 8 by 8 halves, of which four neighbouring lanes hold a line.
ALWAYS_INLINE void transpose_halves(const u32 *restrict from, u32 *restrict to) {
    enum { LINE = 16 };
    ROW even[WARP_LANES], odd[WARP_LANES];
    _Alignas(64) s32 offsets[WARP_LANES];
    EVERY_LANE (lane) offsets[lane] = (s32)(lane % 4 * 2 * LINE + lane / 8 * 4);
    permute_row(even, from, offsets);
    EVERY_LANE (lane) offsets[lane] += LINE;
    permute_row(odd, from, offsets);
    EVERY_LANE (lane)
        to[lane] = lane & 4 ? even[lane] >> 16 | (odd[lane] & 0xffff0000) : (even[lane] & 0xffff) | odd[lane] << 16;
}

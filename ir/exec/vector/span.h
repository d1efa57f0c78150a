// From a warp's addresses to spans, and the words that a span reads and writes.
#pragma once

#include "ir/exec/memory/access.h"
#include "ir/exec/vector/lanes.h"

struct address_operand {
    const u32 *rows;
    uint64_t offset;
    enum ir_space space;
    bool is_wide; // its high word counts
};

// Moves the offsets of a span in local memory to where the words lie, a row apart.
static inline void interleave(struct exec_span *span, const struct exec_range *range) {
    u32 address = range->address;
    EVERY_LANE (lane) {
        u32 own = address + span->offset[lane];
        span->offset[lane] = (s32)(own / 4 * ROW_BYTES + 4 * lane + own % 4);
    }
    bool is_row = span->shape == SPAN_UNIFORM && span->lanes == ALL_LANES && span->bytes >= 4;
    s32 start = is_row ? span->offset[0] : 0;
    EVERY_LANE (lane) span->offset[lane] -= start;
    span->host = range->host + start;
    span->physical = range->physical + start;
    span->has_room = false;
    span->shape = is_row ? SPAN_CONTIGUOUS : SPAN_SCATTERED;
}

// What exec_locate does for most accesses: those to shared memory, and to the allocation of the instruction's last.
ALWAYS_INLINE bool locate_plainly(const struct exec_core *core, const struct exec_op *op, enum ir_space space,
                                  uint64_t address, unsigned bytes, struct exec_range *range) {
    if (space == IR_SHARED) {
        const struct exec_block *block = core->warp->block;
        *range =
            (struct exec_range){(u32)address - block->shared_base, 0, block->shared_bytes, block->shared, 0, space};
    } else {
        const struct ir_region *region = &core->regions[op->region_hint];
        if (space != IR_GLOBAL || region->stray || region->host_visible || region->is_registered ||
            region->is_read_only)
            return false;
        *range = (struct exec_range){address,      region->address,  region->address + region->bytes,
                                     region->host, region->physical, space};
    }
    return range->address - range->start < range->end - range->start && range->address + bytes <= range->end &&
           !(address & (bytes - 1));
}

// Checks the first of `lanes` in full, and takes with it all others that are near it in the same range. Those left out
// come first in a later span, and fault there if they must. Returns NULL after a fault.
ALWAYS_INLINE struct exec_span *next_span(struct exec_core *core, const struct exec_op *op,
                                          struct address_operand operand, unsigned bytes, enum exec_access access,
                                          uint32_t lanes) {
    enum { REACH = 1 << 29 };
    const u32 *low = operand.rows, *high = operand.is_wide ? low + WARP_LANES : low;
    unsigned first = __builtin_ctz(lanes);
    u32 first_low = low[first], first_high = high[first], high_matters = -(u32)operand.is_wide;
    u64 address =
        operand.is_wide ? (first_low | (u64)first_high << 32) + operand.offset : (u32)(first_low + operand.offset);
    struct exec_range range;
    if (UNLIKELY(!locate_plainly(core, op, operand.space, address, bytes, &range))) {
        struct exec_range found; // so that `range` can stay in registers
        if (!exec_locate(core, op, first, operand.space, address, bytes, access, &found)) return NULL;
        range = found;
    }

    u32 below = MIN(range.address - range.start, REACH), above = MIN(range.end - bytes - range.address, REACH);
    if (operand.is_wide) { // the low word must not wrap
        below = MIN(below, first_low);
        above = MIN(above, ~first_low);
    }
    struct exec_span *span = &core->spans[core->span_count++];
    ROW offset[WARP_LANES], strays[WARP_LANES], disorder[WARP_LANES];
    EVERY_LANE (lane) {
        u32 distance = offset[lane] = low[lane] - first_low;
        strays[lane] = (distance & (bytes - 1)) | ((high[lane] ^ first_high) & high_matters) |
                       (MAX(distance + below, below + above) ^ (below + above));
    }
    if (lanes != ALL_LANES || UNLIKELY(!is_all_zero(strays))) {
        ROW belongs[WARP_LANES];
        EVERY_LANE (lane) {
            belongs[lane] = -(u32)(!strays[lane] & ((lanes & lane_bit[lane]) != 0));
            offset[lane] &= belongs[lane];
        }
        lanes = lanes_where(belongs);
    }
    EVERY_LANE (lane) disorder[lane] = offset[lane] ^ lane * bytes;
    copy_row(span->offset, offset);
    span->lanes = lanes;
    span->host = range.host + (range.address - range.start);
    span->physical = range.physical + (range.address - range.start);
    span->address = range.address;
    span->filter_bit = log_filter_bit(range.start);
    span->space = range.space;
    span->bytes = bytes;
    span->access = access;
    span->is_deferred = false;
    span->has_room = above >= ROW_BYTES;
    span->shape = lanes == ALL_LANES && is_all_zero(disorder) ? SPAN_CONTIGUOUS
                  : is_all_zero(offset)                       ? SPAN_UNIFORM
                                                              : SPAN_SCATTERED;
    if (range.space == IR_LOCAL) interleave(span, &range);
    return span;
}

static inline bool is_global(const struct exec_span *span) {
    return span->space == IR_GLOBAL || span->space == IR_CONST;
}
// Whether each word of its lanes lies together, as in a register.
static inline bool is_rows(const struct exec_span *span) {
    return span->shape == SPAN_CONTIGUOUS && (span->bytes == 4 || span->space == IR_LOCAL);
}

ALWAYS_INLINE void read_word(const struct exec_span *span, unsigned word, u32 *row) {
    const char *host = span->host + word * word_stride(span);
    if (is_rows(span)) {
        if (span->space == IR_GLOBAL) {
            host_prefetch(host + 2 * ROW_BYTES); // the next warps often read on from here
            host_prefetch(host + 2 * ROW_BYTES + HOST_LINE_BYTES);
        }
        copy_row(row, host);
    } else if (span->bytes == 1) {
        EVERY_LANE (lane) row[lane] = (u8)host[span->offset[lane]];
    } else if (span->bytes == 2) {
        EVERY_LANE (lane) row[lane] = *(const u16 *)(host + span->offset[lane]);
    } else if (span->shape == SPAN_UNIFORM) {
        u32 value = *(const u32 *)host;
        EVERY_LANE (lane) row[lane] = value;
    } else if (!span->has_room || !pick_from_row(row, host, span->offset)) {
        gather_words(row, host, span->offset);
    }
}

// Straight to memory, so not for global spans.
ALWAYS_INLINE void write_word(const struct exec_span *span, unsigned word, const u32 *row) {
    char *host = span->host + word * word_stride(span);
    if (is_rows(span))
        copy_row(host, row);
    else if (span->bytes >= 4)
        each_bit (lane, span->lanes) memcpy(host + span->offset[lane], &row[lane], 4);
    else
        each_bit (lane, span->lanes) memcpy(host + span->offset[lane], &row[lane], span->bytes == 1 ? 1 : 2);
}

ALWAYS_INLINE enum log_overlap overlap_with_log(struct exec_core *core, const struct exec_span *span, uint64_t filter) {
    return is_global(span) && filter & span->filter_bit ? log_overlap(&core->log, span) : LOG_CLEAR;
}

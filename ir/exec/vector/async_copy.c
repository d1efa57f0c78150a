// cp.async. The bytes move at once; only the timing model makes a warp wait for them.
#include "ir/exec/async.h"
#include "ir/exec/vector/transfer.h"

// Lanes that copy fewer bytes than they write may stand at the very end of an allocation, so they read byte by byte.
// Only their first is timed.
static bool read_partly(struct exec_core *core, const struct exec_op *op, const u32 *sizes, uint32_t lanes,
                        struct lane_words *words, bool *is_unsettled) {
    struct address_operand source = address_in(core, op, 1, IR_GLOBAL);
    unsigned timed_spans = core->span_count;
    for (unsigned at = 0; lanes; at++, source.offset++) {
        const struct exec_span *span;
        for (uint32_t rest = lanes; rest; rest &= ~span->lanes) {
            struct lane_words bytes;
            span = another_span(core, op, source, 1, EXEC_READ, rest);
            if (!span) return false;
            *is_unsettled |= read_span(core, span, &bytes);
            each_bit (lane, span->lanes) words->row[at / 4][lane] |= bytes.row[0][lane] << 8 * (at % 4);
        }
        if (!at) timed_spans = core->span_count;
        core->span_count = timed_spans;
        each_bit (lane, lanes) lanes &= ~((uint32_t)(sizes[lane] == at + 1) << lane);
    }
    return true;
}

static bool read_source(struct exec_core *core, const struct exec_op *op, uint32_t lanes, struct lane_words *words,
                        bool *is_unsettled) {
    unsigned bytes = op->variant;
    memset(words, 0, bytes / 4 * ROW_BYTES);
    if (op->inst->source_count > 3 && ir_sources(op->inst)[3].type == IR_PRED) {
        lanes &= ~exec_predicate(core, op->from[3]);
    } else if (op->inst->source_count > 3) {
        const u32 *sizes = exec_row(core, op->from[3]);
        ROW is_short[WARP_LANES], is_empty[WARP_LANES];
        EVERY_LANE (lane) {
            is_short[lane] = -(u32)(sizes[lane] < bytes);
            is_empty[lane] = -(u32)!sizes[lane];
        }
        if (!read_partly(core, op, sizes, lanes & lanes_where(is_short) & ~lanes_where(is_empty), words, is_unsettled))
            return false;
        lanes &= ~lanes_where(is_short);
    }
    for (const struct exec_span *span; lanes; lanes &= ~span->lanes) {
        struct lane_words read;
        span = another_span(core, op, address_in(core, op, 1, IR_GLOBAL), bytes, EXEC_READ, lanes);
        if (!span) return false;
        *is_unsettled |= read_span(core, span, &read);
        for (unsigned word = 0; word < bytes / 4; word++) store_row(words->row[word], read.row[word], span->lanes);
    }
    return true;
}

HANDLER(copy) {
    struct lane_words words;
    bool is_unsettled = false;
    core->span_count = 0;
    if (!read_source(core, op, lanes, &words, &is_unsettled) || exec_postpone_copy(core, is_unsettled)) return;
    for (const struct exec_span *span; lanes; lanes &= ~span->lanes) {
        span = another_span(core, op, address_in(core, op, 0, IR_SHARED), op->variant, EXEC_WRITE, lanes);
        if (!span) return;
        for (unsigned word = 0; word < op->variant / 4U; word++) write_word(span, word, words.row[word]);
    }
}

bool FOR_THIS_ISA(select_async_copy)(struct exec_op *op) {
    if (op->inst->opcode != IR_CP_ASYNC) return false;
    const struct ir_operand *size = &ir_sources(op->inst)[2];
    op->variant = size->value;
    return size->kind == IR_IMMEDIATE && (size->value == 4 || size->value == 8 || size->value == 16) &&
           select_handler(op, copy);
}

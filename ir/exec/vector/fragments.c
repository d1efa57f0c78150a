// Moves tiles of 8 by 8 halves between shared memory and registers, and finds the addresses for wmma's accesses.
#include "ir/exec/vector/matrix.h"
#include "ir/exec/vector/transfer.h"

enum { TILE_ROWS = 8, TILE_ROW_BYTES = 16 };

// Checks the rows that the lanes name. Returns a span for each tile, in which a lane has the word that it holds.
static struct exec_span *find_tiles(struct exec_core *core, const struct exec_op *op, unsigned tiles,
                                    enum exec_access access) {
    // Spans of the instruction that brought the last lanes here must stay.
    unsigned first = core->span_count = MIN(core->span_count, WARP_LANES);
    s32 rows[WARP_LANES] = {0};
    struct address_operand operand = address_in(core, op, 0, op->inst->space);
    for (uint32_t lanes = low_bits(TILE_ROWS * tiles); lanes; core->span_count = first) {
        const struct exec_span *span = next_shared_span(core, op, operand, TILE_ROW_BYTES, access, lanes);
        if (!span) return NULL;
        each_bit (lane, span->lanes) rows[lane] = (s32)span->physical + span->offset[lane];
        lanes &= ~span->lanes;
    }
    for (const s32 *row = rows; row < rows + TILE_ROWS * tiles; row += TILE_ROWS) {
        struct exec_span *span = &core->spans[core->span_count++];
        *span = (struct exec_span){.host = core->warp->block->shared + row[0],
                                   .physical = row[0],
                                   .address = row[0],
                                   .lanes = ALL_LANES,
                                   .space = IR_SHARED,
                                   .bytes = 4,
                                   .access = access};
        for (unsigned i = 0; i < TILE_ROWS; i++)
            for (unsigned word = 0; word < 4; word++) span->offset[4 * i + word] = row[i] - row[0] + 4 * (s32)word;
    }
    return &core->spans[first];
}

WARP_WIDE(load_tiles) {
    const struct exec_span *span = find_tiles(core, op, op->inst->result_count, EXEC_READ);
    for (unsigned tile = 0; span && tile < op->inst->result_count; tile++, span++) {
        ROW words[WARP_LANES], turned[WARP_LANES];
        for (unsigned lane = 0; lane < WARP_LANES; lane += 4)
            memcpy(&words[lane], span->host + span->offset[lane], TILE_ROW_BYTES);
        if (op->variant) transpose_halves(words, turned);
        store_row(exec_row(core, op->args[tile]), op->variant ? turned : words, lanes);
    }
}

WARP_WIDE(store_tiles) {
    (void)lanes;
    unsigned tiles = op->inst->source_count - 2;
    const struct exec_span *span = find_tiles(core, op, tiles, EXEC_WRITE);
    for (unsigned tile = 0; span && tile < tiles; tile++, span++) {
        ROW turned[WARP_LANES];
        const u32 *words = exec_row(core, op->args[1 + tile]);
        if (op->variant) transpose_halves(words, turned);
        write_word(span, 0, op->variant ? turned : words);
    }
}

WARP_WIDE(transpose_tile) {
    ROW turned[WARP_LANES];
    transpose_halves(exec_row(core, op->from[0]), turned);
    store_row(exec_row(core, op->to[0]), turned, lanes);
}

// Adds up the steps for a lane: a byte for each bit of its number, and a sixth for every lane.
ALWAYS_INLINE void add_steps(u64 steps, u32 *sums) {
    EVERY_LANE (lane) sums[lane] = (u8)(steps >> 40);
    for (unsigned bit = 0; bit < 5; bit++, steps >>= 8)
        EVERY_LANE (lane) sums[lane] += (lane >> bit & 1) * (u8)steps;
}

HANDLER(find_lane_addresses) {
    const struct ir_operand *sources = ir_sources(op->inst);
    struct address_operand base = address_in(core, op, 0, IR_GENERIC);
    const u32 *stride = exec_row(core, op->from[1]);
    ROW rows[WARP_LANES], bytes[WARP_LANES], result[2 * WARP_LANES];
    add_steps(sources[3].value, rows);
    add_steps(sources[4].value, bytes);
    u64 element_bits = sources[2].value;
    EVERY_LANE (lane)
        write_lane(result, lane,
                   lane_address(base, lane) + rows[lane] * (stride[lane] * element_bits / 8) + bytes[lane],
                   sizeof(u64));
    store_value(core, op->to[0], result, lanes, ir_bits(op->inst->type[0]) / 8);
}

bool FOR_THIS_ISA(select_fragments)(struct exec_op *op) {
    exec_collective *collective;
    switch (op->inst->opcode) {
    case IR_LANE_ADDRESS: return select_handler(op, find_lane_addresses);
    case IR_LDMATRIX: collective = load_tiles; break;
    case IR_STMATRIX: collective = store_tiles; break;
    case IR_MOVMATRIX: collective = transpose_tile; break;
    default: return false;
    }
    op->variant = ir_has(op->inst, MOD_TRANS);
    return select_warp_wide(op, collective);
}

// One step's product, from shared memory into the sums. Tensor cores take a line in slices of 32 bytes.
#include "libraries/products/writer.h"

enum {
    SLICE_BYTES = 32,
    SLICES = TILE_LINE_BYTES / SLICE_BYTES,
    ACROSS_SLICE_BYTES = ACROSS_SIDE / SLICES * TILE_LINE_BYTES,
    GROUP_BYTES = 8 * TILE_LINE_BYTES,            // eight lines, after which the swizzle repeats
    SQUARE_BYTES = ACROSS_SIDE * TILE_LINE_BYTES, // also what a warp group takes of the rows
    MOST_PAIRS = 8,                               // of rows that a thread has, or of columns
};

reg warp_origin(struct writer *w, enum axis side) {
    reg place = (side == ROWS ? quotient_of : remainder_of)(w, w->warp, w->variant->tile.warps[COLUMNS]);
    return compute(w, B32, "mul.lo.s32 $, %s, %u", place, warp_side(w->variant, side));
}

static reg *block_sums(struct writer *w, unsigned row_block, unsigned column_block) {
    return w->sums + (size_t)4 * (row_block * warp_side(w->variant, COLUMNS) / 8 + column_block);
}

static reg in_stage(struct writer *w, reg stage, enum axis side, reg line, reg chunk) {
    return compute(w, B32, "add.s32 $, %s, %s", plus(w, stage, factor_offset(w->variant, side)),
                   swizzled(w, line, chunk));
}

static reg warp_line(struct writer *w, enum axis side, reg within) {
    return compute(w, B32, "add.s32 $, %s, %s", warp_origin(w, side), within);
}

// The swizzle is an exclusive or, so the same moves an address to another chunk of its line.
static reg at_chunk(struct writer *w, reg address, unsigned chunk) {
    return compute(w, B32, "xor.b32 $, %s, %u", address, chunk * CHUNK_BYTES);
}

static void multiply_chunk(struct writer *w, reg rows_at, const reg columns_at[2]) {
    const struct variant *variant = w->variant;
    enum number_type type = variant->sum_type;
    unsigned depth = chunk_elements(variant), rows = warp_side(variant, ROWS) / 8;
    reg left[2 * MOST_PAIRS][4], right[4];
    for (unsigned row = 0; row < rows; row++)
        load(w, NULL, "ld.shared", type, left[row], depth, plus(w, rows_at, row * GROUP_BYTES));
    for (unsigned column = 0; column < warp_side(variant, COLUMNS) / 4; column++) {
        load(w, NULL, "ld.shared", type, right, depth, plus(w, columns_at[column % 2], column / 2 * GROUP_BYTES));
        for (unsigned d = 0; d < depth; d++)
            for (unsigned row = 0; row < rows; row++) {
                reg sum = block_sums(w, row / 2, column / 2)[row % 2 * 2 + column % 2];
                emit(w, "%s.%s %s, %s, %s, %s", type == NUMBER_S32 ? "mad.lo" : "fma.rn", type_name(type), sum,
                     left[row][d], right[d], sum);
            }
    }
}

// A loop of two chunks a turn, since all eight would outgrow the instruction cache.
static void multiply_by_fma(struct writer *w, reg stage) {
    reg row = warp_line(w, ROWS, compute(w, B32, "shr.u32 $, %s, 2", w->lane));
    reg column =
        warp_line(w, COLUMNS, compute(w, B32, "shl.b32 $, %s, 1", compute(w, B32, "and.b32 $, %s, 3", w->lane)));
    reg starts[] = {in_stage(w, stage, ROWS, row, "0"), in_stage(w, stage, COLUMNS, column, "0"),
                    in_stage(w, stage, COLUMNS, plus(w, column, 1), "0")};
    reg offset = zero(w, B32);
    const char *again = new_label(w);
    place_label(w, again);
    for (unsigned i = 0; i < 2; i++) {
        reg at[COUNT_OF(starts)];
        for (size_t k = 0; k < COUNT_OF(starts); k++) at[k] = compute(w, B32, "xor.b32 $, %s, %s", starts[k], offset);
        multiply_chunk(w, at[0], at + 1);
        emit(w, "add.s32 %s, %s, %d", offset, offset, CHUNK_BYTES);
    }
    emit(w, "@%s bra %s", compute(w, PRED, "setp.lt.u32 $, %s, %d", offset, TILE_LINE_BYTES), again);
}

// Where a lane points for ldmatrix to give 16 rows or columns of the first slice, in the order that mma takes them.
static reg matrices_at(struct writer *w, reg stage, enum axis side, unsigned first) {
    reg low = compute(w, B32, "bfe.u32 $, %s, 3, 1", w->lane), high = compute(w, B32, "shr.u32 $, %s, 4", w->lane);
    reg half = side == ROWS ? low : high, depth_half = side == ROWS ? high : low;
    reg within = compute(w, B32, "and.b32 $, %s, 7", w->lane);
    reg index = warp_line(w, side, compute(w, B32, "mad.lo.s32 $, %s, 8, %u", half, first));
    if (!w->variant->factors[side].lies_across)
        return in_stage(w, stage, side, compute(w, B32, "add.s32 $, %s, %s", index, within), depth_half);
    reg depth = compute(w, B32, "mad.lo.s32 $, %s, 8, %s", depth_half, within);
    reg line = compute(w, B32, "add.s32 $, %s, %s", compute(w, B32, "and.b32 $, %s, %d", index, -ACROSS_SIDE), depth);
    return in_stage(w, stage, side, line, compute(w, B32, "bfe.u32 $, %s, 3, 3", index));
}

static void load_matrices(struct writer *w, enum axis side, reg at, unsigned slice, reg matrices[4]) {
    bool lies_across = w->variant->factors[side].lies_across;
    for (unsigned i = 0; i < 4; i++) matrices[i] = new_register(w, B32);
    emit(w, "ldmatrix.sync.aligned.m8n8.x4%s.shared.b16 %s, [%s]", lies_across ? ".trans" : "", listed(w, matrices, 4),
         lies_across ? plus(w, at, slice * ACROSS_SLICE_BYTES) : at_chunk(w, at, 2 * slice));
}

static const char *tensor_types(struct writer *w) {
    const struct variant *variant = w->variant;
    return arena_format(&w->names, "%s.%s.%s", type_name(variant->sum_type),
                        type_name(variant->factors[ROWS].stored_type),
                        type_name(variant->factors[COLUMNS].stored_type));
}

static void multiply_by_mma(struct writer *w, reg stage) {
    const struct variant *variant = w->variant;
    unsigned counts[] = {warp_side(variant, ROWS) / 16, warp_side(variant, COLUMNS) / 16};
    reg at[2][MOST_PAIRS], matrices[2][MOST_PAIRS][4];
    for (enum axis side = ROWS; side <= COLUMNS; side++)
        for (unsigned i = 0; i < counts[side]; i++) at[side][i] = matrices_at(w, stage, side, 16 * i);
    for (unsigned slice = 0; slice < SLICES; slice++) {
        for (enum axis side = ROWS; side <= COLUMNS; side++)
            for (unsigned i = 0; i < counts[side]; i++) load_matrices(w, side, at[side][i], slice, matrices[side][i]);
        for (unsigned row = 0; row < counts[ROWS]; row++)
            for (unsigned column = 0; column < 2 * counts[COLUMNS]; column++) {
                const char *sums = listed(w, block_sums(w, row, column), 4);
                emit(w, "mma.sync.aligned.m16n8k%u.row.col.%s.%s %s, %s, %s, %s", step_depth(variant) / SLICES,
                     tensor_types(w), type_name(variant->sum_type), sums, listed(w, matrices[ROWS][row], 4),
                     listed(w, &matrices[COLUMNS][column / 2][column % 2 ? 2 : 0], 2), sums);
            }
    }
}

// The order of a sum's terms is free. So lane 4 g + t takes chunks 2 t and 2 t + 1 of line g in each eight, which
// spreads the reads over all banks, and gives mma one element at a time.
static void multiply_doubles_by_mma(struct writer *w, reg stage) {
    const struct variant *variant = w->variant;
    reg at[2], values[2][2 * MOST_PAIRS][2];
    reg first_chunk = compute(w, B32, "shl.b32 $, %s, 1", remainder_of(w, w->lane, 4));
    for (enum axis side = ROWS; side <= COLUMNS; side++)
        at[side] = in_stage(w, stage, side, warp_line(w, side, quotient_of(w, w->lane, 4)), first_chunk);
    unsigned groups = variant->architecture >= 90 ? 2 : 1; // of eight rows, in one instruction
    for (unsigned slice = 0; slice < SLICES; slice++) {
        for (enum axis side = ROWS; side <= COLUMNS && slice % 2 == 0; side++)
            for (unsigned i = 0; i < warp_side(variant, side) / 8; i++)
                load(w, NULL, "ld.shared", NUMBER_F64, values[side][i], 2,
                     plus(w, at_chunk(w, at[side], slice / 2), i * GROUP_BYTES));
        for (unsigned row = 0; row < warp_side(variant, ROWS) / 8; row += groups)
            for (unsigned column = 0; column < warp_side(variant, COLUMNS) / 8; column++) {
                const char *sums = listed(w, block_sums(w, row / 2, column) + (row % 2 ? 2 : 0), 2 * groups);
                emit(w, "mma.sync.aligned.m%un8k4.row.col.f64.f64.f64.f64 %s, {%s%s%s}, {%s}, %s", 8 * groups, sums,
                     values[ROWS][row][slice % 2], groups > 1 ? ", " : "",
                     groups > 1 ? values[ROWS][row + 1][slice % 2] : "", values[COLUMNS][column][slice % 2], sums);
            }
    }
}

static reg describe_slice(struct writer *w, reg start, enum axis side, unsigned slice) {
    const uint64_t swizzle_of_128_bytes = UINT64_C(1) << 62;
    uint64_t layout = swizzle_of_128_bytes | (uint64_t)(GROUP_BYTES / 16) << 32 | SQUARE_BYTES / 16 << 16;
    unsigned offset = slice * (w->variant->factors[side].lies_across ? ACROSS_SLICE_BYTES : SLICE_BYTES);
    return compute(w, B64, "add.s64 $, %s, %#lx", start, layout + (factor_offset(w->variant, side) + offset) / 16);
}

static void multiply_by_wgmma(struct writer *w, reg stage) {
    const struct variant *variant = w->variant;
    unsigned count = sum_count(variant), bytes = number_bytes(variant->factors[ROWS].stored_type);
    reg rows =
        compute(w, B32, "mad.lo.s32 $, %s, %d, %s", compute(w, B32, "shr.u32 $, %s, 2", w->warp), SQUARE_BYTES, stage);
    reg starts[] = {rows, stage}, sums[MOST_SUMS];
    for (enum axis side = ROWS; side <= COLUMNS; side++)
        starts[side] = compute(w, B64, "cvt.u64.u32 $, %s", compute(w, B32, "bfe.u32 $, %s, 4, 14", starts[side]));
    for (unsigned i = 0; i < count; i++) sums[i] = variant->promotes ? zero(w, B32) : w->sums[i];
    const char *signs = variant->sum_type == NUMBER_S32 ? "" : ", 1, 1";
    const char *layouts = bytes != 2 ? ""
                                     : arena_format(&w->names, ", %d, %d", variant->factors[ROWS].lies_across,
                                                    variant->factors[COLUMNS].lies_across);
    reg described[SLICES][2];
    for (unsigned slice = 0; slice < SLICES; slice++)
        for (enum axis side = ROWS; side <= COLUMNS; side++)
            described[slice][side] = describe_slice(w, starts[side], side, slice);
    emit(w, "wgmma.fence.sync.aligned");
    for (unsigned slice = 0; slice < SLICES; slice++)
        emit(w, "wgmma.mma_async.sync.aligned.m64n%uk%u.%s %s, %s, %s, 1%s%s", variant->tile.sides[COLUMNS],
             SLICE_BYTES / bytes, tensor_types(w), listed(w, sums, count), described[slice][ROWS],
             described[slice][COLUMNS], signs, layouts);
    emit(w, "wgmma.commit_group.sync.aligned");
    if (!variant->promotes) return;
    await_stages(w, 0);
    for (unsigned i = 0; i < count; i++) emit(w, "add.f32 %s, %s, %s", w->sums[i], w->sums[i], sums[i]);
}

void multiply_stage(struct writer *w, reg stage) {
    if (w->variant->multiplier == BY_WGMMA)
        multiply_by_wgmma(w, stage);
    else if (w->variant->multiplier == BY_FMA)
        multiply_by_fma(w, stage);
    else if (w->variant->sum_type == NUMBER_F64)
        multiply_doubles_by_mma(w, stage);
    else
        multiply_by_mma(w, stage);
}

void await_stages(struct writer *w, unsigned left) {
    if (w->variant->multiplier == BY_WGMMA) emit(w, "wgmma.wait_group.sync.aligned %u", left);
}

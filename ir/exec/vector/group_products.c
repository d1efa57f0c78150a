// wgmma. As on hardware, a group's four warps meet at it, and the descriptors of the first count. The last to come
// computes for all, so that B is read and split once. Its spans are what the product read of shared memory.
#include "ir/exec/vector/dot_products.h"
#include "ir/exec/vector/matrix.h"
#include "ir/exec/warp.h"
#include "ir/formats/warp_group.h"

enum { A_BANDS = 2 * WARPS_IN_GROUP, A_CHUNKS = 2, MOST_B_BANDS = 32, SPAN_MATRICES = WARP_LANES / CHUNK_LINES };

// One of the four warps, at its instruction.
struct member {
    const struct exec_warp *warp;
    char *frame;
    const exec_arg *results, *sources;
};

ALWAYS_INLINE u32 *row_of(const struct member *member, exec_arg arg) {
    char *base = arg & ARG_CONSTANT ? member->warp->constant_rows : member->frame;
    return (u32 *)(base + (arg & -ROW_BYTES));
}

// A matrix as chunks, band by band.
struct matrix {
    ROW chunks[MOST_B_BANDS * MOST_CHUNKS][WARP_LANES];
};

static struct band band_of(const struct matrix *matrix, unsigned number, unsigned chunks) {
    struct band band = {0};
    for (unsigned chunk = 0; chunk < chunks; chunk++) band.chunks[chunk] = matrix->chunks[number * chunks + chunk];
    return band;
}

struct source {
    enum ir_matrix matrix;
    uint64_t descriptor;
    bool is_transposed;
    unsigned bands, chunks;
};

// A lane of the span is a piece of one of `count` core matrices, from the `first` on. Returns NULL after a fault.
static const struct exec_span *find_pieces(struct exec_core *core, const struct exec_op *op, struct source source,
                                           unsigned first, unsigned count) {
    struct ir_matrix_layout layout = ir_layout_described(source.descriptor);
    const struct exec_block *block = core->warp->block;
    struct exec_span *span = &core->spans[core->span_count];
    *span = (struct exec_span){
        .host = block->shared, .lanes = low_bits(CHUNK_LINES * count), .space = IR_SHARED, .bytes = CHUNK_BYTES};
    u32 last = 0, chunk_bits = __builtin_ctz(source.chunks);
    for (unsigned i = 0; i < SPAN_MATRICES; i++) {
        unsigned number = first + MIN(i, count - 1);
        u32 start = ir_core_matrix_at(layout, source.is_transposed, number >> chunk_bits, number & (source.chunks - 1));
        for (unsigned piece = 0; piece < CHUNK_LINES; piece++)
            span->offset[CHUNK_LINES * i + piece] = (s32)ir_piece_at(layout, start, piece);
    }
    EVERY_LANE (lane) last = MAX(last, (u32)span->offset[lane]);
    if (LIKELY(last < block->shared_bytes)) return &core->spans[core->span_count++];
    struct exec_fault *fault = exec_raise(core, source.matrix == IR_MATRIX_A ? FAULT_A_DESCRIPTOR : FAULT_B_DESCRIPTOR,
                                          op, __builtin_ctz(core->warp->live));
    if (fault) fault->address = source.descriptor;
    return NULL;
}

static bool read_matrix(struct exec_core *core, const struct exec_op *op, struct source source, struct matrix *matrix) {
    for (unsigned first = 0, total = source.bands * source.chunks; first < total; first += SPAN_MATRICES) {
        unsigned count = MIN(total - first, SPAN_MATRICES);
        const struct exec_span *span = find_pieces(core, op, source, first, count);
        if (!span) return false;
        char *to = (char *)&matrix->chunks[first];
        for (unsigned lane = 0; lane < CHUNK_LINES * count; lane++)
            memcpy(to + CHUNK_BYTES * lane, span->host + span->offset[lane], CHUNK_BYTES);
    }
    for (unsigned i = 0; source.is_transposed && i < source.bands * source.chunks; i++) {
        ROW as_stored[WARP_LANES];
        copy_row(as_stored, matrix->chunks[i]);
        transpose_halves(as_stored, matrix->chunks[i]);
    }
    return true;
}

static uint64_t descriptor_at(const struct member *member, unsigned source) {
    return READ_LANE(u64, row_of(member, member->sources[source]), __builtin_ctz(member->warp->live));
}

static bool split_all_of_a(struct exec_core *core, const struct exec_op *op, const struct ir_group_product *product,
                           const struct member *members, struct a_factors *factors) {
    struct matrix shared;
    if (!product->has_a_in_registers && !read_matrix(core, op,
                                                     (struct source){IR_MATRIX_A, descriptor_at(members, 0),
                                                                     product->is_a_transposed, A_BANDS, A_CHUNKS},
                                                     &shared))
        return false;
    struct factor_format format = {op->inst->type[IR_MATRIX_A], product->b_chunks, .is_negated = product->is_negated};
    for (unsigned number = 0; number < WARPS_IN_GROUP; number++) {
        const struct member *member = &members[number];
        const exec_arg *sources = member->sources;
        struct band bands[2];
        for (unsigned half = 0; half < 2; half++)
            bands[half] = product->has_a_in_registers
                              ? (struct band){{row_of(member, sources[half]), row_of(member, sources[2 + half])}}
                              : band_of(&shared, 2 * number + half, A_CHUNKS);
        struct sparsity sparsity = {0};
        if (product->is_sparse)
            sparsity = (struct sparsity){row_of(member, sources[product->metadata]),
                                         *row_of(member, sources[product->metadata + 1])};
        FOR_THIS_ISA(split_a)(&factors[number], bands, format, sparsity);
    }
    return true;
}

// NULL if it adds none.
static const exec_arg *addends_of(const struct member *member, const struct ir_group_product *product) {
    exec_arg arg = member->sources[product->adds_c];
    u32 lanes = row_of(member, arg)[arg % ROW_BYTES / 4] ^ (arg & ARG_NEGATE ? ALL_LANES : 0);
    return lanes & member->warp->live ? member->sources + product->c : NULL;
}

ALWAYS_INLINE struct tile_sums tile_of(const struct member *member, const exec_arg *addends, unsigned first,
                                       unsigned rows) {
    struct tile_sums sums;
    for (unsigned i = 0; i < TILE_ROWS; i++) {
        unsigned at = first + (i & (rows - 1));
        sums.from[i] = addends ? row_of(member, addends[at]) : zero_row;
        sums.to[i] = row_of(member, member->results[at]);
    }
    return sums;
}

// The sums of all SMs are far more than the host's caches hold.
ALWAYS_INLINE void prefetch_rows(const struct member *member, unsigned first, unsigned rows) {
    for (unsigned at = first; at < first + rows; at++)
        for (unsigned byte = 0; byte < ROW_BYTES; byte += HOST_LINE_BYTES)
            host_prefetch(member->frame + member->results[at] + byte);
}

// The sums of 8-bit floats keep fewer bits.
static struct adder adder_for(const enum ir_type *types, unsigned terms) {
    struct adder adder = FULL_ADDER(low_bits(terms), types[IR_MATRIX_D]);
    if (ir_bits(types[IR_MATRIX_A]) == 8) adder.aligned_bits = adder.fraction_bits = 13;
    return adder;
}

static void multiply(struct exec_core *core, const struct exec_op *op, const struct member *members) {
    const enum ir_type *types = op->inst->type;
    struct ir_group_product product = ir_group_product_of(op->inst);
    struct source b_source = {IR_MATRIX_B, descriptor_at(members, product.b), product.is_b_transposed,
                              product.n / CHUNK_LINES, product.b_chunks};
    struct a_factors a[WARPS_IN_GROUP];
    struct matrix b_matrix;
    core->span_count = 0;
    if (!split_all_of_a(core, op, &product, members, a) || !read_matrix(core, op, b_source, &b_matrix)) return;

    unsigned terms = product.b_chunks * terms_in_chunk(types[IR_MATRIX_B]),
             rows = op->inst->result_count / b_source.bands;
    struct adder adder = adder_for(types, terms);
    enum integer_sum integer_sum = FOR_THIS_ISA(integer_sum_of)(op->inst);
    const exec_arg *addends[WARPS_IN_GROUP];
    for (unsigned number = 0; number < WARPS_IN_GROUP; number++)
        addends[number] = addends_of(&members[number], &product);
    for (unsigned along = 0; along < b_source.bands; along++) {
        struct b_factors b;
        struct band band = band_of(&b_matrix, along, product.b_chunks);
        FOR_THIS_ISA(split_b)(&b, &band, (struct factor_format){types[IR_MATRIX_B], .chunks = product.b_chunks});
        for (unsigned number = 0; number < WARPS_IN_GROUP; number++) {
            const struct member *member = &members[number];
            struct tile_sums sums = tile_of(member, addends[number], along * rows, rows);
            if (along + 1 < b_source.bands) prefetch_rows(member, (along + 1) * rows, rows);
            if (types[IR_MATRIX_D] == IR_S32)
                FOR_THIS_ISA(add_integers)(&a[number], &b, terms, integer_sum, &sums);
            else
                FOR_THIS_ISA(add_floats)(&a[number], &b, &adder, &sums);
        }
    }
}

static bool are_alike(const struct ir_inst *a, const struct ir_inst *b) {
    return a->result_count == b->result_count && a->source_count == b->source_count &&
           ir_sources(a)->type == ir_sources(b)->type && !memcmp(a->type, b->type, sizeof a->type) &&
           ir_same_modifiers(a->modifiers, b->modifiers);
}

WARP_WIDE(meet_and_multiply) {
    struct member members[WARPS_IN_GROUP];
    uint64_t slots = barrier_meet_group(core, op);
    each_bit (slot, slots) {
        const struct exec_warp *warp = &core->warps[slot];
        const struct exec_op *own = &warp->ops[warp->barrier_pc];
        members[warp->number % WARPS_IN_GROUP] = (struct member){warp, warp == core->warp ? core->base[0] : warp->frame,
                                                                 own->args, own->args + own->inst->result_count};
        if (own == op || are_alike(own->inst, op->inst)) continue;
        exec_raise(core, FAULT_DIVERGED_GROUP, op, __builtin_ctz(lanes));
        return;
    }
    if (slots) multiply(core, op, members);
}

bool FOR_THIS_ISA(select_group_products)(struct exec_op *op) {
    return op->inst->opcode == IR_WGMMA && select_warp_wide(op, meet_and_multiply);
}

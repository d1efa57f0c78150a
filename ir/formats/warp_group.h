// wgmma: a product by four consecutive warps, of which each has 16 rows of A and D. B is in shared memory.
#pragma once

#include "ir/formats/matrix.h"
#include "ir/formats/swizzle.h"

enum { WARPS_IN_GROUP = 4 };

// What an IR_WGMMA's types and operands say. Its results are D, and its sources follow PTX. After those come C, unless
// it is never added, and the mask of all lanes.
struct ir_group_product {
    unsigned n;
    unsigned b_chunks; // of 16 bytes, along k. A has two.
    bool has_a_in_registers, is_sparse, is_negated, is_a_transposed, is_b_transposed;
    unsigned b, metadata, adds_c, c; // positions among the sources; A is first, and the selector follows the metadata
};

static inline struct ir_group_product ir_group_product_of(const struct ir_inst *inst) {
    const struct ir_operand *sources = ir_sources(inst);
    enum ir_type type = inst->type[IR_MATRIX_A];
    struct ir_group_product product = {.n = inst->result_count * 64 / ir_bits(inst->type[IR_MATRIX_D]),
                                       .has_a_in_registers = sources->type != IR_U64,
                                       .is_sparse = ir_is_sparse(inst)};
    product.b_chunks = product.is_sparse ? 4 : 2;
    product.b = product.has_a_in_registers ? 4 : 1;
    product.metadata = product.b + 1;
    product.adds_c = product.b + (product.is_sparse ? 3 : 1);
    unsigned next = product.adds_c + 1;
    if (ir_is_float(type)) {
        product.is_negated = (uint32_t)(sources[next].value ^ sources[next + 1].value);
        next += 2;
    }
    if (ir_bits(type) == 16 && !product.has_a_in_registers) product.is_a_transposed = sources[next++].value;
    if (ir_bits(type) == 16) product.is_b_transposed = sources[next++].value;
    product.c = next;
    return product;
}

// Its k.
static inline unsigned ir_group_depth(const struct ir_inst *inst) {
    return (256 << ir_is_sparse(inst)) / MAX(ir_bits(inst->type[IR_MATRIX_A]), 1);
}

// Where a matrix lies in shared memory, in bytes.
struct ir_matrix_layout {
    uint32_t start, leading, stride;
    uint32_t width; // of the swizzle's rows: 16 for none
    uint32_t phase; // where the swizzle's pattern starts
};

static inline struct ir_matrix_layout ir_layout_described(uint64_t descriptor) {
    enum { FIELD = 0x3fff };
    unsigned swizzle = descriptor >> 62;
    return (struct ir_matrix_layout){16 * (descriptor & FIELD), 16 * (descriptor >> 16 & FIELD),
                                     16 * (descriptor >> 32 & FIELD), swizzle ? 256 >> swizzle : 16,
                                     128 * (descriptor >> 49 & 7)};
}

// A *core matrix* is eight pieces of 16 bytes. It holds a chunk of k for a band of eight rows of A, or columns of B.
// Each piece is one of those or, if the matrix is transposed, one value of k. Returns where its first would lie
// unswizzled.
static inline uint32_t ir_core_matrix_at(struct ir_matrix_layout layout, bool is_transposed, unsigned band,
                                         unsigned chunk) {
    bool runs_along_bands = is_transposed && layout.width > 16;
    uint32_t along = 16 * (runs_along_bands ? band : chunk), across = runs_along_bands ? chunk : band;
    return layout.start + (along & (layout.width - 1)) + (along >> __builtin_ctz(layout.width)) * layout.leading +
           across * layout.stride;
}

static inline uint32_t ir_piece_at(struct ir_matrix_layout layout, uint32_t core_matrix, unsigned piece) {
    return ir_swizzle(core_matrix + piece * layout.width - layout.phase, layout.width) + layout.phase;
}

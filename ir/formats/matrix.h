// How a matrix is spread over a warp's registers.
#pragma once

#include "ir/ir.h"

// Each is also the position of its type and of its group of operands in an mma.
enum ir_matrix { IR_MATRIX_D, IR_MATRIX_A, IR_MATRIX_B, IR_MATRIX_C, IR_MATRIX_COUNT };

// A matrix in registers, as tiles. A tile has eight lines. Four neighbouring lanes hold a line, each a run of its
// elements. The lines of A and B run along k, and those of C and D along whichever of m and n is shorter, or along n.
struct ir_fragment {
    enum ir_type type;
    unsigned lines, length; // the length of a line counts elements
    unsigned run;           // a register's worth of elements, but always two for C and D
    bool pairs_tiles;       // each tile is followed by the one eight lines on, and only then by the next along
};

static inline struct ir_fragment ir_fragment_of(struct ir_shape shape, enum ir_matrix matrix, enum ir_type type) {
    bool is_wide = shape.n > shape.m; // the hardware then computes the transpose
    unsigned run = MAX(32 / ir_bits(type), 1);
    if (matrix == IR_MATRIX_A) return (struct ir_fragment){type, shape.m, shape.k, run, shape.m > 8};
    if (matrix == IR_MATRIX_B) return (struct ir_fragment){type, shape.n, shape.k, run, is_wide};
    return (struct ir_fragment){type, MAX(shape.m, shape.n), MIN(shape.m, shape.n), 2, shape.m > 8 || is_wide};
}

static inline unsigned ir_tile_count(struct ir_fragment fragment) {
    return fragment.lines * fragment.length / (WARP_LANES * fragment.run);
}
static inline unsigned ir_tile_registers(struct ir_fragment fragment) {
    return fragment.run * MIN(ir_bits(fragment.type), 32) / 32;
}

// Where a tile starts, counted in tiles.
struct ir_tile {
    unsigned down, along;
};

static inline struct ir_tile ir_tile_at(struct ir_fragment fragment, unsigned tile) {
    unsigned along_bits = __builtin_ctz(fragment.length) - __builtin_ctz(4 * fragment.run),
             paired = fragment.pairs_tiles;
    return (struct ir_tile){(tile >> paired >> along_bits << paired) | (tile & paired),
                            tile >> paired & low_bits(along_bits)};
}

// Half-precision m8n8k4 is four products, each by eight lanes, and has layouts of its own.
static inline bool ir_is_quad_pair_product(const struct ir_inst *inst) {
    return inst->type[IR_MATRIX_A] == IR_F16 && ir_has(inst, MOD_M8N8K4);
}
static inline bool ir_is_sparse(const struct ir_inst *inst) { return ir_has(inst, MOD_SP, MOD_SP_ORDERED_METADATA); }

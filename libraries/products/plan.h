// How a product is run: which kernel, and what that is given.
//
// A block computes one tile of the output. It goes through the depth in steps. For each step, both factors' parts are
// brought into shared memory as lines of 128 bytes, swizzled as tensor cores want them, and multiplied from there.
#pragma once

#include "device/gpu.h"
#include "libraries/products/product.h"

enum {
    TILE_LINE_BYTES = 128,
    CHUNK_BYTES = 16, // what a thread moves at once
    LINE_CHUNKS = TILE_LINE_BYTES / CHUNK_BYTES,
    ACROSS_SIDE = 64, // a tile that lies across is made of squares of so many 16-bit elements
    OUTPUT_VECTOR = 4,
    COPIED_STAGES = 4,    // of a kernel that copies ahead
    STAGING_PAD = 8,      // elements after each row of sums in shared memory, so that rows start in other banks
    BARRIER_BYTES = 1024, // before the tiles, which stay aligned to their swizzle
};

enum multiplier { BY_FMA, BY_MMA, BY_WGMMA, BY_NONE }; // the last only adds up the parts of a split sum

// A warp's sums lie in its lanes as those of mma do, whichever the multiplier.
struct tile {
    uint16_t sides[2], warps[2]; // along the rows and the columns
    uint16_t stages;             // steps that shared memory holds
};

struct factor_form {
    enum number_type type, stored_type; // in global and in shared memory
    uint8_t window_count;
    bool is_listed, is_batched;
    bool has_vectors;   // a chunk is contiguous and aligned in memory
    bool lies_across;   // a line runs along the rows or columns, and not the depth
    bool reads_across;  // neighbouring threads take neighbouring lines
    bool windows_slide; // with the depth's first digit
};

struct term_form {
    enum number_type type;
    bool is_present, is_listed, has_vectors;
    bool varies[2]; // along the rows and the columns
};

// All that decides a kernel's text. It is compared as bytes, so it starts zeroed.
struct variant {
    unsigned architecture;
    enum multiplier multiplier;
    struct tile tile;
    uint8_t digits[AXES];
    struct factor_form factors[2];
    struct term_form terms[TERMS];
    enum number_type sum_type, scale_type;
    enum activation activation;
    unsigned parts;  // that BY_NONE adds up
    unsigned vector; // neighbouring columns that a thread finishes together
    bool uses_tma;
    bool copies_ahead; // the threads start copies to shared memory, and do not wait for them
    bool promotes;     // each step's sum is added to the whole outside the tensor cores
};

// index / divisor is index * multiplier >> shift, for an index under 2^31.
struct divisor {
    uint32_t value, multiplier, shift;
};

// A kernel's one parameter. Here strides count bytes.
struct arguments {
    _Alignas(64) uint8_t maps[2][128]; // for TMA
    struct divisor digits[AXES][MOST_DIGITS], tiles[2];
    uint32_t totals[AXES]; // the depth's first digit is padded to whole chunks, in this and in `digits`
    uint32_t first_depth_extent;
    uint32_t steps, part_steps;
    int64_t part_stride; // of the output, or of `parts`
    double alpha, beta;
    struct factor factors[2];
    struct tensor terms[TERMS], parts;
};

struct plan {
    struct variant variant;
    struct arguments arguments;
    uint32_t tiles; // of all batches
    uint32_t parts; // into which the depth is split
    uint32_t scratch_limit;
};

static inline unsigned tile_threads(struct tile tile) { return 32U * tile.warps[ROWS] * tile.warps[COLUMNS]; }
static inline unsigned stage_bytes(struct tile tile) {
    return (tile.sides[ROWS] + tile.sides[COLUMNS]) * TILE_LINE_BYTES;
}
static inline unsigned step_depth(const struct variant *variant) {
    return TILE_LINE_BYTES / number_bytes(variant->factors[0].stored_type);
}
static inline unsigned chunk_elements(const struct variant *variant) { return step_depth(variant) / LINE_CHUNKS; }

// plan.c

uint64_t index_count(const struct digits *digits);
// Where `parts` comes out over 1, plan_parts must follow.
void plan_product(struct plan *plan, const struct product *product, const struct gpu_config *config);
// Makes that plan write each part's sums to scratch memory, and plans the kernel that finishes from there.
void plan_parts(struct plan *plan, struct plan *finish, const struct product *product, uint64_t scratch);
uint64_t scratch_bytes(const struct plan *plan);

// tiles.c

// Given the rest of the variant and the totals, chooses the tile and the parts.
void choose_tile(struct plan *plan, uint32_t batches, const struct gpu_config *config);
unsigned shared_bytes(const struct variant *variant);

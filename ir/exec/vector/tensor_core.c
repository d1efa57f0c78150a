// mma and wmma.mma: D = A * B + C, with the H100's results.
#include "ir/exec/vector/dot_products.h"
#include "ir/exec/vector/matrix.h"

#include <fenv.h>

enum { IS_SPARSE = 1, A_BY_COLUMNS = 2, B_BY_COLUMNS = 4 };
enum { MOST_BANDS = 4 };

// The first argument of each of a fragment's tiles, by its place down and along.
struct tiles {
    const exec_arg *at[MOST_BANDS][MOST_CHUNKS];
    unsigned bands, along;
};

// D's rows are A's lines, and its columns are B's. Where the hardware computes the transpose, A and B change places.
struct product {
    struct tiles of[IR_MATRIX_COUNT];
    enum ir_type types[IR_MATRIX_COUNT];
    struct sparsity sparsity;
};

static void find_operands(const struct exec_core *core, const struct exec_op *op, struct product *product) {
    const exec_arg *args = op->args;
    bool transposes = op->collective.shape.n > op->collective.shape.m;
    for (unsigned matrix = 0; matrix < IR_MATRIX_COUNT; matrix++) {
        struct ir_shape shape = op->collective.shape;
        if (matrix == IR_MATRIX_A && op->variant & IS_SPARSE) shape.k /= 2;
        struct ir_fragment fragment = ir_fragment_of(shape, matrix, op->inst->type[matrix]);
        bool is_factor = matrix == IR_MATRIX_A || matrix == IR_MATRIX_B;
        unsigned role = transposes && is_factor ? IR_MATRIX_A + IR_MATRIX_B - matrix : matrix;
        struct tiles *tiles = &product->of[role];
        product->types[role] = fragment.type;
        tiles->bands = fragment.lines / CHUNK_LINES;
        tiles->along = fragment.length >> __builtin_ctz(CHUNK_WORDS * fragment.run);
        for (unsigned number = 0; number < tiles->bands * tiles->along; number++, args += ir_tile_registers(fragment)) {
            struct ir_tile tile = ir_tile_at(fragment, number);
            tiles->at[tile.down][tile.along] = args;
        }
    }
    product->sparsity = op->variant & IS_SPARSE ? (struct sparsity){exec_row(core, args[0]), exec_row(core, args[1])[0]}
                                                : (struct sparsity){0};
}

// Past a matrix of only eight lines, it is zeros.
static struct band band_of(const struct exec_core *core, const struct tiles *tiles, unsigned down) {
    struct band band = {0};
    for (unsigned chunk = 0; chunk < tiles->along; chunk++)
        band.chunks[chunk] = down < tiles->bands ? exec_row(core, *tiles->at[down][chunk]) : zero_row;
    return band;
}

typedef u32 tile_rows[TILE_ROWS][WARP_LANES];

static struct tile_sums sums_within(tile_rows rows) {
    return (struct tile_sums){{rows[0], rows[1], rows[2], rows[3]}, {rows[0], rows[1], rows[2], rows[3]}};
}

static double sum_at(tile_rows rows, enum ir_type type, unsigned row, unsigned lane) {
    return format_decode(type, type == IR_F16 ? (u16)(rows[row / 2][lane] >> 16 * (row % 2)) : rows[row][lane]);
}

// Gives a tile another type. With `addends`, it adds those.
static void round_again(tile_rows rows, enum ir_type from, enum ir_type to, tile_rows addends) {
    _Alignas(64) tile_rows results = {0};
    bool is_half = to == IR_F16;
    for (unsigned row = 0; row < TILE_ROWS; row++)
        EVERY_LANE (lane) {
            double sum = sum_at(rows, from, row, lane) + (addends ? sum_at(addends, from, row, lane) : -0.0);
            results[row >> is_half][lane] |= format_encode(to, sum, ROUND_NEAREST) << 16 * (row & is_half);
        }
    memcpy(rows, results, sizeof results);
}

// A pass is one go through the tensor core. Returns the terms of the first, where there are two.
static uint64_t first_pass(const struct exec_op *op, enum ir_type type) {
    if (type == IR_TF32 && op->inst->opcode == IR_WMMA) return 0xf;   // the first chunk
    if (ir_bits(type) > 8) return UINT64_MAX;                         // all
    return op->variant & IS_SPARSE ? 0x5555555555555555 : 0x00ff00ff; // every other word, or half a word
}

// 8-bit floats start from zero, and then an ordinary addition brings in C.
static void multiply_floats(const struct exec_op *op, const struct product *product, const struct a_factors *a,
                            const struct b_factors *b, uint64_t terms, tile_rows rows) {
    const enum ir_type *types = product->types;
    enum ir_type type = types[IR_MATRIX_C] == IR_F16 ? types[IR_MATRIX_D] : types[IR_MATRIX_C];
    bool adds_c_last = ir_bits(types[IR_MATRIX_A]) == 8;
    uint64_t first = terms & first_pass(op, types[IR_MATRIX_A]);
    if (type != types[IR_MATRIX_C]) round_again(rows, types[IR_MATRIX_C], type, NULL);
    _Alignas(64) tile_rows products;
    if (adds_c_last) memset(products, 0, sizeof products);
    struct tile_sums sums = sums_within(adds_c_last ? products : rows);
    for (uint64_t pass = first; pass; pass = terms &= ~pass) {
        struct adder adder = FULL_ADDER(pass, type);
        FOR_THIS_ISA(add_floats)(a, b, &adder, &sums);
    }
    if (adds_c_last && type == IR_F16) round_again(rows, type, type, products);
    for (unsigned row = 0; adds_c_last && type == IR_F32 && row < TILE_ROWS; row++)
        EVERY_LANE (lane)
            rows[row][lane] = canonical_f32(bits_float(products[row][lane]) + bits_float(rows[row][lane]));
    if (type != types[IR_MATRIX_D]) round_again(rows, type, types[IR_MATRIX_D], NULL);
}

// Copies the sums of C in, or those of D out. They may have registers in common, in any order.
static void move_sums(const struct exec_core *core, const struct product *product, enum ir_matrix matrix,
                      tile_rows sums[2][2], uint32_t lanes) {
    const struct tiles *tiles = &product->of[matrix];
    unsigned count = product->types[matrix] == IR_F16 ? 1 : 2;
    for (unsigned down = 0; down < MAX(tiles->bands, 2); down++)
        for (unsigned along = 0; along < tiles->along; along++)
            for (unsigned i = 0; i < count; i++) {
                u32 *row = sums[down / 2][along][down % 2 * count + i];
                if (matrix == IR_MATRIX_C)
                    copy_row(row, down < tiles->bands ? exec_row(core, tiles->at[down][along][i]) : zero_row);
                else if (down < tiles->bands)
                    store_row(exec_row(core, tiles->at[down][along][i]), row, lanes);
            }
}

WARP_WIDE(multiply) {
    struct product product;
    find_operands(core, op, &product);
    const struct tiles *a_tiles = &product.of[IR_MATRIX_A], *b_tiles = &product.of[IR_MATRIX_B];
    struct factor_format a_format = {product.types[IR_MATRIX_A], b_tiles->along, .is_widened = true},
                         b_format = {product.types[IR_MATRIX_B], b_tiles->along, .is_widened = true};
    unsigned terms = b_tiles->along * terms_in_chunk(b_format.type);
    _Alignas(64) tile_rows sums[2][2];
    move_sums(core, &product, IR_MATRIX_C, sums, lanes);
    struct a_factors a;
    struct b_factors b;
    for (unsigned down = 0; down < a_tiles->bands; down += 2) {
        struct band bands[2] = {band_of(core, a_tiles, down), band_of(core, a_tiles, down + 1)};
        FOR_THIS_ISA(split_a)(&a, bands, a_format, product.sparsity);
        for (unsigned along = 0; along < b_tiles->bands; along++) {
            struct band band = band_of(core, b_tiles, along);
            struct tile_sums tile = sums_within(sums[down / 2][along]);
            FOR_THIS_ISA(split_b)(&b, &band, b_format);
            if (product.types[IR_MATRIX_D] == IR_S32)
                FOR_THIS_ISA(add_integers)(&a, &b, terms, FOR_THIS_ISA(integer_sum_of)(op->inst), &tile);
            else
                multiply_floats(op, &product, &a, &b, low_bits(terms), sums[down / 2][along]);
        }
    }
    move_sums(core, &product, IR_MATRIX_D, sums, lanes);
}

// Fused, and rounded once in the given direction.
static u64 fuse_doubles(u64 a, u64 b, u64 c, enum rounding rounding) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (!rounding) return propagate_nan_f64(fma(bits_double(a), bits_double(b), bits_double(c)), a, b, c);
    volatile double x = bits_double(a), result;
    fesetround(modes[rounding]);
    result = fma(x, bits_double(b), bits_double(c));
    fesetround(FE_TONEAREST);
    return propagate_nan_f64(result, a, b, c);
}

static u64 double_at(const struct exec_core *core, const struct tiles *tiles, unsigned line, unsigned k) {
    const u32 *rows = exec_row(core, *tiles->at[line / CHUNK_LINES][k / 4]);
    return READ_LANE(u64, rows, line % CHUNK_LINES * 4 + k % 4);
}

WARP_WIDE(multiply_doubles) {
    struct product product;
    find_operands(core, op, &product);
    ROW results[TILE_ROWS][2 * WARP_LANES];
    for (unsigned i = 0; i < op->inst->result_count; i++)
        EVERY_LANE (lane) {
            u64 sum = READ_LANE(u64, exec_row(core, product.of[IR_MATRIX_C].at[i / 2][0][i % 2]), lane);
            for (unsigned k = 0; k < op->collective.shape.k; k++)
                sum =
                    fuse_doubles(double_at(core, &product.of[IR_MATRIX_A], i / 2 * CHUNK_LINES + lane / 4, k),
                                 double_at(core, &product.of[IR_MATRIX_B], lane % 4 * 2 + i % 2, k), sum, op->rounding);
            write_lane(results[i], lane, sum, sizeof sum);
        }
    for (unsigned i = 0; i < op->inst->result_count; i++)
        store_value(core, op->args[i], results[i], lanes, sizeof(u64));
}

static float element_of(const struct exec_core *core, const exec_arg *args, enum ir_type type, unsigned lane,
                        unsigned i) {
    return type == IR_F32 ? bits_float(exec_row(core, args[i])[lane])
                          : (float)format_decode(IR_F16, (u16)(exec_row(core, args[i / 2])[lane] >> 16 * (i % 2)));
}

// The element of A or B at `k` on a line. A lane holds four of one line, or else one of each of four lines.
static float quad_pair_factor(const struct exec_core *core, const exec_arg *args, bool holds_line, unsigned lane,
                              unsigned line, unsigned k) {
    unsigned quad = (lane & 12) + line / 4 * 16;
    return element_of(core, args, IR_F16, quad + (holds_line ? line % 4 : k), holds_line ? k : line % 4);
}

// The H100 has no tensor core for this shape of Volta's, and uses fused multiply-adds.
WARP_WIDE(multiply_by_quad_pairs) {
    const enum ir_type *types = op->inst->type;
    const exec_arg *a = op->args + op->inst->result_count, *b = a + 2, *c = b + 2;
    bool is_rounded = types[IR_MATRIX_D] == IR_F16; // and then the first term is a plain product
    float sums[4][8][8];
    ROW results[8][WARP_LANES] = {0};
    for (unsigned writes = 0; writes < 2; writes++)
        EVERY_LANE (lane)
            for (unsigned i = 0; i < 8; i++) {
                bool is_half = types[writes ? IR_MATRIX_D : IR_MATRIX_C] == IR_F16;
                unsigned row = lane / 16 * 4 + (is_half ? lane % 4 : (lane & 1) + (i & 2));
                unsigned column = is_half ? i : (i & 5) + (lane & 2);
                float *sum = &sums[lane / 4 % 4][row][column], products = is_rounded ? -0.0F : 0;
                if (writes) {
                    results[i >> is_half][lane] |= format_encode(types[IR_MATRIX_D], *sum, ROUND_NEAREST)
                                                   << 16 * (i & is_half);
                    continue;
                }
                for (unsigned k = 0; k < 4; k++)
                    products += quad_pair_factor(core, a, !(op->variant & A_BY_COLUMNS), lane, row, k) *
                                quad_pair_factor(core, b, op->variant & B_BY_COLUMNS, lane, column, k);
                *sum = products + element_of(core, c, types[IR_MATRIX_C], lane, i);
            }
    for (unsigned i = 0; i < op->inst->result_count; i++) store_row(exec_row(core, op->args[i]), results[i], lanes);
}

bool FOR_THIS_ISA(select_tensor_core)(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    if (inst->opcode != IR_MMA && inst->opcode != IR_WMMA) return false;
    op->collective.shape = ir_shape_of(inst);
    op->variant = (ir_is_sparse(inst) ? IS_SPARSE : 0) |
                  (ir_nth_modifier(inst, IR_NAMES_LAYOUT, 0) != MOD_ROW ? A_BY_COLUMNS : 0) |
                  (ir_nth_modifier(inst, IR_NAMES_LAYOUT, 1) == MOD_COL ? B_BY_COLUMNS : 0);
    return select_warp_wide(op, ir_is_quad_pair_product(inst)       ? multiply_by_quad_pairs
                                : inst->type[IR_MATRIX_A] == IR_F64 ? multiply_doubles
                                                                    : multiply);
}

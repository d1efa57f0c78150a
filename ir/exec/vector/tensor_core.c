// mma and wmma.mma: D = A * B + C, with the H100's results.
#include "ir/exec/vector/dot_products.h"
#include "ir/exec/vector/matrix.h"

enum { IS_SPARSE = 1, SATURATES = 2, COUNTS_DIFFERENCES = 4, A_BY_COLUMNS = 8, B_BY_COLUMNS = 16 };

// D's rows are A's lines, and its columns are B's. Where the hardware computes the transpose, A and B change places.
struct product {
    const struct exec_op *op;
    struct grid a, b, sums; // a sum is a word of its own, even a half
    struct grid present;    // of a sparse A, the bits that it really has
    enum ir_type a_type, b_type, sum_type;
    unsigned rows, columns, words; // the last in a line of A or B
};

// A row of a fragment's registers, and where in a grid its words belong: from lane 0's, each of four neighbouring lanes
// is `step` positions on, and each four are a line further.
struct fragment_row {
    u32 *words;
    unsigned position, line, step;
};

static unsigned row_count(struct ir_fragment fragment) {
    return fragment.lines * fragment.length * ir_bits(fragment.type) / 32 / WARP_LANES;
}

ALWAYS_INLINE struct fragment_row row_of(const struct exec_core *core, const exec_arg *args,
                                         struct ir_fragment fragment, unsigned number) {
    unsigned step = fragment.run * ir_bits(fragment.type) / 32, is_double = fragment.type == IR_F64;
    struct ir_tile tile = ir_tile_at(fragment, number >> __builtin_ctz(step));
    return (struct fragment_row){exec_row(core, args[number >> is_double]) + (number & is_double) * WARP_LANES,
                                 4 * step * tile.along + (number & (step - 1)), 8 * tile.down, step};
}

// Returns the arguments that follow the fragment's.
static const exec_arg *read_fragment(const struct exec_core *core, const exec_arg *args, struct ir_fragment fragment,
                                     struct grid *grid) {
    if (fragment.lines < BAND) memset(grid, 0, fragment.length * ir_bits(fragment.type) / 32 * sizeof grid->word[0]);
    for (unsigned number = 0; number < row_count(fragment); number++) {
        struct fragment_row row = row_of(core, args, fragment, number);
        for (unsigned part = 0; part < 4; part++)
            for (unsigned i = 0; i < 8; i++)
                grid->word[row.position + part * row.step][row.line + i] = row.words[4 * i + part];
    }
    return args + (row_count(fragment) >> (fragment.type == IR_F64));
}

static void write_fragment(const struct exec_core *core, const exec_arg *args, struct ir_fragment fragment,
                           const struct grid *grid, uint32_t lanes) {
    for (unsigned number = 0; number < row_count(fragment); number++) {
        struct fragment_row row = row_of(core, args, fragment, number);
        ROW words[WARP_LANES];
        for (unsigned i = 0; i < 8; i++)
            for (unsigned part = 0; part < 4; part++)
                words[4 * i + part] = grid->word[row.position + part * row.step][row.line + i];
        store_row(row.words, words, lanes);
    }
}

// Of every four halves, or bytes for narrower types, a sparse A holds two. Four bits of metadata say which.
static void spread_sparse(struct product *product, const u32 *metadata, unsigned selector) {
    struct grid packed;
    unsigned words = product->words / 2, bits = ir_bits(product->a_type) < 16 ? 8 : 16;
    memcpy(&packed, &product->a, words * sizeof packed.word[0]);
    memset(&product->a, 0, product->words * sizeof packed.word[0]);
    memset(&product->present, 0, product->words * sizeof packed.word[0]);
    EVERY_ROW(row)
    for (unsigned piece = 0; piece < words * 32 / bits; piece++) {
        unsigned lane = 4 * (row % 8), shift;
        if (bits == 16) {
            lane += selector * words / 4 + piece / 8;
            shift = 16 * (row / 8) + 2 * (piece % 8);
        } else {
            lane += selector * 2 + piece / 16 * 2 + row / 8;
            shift = 2 * (piece % 16);
        }
        unsigned from = piece * bits, to = (piece / 2 * 4 + (metadata[lane] >> shift & 3)) * bits;
        product->a.word[to / 32][row] |= (packed.word[from / 32][row] >> from % 32 & low_bits(bits)) << to % 32;
        product->present.word[to / 32][row] |= low_bits(bits) << to % 32;
    }
}

static void multiply_integers(struct product *product, unsigned band) {
    unsigned bits = ir_bits(product->a_type), variant = product->op->variant;
    bool is_a_signed = ir_is_signed(product->a_type), is_b_signed = ir_is_signed(product->b_type);
    _Alignas(64) s32 totals[MOST_WORDS][BAND] = {0};
    for (unsigned word = 0; word < product->words; word++) {
        const u32 *a = &product->a.word[word][band], *b = product->b.word[word];
        for (unsigned column = 0; bits == 1 && column < product->columns; column++) EVERY_ROW(row)
        totals[column][row] += (s32)count_bits(variant & COUNTS_DIFFERENCES ? a[row] ^ b[column] : a[row] & b[column]);
        for (unsigned shift = 0; bits > 1 && shift < 32; shift += bits) {
            _Alignas(64) s32 factors[BAND];
            EVERY_ROW(row) factors[row] = integer_at(a[row], shift, bits, is_a_signed);
            for (unsigned column = 0; column < product->columns; column++)
                EVERY_ROW(row) totals[column][row] += factors[row] * integer_at(b[column], shift, bits, is_b_signed);
        }
    }
    for (unsigned column = 0; column < product->columns; column++) EVERY_ROW(row) {
            u32 *sum = &product->sums.word[column][band + row];
            s64 exact = (s64)(s32)*sum + totals[column][row];
            *sum = variant & SATURATES ? MAX(MIN(exact, INT32_MAX), INT32_MIN) : exact;
        }
}

static u64 double_at(const struct grid *grid, unsigned element, unsigned line) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a fragment fills its part of the grid
    return grid->word[2 * element][line] | (u64)grid->word[2 * element + 1][line] << 32;
}

static void multiply_doubles(struct product *product) {
    for (unsigned column = 0; column < product->columns; column++)
        for (unsigned row = 0; row < product->rows; row++) {
            u64 sum = double_at(&product->sums, column, row);
            for (unsigned k = 0; k < product->words / 2; k++)
                sum = fuse_doubles(double_at(&product->a, k, row), double_at(&product->b, k, column), sum,
                                   product->op->rounding);
            product->sums.word[2 * column][row] = sum;
            product->sums.word[2 * column + 1][row] = sum >> 32;
        }
}

// One go through the tensor core. It takes all of a line's elements or, of every two runs, the first or the second.
struct pass {
    unsigned terms, element_bits, run; // the run in bits; 0 for all
    bool is_second;
};

// Where in its line a term's factor starts.
ALWAYS_INLINE unsigned bit_of(struct pass pass, unsigned term) {
    unsigned bit = term * pass.element_bits;
    return bit + (bit & -pass.run) + pass.is_second * pass.run;
}

static bool split_band(const struct grid *grid, enum ir_type type, unsigned band, struct pass pass,
                       struct factors *factors) {
    bool has_specials = false;
    for (unsigned k = 0; k < pass.terms; k++)
        has_specials |= split_elements(&grid->word[bit_of(pass, k) / 32][band], type, bit_of(pass, k) % 32,
                                       factors->significand[k], factors->exponent[k]);
    return has_specials;
}

// Whether a sum is finite does not depend on the sizes of its finite terms.
static double stand_in(const struct factors *factors, unsigned k, unsigned line) {
    float significand = factors->significand[k][line];
    if (factors->exponent[k][line] != SPECIAL_EXPONENT) return significand;
    return fabsf(significand) == 1 ? significand * INFINITY : NAN;
}

static void redo_specials(const struct product *product, const struct factors *a, const struct factors *b,
                          struct pass pass, unsigned column, const u32 *addends, u32 *sums) {
    EVERY_ROW(row) {
        double total = format_decode(product->sum_type, addends[row]);
        for (unsigned k = 0; k < pass.terms; k++)
            if (!(product->op->variant & IS_SPARSE) ||
                product->present.word[bit_of(pass, k) / 32][row] >> bit_of(pass, k) % 32 & 1)
                total += stand_in(a, k, row) * stand_in(b, k, column);
        if (!isfinite(total)) sums[row] = format_encode(product->sum_type, total, ROUND_NEAREST);
    }
}

static void run_passes(struct product *product, unsigned band, unsigned run) {
    unsigned bits = ir_bits(product->a_type), passes = run ? 2 : 1;
    for (unsigned number = 0; number < passes; number++) {
        struct pass pass = {product->words * 32 / bits / passes, bits, run, number};
        struct factors a, b;
        bool has_specials = split_band(&product->a, product->a_type, band, pass, &a);
        has_specials |= split_band(&product->b, product->b_type, 0, pass, &b);
        for (unsigned column = 0; column < product->columns; column++) {
            u32 *sums = &product->sums.word[column][band];
            ROW addends[BAND];
            memcpy(addends, sums, sizeof addends);
            if (add_products(&a, &b, column, pass.terms, product->sum_type, sums) || has_specials)
                redo_specials(product, &a, &b, pass, column, addends, sums);
        }
    }
}

// wmma's tf32 takes two passes. So do 8-bit floats, from zero, and then an ordinary addition brings in C.
static void multiply_floats(struct product *product, unsigned band) {
    if (ir_bits(product->a_type) > 8) {
        run_passes(product, band, product->op->inst->opcode == IR_WMMA && product->a_type == IR_TF32 ? 128 : 0);
        return;
    }
    ROW addends[MOST_WORDS][BAND];
    enum ir_type type = product->sum_type;
    for (unsigned column = 0; column < product->columns; column++) {
        memcpy(addends[column], product->sums.word[column], sizeof addends[0]);
        memset(product->sums.word[column], 0, sizeof addends[0]);
    }
    run_passes(product, band, product->op->variant & IS_SPARSE ? 32 : 16);
    for (unsigned column = 0; column < product->columns; column++) EVERY_ROW(row) {
            u32 *sum = &product->sums.word[column][row];
            *sum = type == IR_F32
                       ? canonical_f32(bits_float(*sum) + bits_float(addends[column][row]))
                       : format_encode(type, format_decode(type, *sum) + format_decode(type, addends[column][row]),
                                       ROUND_NEAREST);
        }
}

static void convert_sums(struct product *product, enum ir_type from, enum ir_type to) {
    for (unsigned column = 0; from != to && column < product->columns; column++)
        for (u32 *sum = product->sums.word[column]; sum < product->sums.word[column] + product->rows; sum++)
            *sum = format_encode(to, format_decode(from, *sum), ROUND_NEAREST);
}

static void separate_halves(struct product *product) {
    for (unsigned column = product->columns; column-- > 0;)
        for (unsigned row = 0; row < product->rows; row++)
            product->sums.word[column][row] = (u16)(product->sums.word[column / 2][row] >> 16 * (column % 2));
}

static void join_halves(struct product *product) {
    for (unsigned column = 0; column < product->columns; column += 2)
        for (unsigned row = 0; row < product->rows; row++)
            product->sums.word[column / 2][row] = product->sums.word[column][row] | product->sums.word[column + 1][row]
                                                                                        << 16;
}

WARP_WIDE(multiply) {
    const enum ir_type *types = op->inst->type;
    struct ir_shape shape = op->collective.shape, stored = shape;
    if (op->variant & IS_SPARSE) stored.k /= 2;
    bool transposes = shape.n > shape.m;
    struct product product; // too large to clear, so each part is written before it is read
    product.op = op;
    product.a_type = types[transposes ? IR_MATRIX_B : IR_MATRIX_A];
    product.b_type = types[transposes ? IR_MATRIX_A : IR_MATRIX_B];
    product.sum_type = types[IR_MATRIX_C] == IR_F16 ? types[IR_MATRIX_D] : types[IR_MATRIX_C];
    product.rows = MAX(shape.m, shape.n);
    product.columns = MIN(shape.m, shape.n);
    product.words = shape.k * ir_bits(product.a_type) / 32;

    const exec_arg *args = op->args + op->inst->result_count;
    args = read_fragment(core, args, ir_fragment_of(stored, IR_MATRIX_A, types[IR_MATRIX_A]),
                         transposes ? &product.b : &product.a);
    args = read_fragment(core, args, ir_fragment_of(shape, IR_MATRIX_B, types[IR_MATRIX_B]),
                         transposes ? &product.a : &product.b);
    args = read_fragment(core, args, ir_fragment_of(shape, IR_MATRIX_C, types[IR_MATRIX_C]), &product.sums);
    if (op->variant & IS_SPARSE) spread_sparse(&product, exec_row(core, args[0]), exec_row(core, args[1])[0]);
    if (types[IR_MATRIX_C] == IR_F16) separate_halves(&product);
    convert_sums(&product, types[IR_MATRIX_C], product.sum_type);

    if (product.sum_type == IR_F64)
        multiply_doubles(&product);
    else
        for (unsigned band = 0; band < product.rows; band += BAND)
            (product.sum_type == IR_S32 ? multiply_integers : multiply_floats)(&product, band);

    convert_sums(&product, product.sum_type, types[IR_MATRIX_D]);
    if (types[IR_MATRIX_D] == IR_F16) join_halves(&product);
    write_fragment(core, op->args, ir_fragment_of(shape, IR_MATRIX_D, types[IR_MATRIX_D]), &product.sums, lanes);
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
    if (ir_ops[inst->opcode].unit != IR_UNIT_TENSOR) return false;
    op->collective.shape = ir_shape_of(inst);
    op->variant = (ir_is_sparse(inst) ? IS_SPARSE : 0) | (ir_has(inst, MOD_SATFINITE) ? SATURATES : 0) |
                  (ir_has(inst, MOD_XOR) ? COUNTS_DIFFERENCES : 0) |
                  (ir_nth_modifier(inst, IR_NAMES_LAYOUT, 0) != MOD_ROW ? A_BY_COLUMNS : 0) |
                  (ir_nth_modifier(inst, IR_NAMES_LAYOUT, 1) == MOD_COL ? B_BY_COLUMNS : 0);
    return select_warp_wide(op, ir_is_quad_pair_product(inst) ? multiply_by_quad_pairs : multiply);
}

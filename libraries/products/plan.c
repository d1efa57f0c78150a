// Reads from a product's types, strides and alignments what its kernel can do.
#include "libraries/products/plan.h"

#include <string.h>

enum { VOLTA = 70, TURING = 75, AMPERE = 80, ADA = 89, HOPPER = 90 };

unsigned number_bytes(enum number_type type) {
#define NUMBER(name, ptx, bytes) bytes,
    return (const uint8_t[]){
#include "libraries/products/numbers.def"
    }[type];
#undef NUMBER
}

uint64_t index_count(const struct digits *digits) {
    uint64_t count = 1;
    for (unsigned i = 0; i < digits->count; i++) count *= digits->extents[i];
    return count;
}

static bool is_eight_bit_float(enum number_type type) { return type == NUMBER_E4M3 || type == NUMBER_E5M2; }

static enum multiplier multiplier_for(const struct product *product, unsigned architecture) {
    static const unsigned first_with_mma[] = {
        [NUMBER_F32] = AMPERE, [NUMBER_F64] = AMPERE, [NUMBER_F16] = VOLTA, [NUMBER_BF16] = AMPERE,
        [NUMBER_E4M3] = ADA,   [NUMBER_E5M2] = ADA,   [NUMBER_S8] = TURING, [NUMBER_S32] = UINT32_MAX};
    enum number_type type = product->factors[0].values.type;
    if (architecture < first_with_mma[type] || (type == NUMBER_F32 && !product->allows_tf32)) return BY_FMA;
    return architecture == HOPPER && type != NUMBER_F64 ? BY_WGMMA : BY_MMA;
}

static bool is_contiguous(const struct tensor *tensor, enum axis axis) { return tensor->strides[axis][0] == 1; }

// Whether every run of so many elements along the axis is aligned, and lies wholly inside or outside.
static bool has_runs(const struct product *product, const struct tensor *tensor, enum axis along, unsigned run) {
    uint64_t misfit = tensor->address / number_bytes(tensor->type) | product->axes[along].extents[0];
    for (enum axis axis = 0; axis < AXES; axis++)
        for (unsigned i = axis == along; i < product->axes[axis].count; i++) misfit |= tensor->strides[axis][i];
    return is_contiguous(tensor, along) && !tensor->is_listed && (misfit | tensor->batch_stride) % run == 0;
}

static bool windows_move(const struct factor *factor, enum axis axis) {
    for (unsigned i = 0; i < factor->window_count; i++)
        if (factor->windows[i].steps[axis][0]) return true;
    return false;
}

// TMA fills what lies outside with zeros, so the extents need not be whole chunks.
static bool suits_tma(const struct product *product, enum axis side) {
    const struct factor *factor = &product->factors[side];
    const struct tensor *values = &factor->values;
    int64_t bytes = number_bytes(values->type);
    bool is_across = !is_contiguous(values, DEPTH);
    int64_t pitch = values->strides[is_across ? DEPTH : side][0] * bytes, batch = values->batch_stride * bytes;
    return product->axes[side].count == 1 && product->axes[DEPTH].count == 1 && product->axes[DEPTH].extents[0] &&
           !factor->window_count && !values->is_listed && (!is_across || (is_contiguous(values, side) && bytes == 2)) &&
           pitch > 0 && batch >= 0 && (values->address | pitch | batch) % CHUNK_BYTES == 0;
}

static void describe_factor(struct variant *variant, const struct product *product, enum axis side) {
    const struct factor *factor = &product->factors[side];
    const struct tensor *values = &factor->values;
    struct factor_form *form = &variant->factors[side];
    form->type = values->type;
    form->stored_type = variant->multiplier == BY_FMA ? variant->sum_type
                        : values->type == NUMBER_F32  ? NUMBER_TF32
                                                      : values->type;
    form->window_count = factor->window_count;
    form->is_listed = values->is_listed;
    form->is_batched = values->batch_stride && product->batches > 1;
    form->windows_slide = windows_move(factor, DEPTH);
    unsigned bytes = number_bytes(form->stored_type), run = CHUNK_BYTES / bytes;
    bool keeps_size = bytes == number_bytes(values->type);
    bool runs_along = keeps_size && has_runs(product, values, DEPTH, run) && !form->windows_slide;
    bool runs_across = bytes == 2 && has_runs(product, values, side, run) && !windows_move(factor, side);
    form->lies_across = variant->uses_tma ? !is_contiguous(values, DEPTH) : !runs_along && runs_across;
    form->has_vectors = variant->uses_tma || runs_along || runs_across;
    form->reads_across = !form->has_vectors && labs(values->strides[side][0]) < labs(values->strides[DEPTH][0]);
}

static void describe_terms(struct variant *variant, const struct product *product) {
    variant->scale_type = product->scale_type;
    variant->activation = product->activation;
    variant->vector = has_runs(product, &product->terms[TERM_OUTPUT], COLUMNS, OUTPUT_VECTOR) ? OUTPUT_VECTOR : 1;
    memset(variant->terms, 0, sizeof variant->terms);
    for (enum term term = 0; term < TERMS; term++) {
        const struct tensor *tensor = &product->terms[term];
        struct term_form *form = &variant->terms[term];
        form->is_present = tensor->address && (term != TERM_ADDEND || product->beta != 0);
        if (!form->is_present) continue;
        form->type = tensor->type;
        form->is_listed = tensor->is_listed;
        form->has_vectors = variant->vector > 1 && has_runs(product, tensor, COLUMNS, variant->vector);
        for (enum axis side = ROWS; side <= COLUMNS; side++)
            for (unsigned i = 0; i < product->axes[side].count; i++)
                form->varies[side] |= tensor->strides[side][i] != 0;
    }
}

static struct divisor divisor_of(uint32_t value) {
    value = MAX(value, 1);
    uint32_t shift = 31 + (value > 1 ? 32 - __builtin_clz(value - 1) : 0);
    return (struct divisor){value, ((UINT64_C(1) << shift) + value - 1) / value, shift};
}

static struct tensor in_bytes(struct tensor tensor) {
    int64_t bytes = number_bytes(tensor.type);
    for (enum axis axis = 0; axis < AXES; axis++)
        for (unsigned i = 0; i < MOST_DIGITS; i++) tensor.strides[axis][i] *= bytes;
    tensor.batch_stride *= bytes;
    return tensor;
}

static void set_terms(struct plan *plan, const struct product *product) {
    describe_terms(&plan->variant, product);
    for (enum term term = 0; term < TERMS; term++) plan->arguments.terms[term] = in_bytes(product->terms[term]);
    plan->arguments.alpha = product->alpha;
    plan->arguments.beta = product->beta;
}

static void set_axes(struct plan *plan, const struct product *product) {
    struct arguments *arguments = &plan->arguments;
    arguments->first_depth_extent = product->axes[DEPTH].extents[0];
    for (enum axis axis = 0; axis < AXES; axis++) {
        struct digits digits = product->axes[axis];
        if (axis == DEPTH) digits.extents[0] = round_up(digits.extents[0], chunk_elements(&plan->variant));
        plan->variant.digits[axis] = digits.count;
        for (unsigned i = 0; i < digits.count; i++) arguments->digits[axis][i] = divisor_of(digits.extents[i]);
        arguments->totals[axis] = index_count(&digits);
    }
    arguments->steps = divide_up(arguments->totals[DEPTH], step_depth(&plan->variant));
}

static void count_tiles(struct plan *plan, uint32_t batches) {
    plan->tiles = batches;
    for (enum axis side = ROWS; side <= COLUMNS; side++) {
        uint32_t tiles = divide_up(plan->arguments.totals[side], plan->variant.tile.sides[side]);
        plan->arguments.tiles[side] = divisor_of(tiles);
        plan->tiles *= tiles;
    }
    plan->arguments.part_steps = divide_up(plan->arguments.steps, plan->parts);
}

void plan_product(struct plan *plan, const struct product *product, const struct gpu_config *config) {
    memset(plan, 0, sizeof *plan);
    struct variant *variant = &plan->variant;
    enum number_type type = product->factors[0].values.type;
    variant->architecture = 10 * config->gpu_compute_major + config->gpu_compute_minor;
    variant->multiplier = multiplier_for(product, variant->architecture);
    variant->sum_type = type == NUMBER_F64 ? type : type == NUMBER_S8 || type == NUMBER_S32 ? NUMBER_S32 : NUMBER_F32;
    variant->uses_tma = variant->multiplier == BY_WGMMA && suits_tma(product, ROWS) && suits_tma(product, COLUMNS);
    variant->promotes = variant->multiplier == BY_WGMMA && is_eight_bit_float(type) && !product->allows_short_sum;
    for (enum axis side = ROWS; side <= COLUMNS; side++) {
        describe_factor(variant, product, side);
        plan->arguments.factors[side] = product->factors[side];
        plan->arguments.factors[side].values = in_bytes(product->factors[side].values);
    }
    variant->copies_ahead = variant->multiplier == BY_WGMMA && !variant->uses_tma && number_bytes(type) == 2 &&
                            variant->factors[ROWS].has_vectors && variant->factors[COLUMNS].has_vectors;
    set_axes(plan, product);
    set_terms(plan, product);
    plan->scratch_limit = MIN(product->scratch_limit ?: MOST_SCRATCH_BYTES, MOST_SCRATCH_BYTES);
    choose_tile(plan, product->batches, config);
    count_tiles(plan, product->batches);
}

uint64_t scratch_bytes(const struct plan *plan) {
    const struct arguments *arguments = &plan->arguments;
    uint64_t batches = plan->tiles / arguments->tiles[ROWS].value / arguments->tiles[COLUMNS].value;
    return batches * plan->parts * arguments->totals[ROWS] * arguments->totals[COLUMNS] *
           number_bytes(plan->variant.sum_type);
}

static struct tensor dense_tensor(const struct product *product, uint64_t address, enum number_type type) {
    struct tensor dense = {address, type, .batch_stride = 1};
    const enum axis order[] = {COLUMNS, ROWS};
    for (const enum axis *side = order; side < order + COUNT_OF(order); side++)
        for (unsigned i = 0; i < product->axes[*side].count; i++) {
            dense.strides[*side][i] = dense.batch_stride;
            dense.batch_stride *= product->axes[*side].extents[i];
        }
    return dense;
}

void plan_parts(struct plan *plan, struct plan *finish, const struct product *product, uint64_t scratch) {
    memcpy(finish, plan, sizeof *finish);
    struct product part = {.alpha = 1, .scale_type = plan->variant.sum_type};
    memcpy(part.axes, product->axes, sizeof part.axes);
    part.terms[TERM_OUTPUT] = dense_tensor(product, scratch, plan->variant.sum_type);
    set_terms(plan, &part);
    plan->arguments.part_stride = (int64_t)(scratch_bytes(plan) / plan->parts);

    struct variant *variant = &finish->variant;
    memset(variant->factors, 0, sizeof variant->factors);
    variant->multiplier = BY_NONE;
    variant->uses_tma = variant->copies_ahead = variant->promotes = false;
    variant->tile = (struct tile){{8, 16 * variant->vector}, {4, 1}, 0}; // a thread has one vector
    variant->parts = plan->parts;
    finish->arguments.parts = plan->arguments.terms[TERM_OUTPUT];
    finish->arguments.part_stride = plan->arguments.part_stride;
    finish->parts = 1;
    count_tiles(finish, product->batches);
}

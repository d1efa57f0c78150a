// The epilogue. The sums pass through shared memory, so that a thread gets neighbouring columns and the stores
// coalesce. A thread keeps its columns and goes down the rows, a few at a time so that their loads overlap.
#include "libraries/products/writer.h"

enum { ROWS_AT_ONCE = 4, PARTS_AT_ONCE = 8 };

typedef reg vector[OUTPUT_VECTOR];

struct finisher {
    struct writer *w;
    const struct variant *variant;
    const char *type; // of the arithmetic
    enum register_class class;
    reg alpha, beta;
    reg column_addresses[TERMS], parts_address;
    vector unchanging[TERMS]; // the terms that are the same in every row
    reg largest;
};

struct row {
    reg is_inside;
    struct index_digits position;
    vector sums, terms[TERMS]; // as loaded
};

static bool has(const struct finisher *f, enum term term) { return f->variant->terms[term].is_present; }

static bool is_gradient(enum activation activation) {
    return activation == RELU_GRADIENT || activation == GELU_GRADIENT;
}

static bool is_read(const struct finisher *f, enum term term) {
    return has(f, term) && term != TERM_OUTPUT && term != TERM_LARGEST &&
           (term != TERM_SAVED || f->variant->activation == GELU_GRADIENT);
}

// Each addend has a load of its own, which its beta may rule out.
static bool is_read_for_each_row(const struct finisher *f, enum term term) {
    return f->variant->terms[term].varies[ROWS] || term == TERM_ADDEND;
}

static reg element_address(const struct finisher *f, enum term term, reg first, unsigned element) {
    return compute(f->w, B64, "mad.lo.s64 $, %s, %u, %s", first_stride(f->w, AT(terms[term]), COLUMNS), element, first);
}

static reg row_address(const struct finisher *f, enum term term, const struct row *row) {
    return advance_address(f->w, f->column_addresses[term], AT(terms[term]), &row->position);
}

static void load_term(const struct finisher *f, enum term term, reg guard, reg address, vector values) {
    const struct term_form *form = &f->variant->terms[term];
    if (form->has_vectors) load(f->w, guard, "ld.global", form->type, values, f->variant->vector, address);
    for (unsigned i = 0; i < f->variant->vector && !form->has_vectors; i++)
        if (i && !form->varies[COLUMNS])
            values[i] = values[0];
        else
            load(f->w, guard, "ld.global", form->type, &values[i], 1, element_address(f, term, address, i));
}

static void store_term(const struct finisher *f, enum term term, const struct row *row, const vector values) {
    const struct term_form *form = &f->variant->terms[term];
    reg address = row_address(f, term, row);
    vector narrowed;
    for (unsigned i = 0; i < f->variant->vector; i++)
        narrowed[i] = narrow(f->w, values[i], f->variant->scale_type, form->type);
    if (form->has_vectors) store(f->w, row->is_inside, "st.global", form->type, narrowed, f->variant->vector, address);
    for (unsigned i = 0; i < f->variant->vector && !form->has_vectors; i++)
        store(f->w, row->is_inside, "st.global", form->type, &narrowed[i], 1, element_address(f, term, address, i));
}

static reg value_of(const struct finisher *f, const struct row *row, enum term term, unsigned element) {
    const reg *values = is_read_for_each_row(f, term) ? row->terms[term] : f->unchanging[term];
    return widen(f->w, values[element], f->variant->terms[term].type, f->variant->scale_type);
}

static reg times(const struct finisher *f, reg a, reg b) {
    return compute(f->w, f->class, "mul%s.%s $, %s, %s", f->variant->scale_type == NUMBER_S32 ? ".lo" : "", f->type, a,
                   b);
}

static reg sum_of(const struct finisher *f, reg a, reg b) {
    return compute(f->w, f->class, "add.%s $, %s, %s", f->type, a, b);
}

static reg scaled(const struct finisher *f, const struct row *row, reg value, enum term first, enum term last,
                  unsigned element) {
    for (enum term term = first; term <= last; term++)
        if (has(f, term)) value = times(f, value, value_of(f, row, term, element));
    return value;
}

// A NaN is not zero.
static reg is_not_zero(const struct finisher *f, reg value) {
    const char *comparison = f->variant->scale_type == NUMBER_S32 ? "ne" : "neu";
    return compute(f->w, PRED, "setp.%s.%s $, %s, %s", comparison, f->type, value, zero(f->w, f->class));
}

static reg zero_unless(const struct finisher *f, reg condition, reg value) {
    return compute(f->w, f->class, "selp.b%d $, %s, 0, %s", f->class == B64 ? 64 : 32, value, condition);
}

static void add_parts(const struct finisher *f, struct row *row) {
    const struct variant *variant = f->variant;
    reg address = advance_address(f->w, f->parts_address, AT(parts), &row->position);
    for (unsigned done = 0; done < variant->parts; done += PARTS_AT_ONCE) {
        unsigned count = MIN(variant->parts - done, PARTS_AT_ONCE);
        vector parts[PARTS_AT_ONCE];
        for (unsigned part = 0; part < count; part++) {
            load(f->w, row->is_inside, "ld.global", variant->sum_type, parts[part], variant->vector, address);
            address = compute(f->w, B64, "add.s64 $, %s, %s", address, ARGUMENT_64(f->w, part_stride));
        }
        for (unsigned part = 0; part < count; part++)
            for (unsigned i = 0; i < variant->vector; i++)
                row->sums[i] = !done && !part ? parts[0][i]
                                              : compute(f->w, class_of(variant->sum_type), "add.%s $, %s, %s",
                                                        type_name(variant->sum_type), row->sums[i], parts[part][i]);
    }
}

static void load_row(const struct finisher *f, struct row *row, reg index, reg staged) {
    struct writer *w = f->w;
    row->is_inside = compute(w, PRED, "setp.lt.u32 $, %s, %s", index, ARGUMENT_32(w, totals[ROWS]));
    row->position = position_of(w, ROWS, index);
    if (f->variant->multiplier == BY_NONE)
        add_parts(f, row);
    else
        load(w, NULL, "ld.shared", f->variant->sum_type, row->sums, f->variant->vector, staged);
    for (enum term term = 0; term < TERMS; term++) {
        if (!is_read(f, term) || !is_read_for_each_row(f, term)) continue;
        reg guard = row->is_inside;
        if (term == TERM_ADDEND && has(f, TERM_BETA) && !f->variant->terms[TERM_BETA].varies[COLUMNS])
            guard = compute(w, PRED, "and.pred $, %s, %s", guard, is_not_zero(f, value_of(f, row, TERM_BETA, 0)));
        load_term(f, term, guard, row_address(f, term, row), row->terms[term]);
    }
}

static reg before_activation(const struct finisher *f, const struct row *row, unsigned element) {
    reg alpha = scaled(f, row, f->alpha, TERM_ALPHA, TERM_RIGHT_SCALE, element);
    reg value = times(f, alpha, widen(f->w, row->sums[element], f->variant->sum_type, f->variant->scale_type));
    if (has(f, TERM_ALPHA)) value = zero_unless(f, is_not_zero(f, alpha), value);
    if (has(f, TERM_ADDEND)) {
        reg beta = scaled(f, row, f->beta, TERM_BETA, TERM_ADDEND_SCALE, element);
        reg addend = times(f, beta, value_of(f, row, TERM_ADDEND, element));
        value = sum_of(f, value, has(f, TERM_BETA) ? zero_unless(f, is_not_zero(f, beta), addend) : addend);
    }
    return has(f, TERM_BIAS) ? sum_of(f, value, value_of(f, row, TERM_BIAS, element)) : value;
}

// GELU is x s, where s is the logistic function of u = x (a + b x^2).
#define GELU_A 1.5957691216057308
#define GELU_B (GELU_A * 0.044715)

static reg gelu_gate(const struct finisher *f, reg x) {
    const double to_base_two = -1.4426950408889634;
    reg slope = compute(f->w, B32, "fma.rn.f32 $, %s, %.17e, %.17e", times(f, x, x), GELU_B * to_base_two,
                        GELU_A * to_base_two);
    reg power = compute(f->w, B32, "ex2.approx.ftz.f32 $, %s", times(f, x, slope));
    return compute(f->w, B32, "rcp.approx.ftz.f32 $, %s", sum_of(f, power, "1.0"));
}

static reg gelu_slope(const struct finisher *f, reg x) {
    reg gate = gelu_gate(f, x),
        inner = compute(f->w, B32, "fma.rn.f32 $, %s, %.17e, %.17e", times(f, x, x), 3 * GELU_B, GELU_A);
    reg gate_slope = times(f, times(f, gate, compute(f->w, B32, "sub.f32 $, 1.0, %s", gate)), inner);
    return sum_of(f, gate, times(f, x, gate_slope));
}

// ReLU saves a bit for each element, and its gradient passes where that is set. cuBLASLt sets it for a zero too.
static reg rectify(const struct finisher *f, const struct row *row, reg value, unsigned element) {
    struct writer *w = f->w;
    const char *comparison = f->variant->scale_type == NUMBER_S32 ? "ge" : "geu";
    reg passes = compute(w, PRED, "setp.%s.%s $, %s, %s", comparison, f->type, value, zero(w, f->class));
    if (!has(f, TERM_SAVED)) return zero_unless(f, passes, value);
    reg start = ARGUMENT_64(w, terms[TERM_SAVED].address);
    reg bit = compute(w, B64, "sub.s64 $, %s, %s",
                      element_address(f, TERM_SAVED, row_address(f, TERM_SAVED, row), element), start);
    reg word = compute(w, B64, "mad.lo.s64 $, %s, 4, %s", compute(w, B64, "shr.u64 $, %s, 5", bit), start);
    reg place = compute(w, B32, "cvt.u32.u64 $, %s", compute(w, B64, "and.b64 $, %s, 31", bit));
    reg mask = compute(w, B32, "shl.b32 $, 1, %s", place), saved;
    if (is_gradient(f->variant->activation)) {
        load(w, row->is_inside, "ld.global", NUMBER_S32, &saved, 1, word);
        return zero_unless(
            f, compute(w, PRED, "setp.ne.u32 $, %s, 0", compute(w, B32, "and.b32 $, %s, %s", saved, mask)), value);
    }
    emit(w, "@%s red.global.and.b32 [%s], %s", row->is_inside, word, compute(w, B32, "not.b32 $, %s", mask));
    emit(w, "@%s red.global.or.b32 [%s], %s", row->is_inside, word,
         compute(w, B32, "selp.b32 $, %s, 0, %s", mask, passes));
    return zero_unless(f, passes, value);
}

static reg activate(const struct finisher *f, const struct row *row, reg value, unsigned element) {
    switch (f->variant->activation) {
    case RELU:
    case RELU_GRADIENT: return rectify(f, row, value, element);
    case GELU: return times(f, value, gelu_gate(f, value));
    case GELU_GRADIENT: return times(f, value, gelu_slope(f, value_of(f, row, TERM_SAVED, element)));
    default: return value;
    }
}

static void write_row(const struct finisher *f, const struct row *row) {
    vector values;
    for (unsigned i = 0; i < f->variant->vector; i++) values[i] = before_activation(f, row, i);
    if (has(f, TERM_SAVED) && f->variant->activation == GELU) store_term(f, TERM_SAVED, row, values);
    for (unsigned i = 0; i < f->variant->vector; i++) {
        values[i] = activate(f, row, values[i], i);
        if (has(f, TERM_LARGEST))
            emit(f->w, "@%s max.f32 %s, %s, %s", row->is_inside, f->largest, f->largest,
                 compute(f->w, B32, "abs.f32 $, %s", values[i]));
        values[i] = scaled(f, row, values[i], TERM_OUTPUT_SCALE, TERM_OUTPUT_SCALE, i);
    }
    store_term(f, TERM_OUTPUT, row, values);
}

static unsigned staging_pitch(const struct variant *variant) {
    return (variant->tile.sides[COLUMNS] + STAGING_PAD) * number_bytes(variant->sum_type);
}

static reg staged_at(struct writer *w, reg row, reg column) {
    reg start = compute(w, B32, "mad.lo.s32 $, %s, %u, %s", row, staging_pitch(w->variant), w->tiles);
    return compute(w, B32, "mad.lo.s32 $, %s, %u, %s", column, number_bytes(w->variant->sum_type), start);
}

static void stage_sums(struct writer *w) {
    const struct variant *variant = w->variant;
    reg row = compute(w, B32, "add.s32 $, %s, %s", warp_origin(w, ROWS), compute(w, B32, "shr.u32 $, %s, 2", w->lane));
    reg column = compute(w, B32, "mad.lo.s32 $, %s, 2, %s", compute(w, B32, "and.b32 $, %s, 3", w->lane),
                         warp_origin(w, COLUMNS));
    reg first = staged_at(w, row, column);
    unsigned blocks_across = warp_side(variant, COLUMNS) / 8;
    for (unsigned i = 0; i < sum_count(variant); i += 2) {
        unsigned rows_down = i / 4 / blocks_across * 16 + i % 4 * 4, columns_on = i / 4 % blocks_across * 8;
        unsigned offset = rows_down * staging_pitch(variant) + columns_on * number_bytes(variant->sum_type);
        store(w, NULL, "st.shared", variant->sum_type, w->sums + i, 2, plus(w, first, offset));
    }
    emit(w, "bar.sync 1, %u", tile_threads(variant->tile));
}

static void prepare_columns(struct finisher *f, reg index) {
    struct writer *w = f->w;
    struct index_digits position = position_of(w, COLUMNS, index);
    for (enum term term = 0; term < TERMS; term++) {
        if (!has(f, term)) continue;
        reg start = batch_address(w, AT(terms[term]), f->variant->terms[term].is_listed);
        f->column_addresses[term] = advance_address(w, start, AT(terms[term]), &position);
        if (is_read(f, term) && !is_read_for_each_row(f, term))
            load_term(f, term, NULL, f->column_addresses[term], f->unchanging[term]);
    }
    f->column_addresses[TERM_OUTPUT] =
        compute(w, B64, "mad.lo.s64 $, %s, %s, %s", compute(w, B64, "cvt.u64.u32 $, %s", w->part),
                ARGUMENT_64(w, part_stride), f->column_addresses[TERM_OUTPUT]);
    f->parts_address = advance_address(w, batch_address(w, AT(parts), false), AT(parts), &position);
    f->alpha = widen(w, ARGUMENT_64(w, alpha), NUMBER_F64, f->variant->scale_type);
    f->beta = widen(w, ARGUMENT_64(w, beta), NUMBER_F64, f->variant->scale_type);
    f->largest = zero(w, B32);
}

void finish_tile(struct writer *w) {
    const struct variant *variant = w->variant;
    struct finisher f = {w, variant, type_name(variant->scale_type), .class = class_of(variant->scale_type)};
    if (variant->multiplier != BY_NONE) stage_sums(w);
    unsigned across = variant->tile.sides[COLUMNS] / variant->vector, down = tile_threads(variant->tile) / across;
    reg column = compute(w, B32, "mul.lo.s32 $, %s, %u", remainder_of(w, w->thread, across), variant->vector);
    reg column_index = compute(w, B32, "add.s32 $, %s, %s", w->origins[COLUMNS], column);
    emit(w, "@%s exit", compute(w, PRED, "setp.ge.u32 $, %s, %s", column_index, ARGUMENT_32(w, totals[COLUMNS])));
    prepare_columns(&f, column_index);

    reg row = quotient_of(w, w->thread, across);
    reg index = compute(w, B32, "add.s32 $, %s, %s", w->origins[ROWS], row), staged = staged_at(w, row, column);
    reg end = compute(w, B32, "min.u32 $, %s, %s", ARGUMENT_32(w, totals[ROWS]),
                      plus(w, w->origins[ROWS], variant->tile.sides[ROWS]));
    const char *again = new_label(w);
    place_label(w, again);
    struct row rows[ROWS_AT_ONCE];
    unsigned count = MIN(variant->tile.sides[ROWS] / down, ROWS_AT_ONCE);
    for (unsigned i = 0; i < count; i++)
        load_row(&f, &rows[i], plus(w, index, i * down), plus(w, staged, i * down * staging_pitch(variant)));
    for (unsigned i = 0; i < count; i++) write_row(&f, &rows[i]);
    emit(w, "add.s32 %s, %s, %u", index, index, count * down);
    emit(w, "add.s32 %s, %s, %u", staged, staged, count * down * staging_pitch(variant));
    emit(w, "@%s bra %s", compute(w, PRED, "setp.lt.u32 $, %s, %s", index, end), again);
    // Floats that are not negative are ordered as integers are.
    if (has(&f, TERM_LARGEST)) emit(w, "red.global.max.s32 [%s], %s", f.column_addresses[TERM_LARGEST], f.largest);
}

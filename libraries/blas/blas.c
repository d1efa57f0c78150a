// The frame of a routine, and its operands.
#include "libraries/blas/blas.h"

#include "base/embed.h"
#include "device/memory/memory.h"

enum { TF32_MATH = 3, MATH_KINDS = 16 }; // the higher bits of a mode are flags

EMBED_TEXT(blas_shape, "libraries/blas/shape.h");
EMBED_TEXT(blas_rotations, "libraries/blas/rotations.h");
EMBED_TEXT(blas_vectors, "libraries/blas/vectors.cl");
EMBED_TEXT(blas_matrices, "libraries/blas/matrices.cl");
EMBED_TEXT(blas_complex, "libraries/blas/complex.cl");
static const char *sources[] = {blas_shape, blas_rotations, blas_vectors, blas_matrices, blas_complex, NULL};
struct stand_in blas_stand_in = {"cuBLAS", .sources = sources};

struct blas_call blas_begin(const struct blas_context *context, const char *name, bool is_double) {
    return (struct blas_call){call_begin(&blas_stand_in, name, context->stream, is_double), context,
                              .allows_tf32 = context->math_mode % MATH_KINDS == TF32_MATH};
}

blas_status blas_end(struct blas_call *blas) { return blas_status_of(call_end(&blas->call)); }

bool blas_is_on_host(struct blas_call *blas, const void *scalar) {
    return call_check(&blas->call, scalar && !tw_is_device_address((uintptr_t)scalar), CALL_INVALID,
                      "a scalar is at %p, which is not the host's memory; see cublasSetPointerMode", scalar);
}

struct scalar blas_scalar(struct blas_call *blas, const void *pointer) {
    struct call *call = &blas->call;
    if (blas->context->scalars_are_on_device)
        return (struct scalar){call_borrow(call, pointer, 1, real_bytes(call)), 0};
    if (!blas_is_on_host(blas, pointer)) return CONSTANT(0);
    return CONSTANT(call->is_double ? *(const double *)pointer : *(const float *)pointer);
}

struct matrix dense_matrix(const void *pointer, int rows, int columns, long pitch) {
    return (struct matrix){pointer, .shape = {rows, columns, 1, rows, columns, .row = 1, .column = pitch}};
}

// Each column is stored a place higher than the last.
struct matrix band_matrix(const void *pointer, int rows, int columns, int below, int above, long pitch) {
    struct matrix band = dense_matrix(pointer, rows, columns, pitch - 1);
    band.shape.below = below;
    band.shape.above = band.shape.at = above;
    return band;
}

struct matrix triangle_matrix(const void *pointer, enum part part, int order, long pitch) {
    struct matrix triangle = dense_matrix(pointer, order, order, pitch);
    *(part == UPPER ? &triangle.shape.below : &triangle.shape.above) = 0;
    return triangle;
}

struct matrix triangle_band(const void *pointer, enum part part, int order, int width, long pitch) {
    return band_matrix(pointer, order, order, part == UPPER ? 0 : width, part == UPPER ? width : 0, pitch);
}

struct matrix packed_triangle(const void *pointer, enum part part, int order) {
    struct matrix triangle = triangle_matrix(pointer, part, order, part == UPPER ? 0 : order);
    triangle.shape.column_curve = part == UPPER ? 1 : -1;
    return triangle;
}

struct matrix vector_of(const void *pointer, int count, long step) {
    struct matrix vector = dense_matrix(pointer, count, 1, 0);
    vector.shape.row = step;
    vector.shape.at = step < 0 ? (1L - count) * step : 0;
    return vector;
}

struct matrix transposed_if(bool transposes, struct matrix matrix) {
    if (!transposes) return matrix;
    struct shape old = matrix.shape, *shape = &matrix.shape;
    shape->rows = old.columns, shape->columns = old.rows;
    shape->below = old.above, shape->above = old.below;
    shape->row = old.column, shape->column = old.row;
    shape->row_curve = old.column_curve, shape->column_curve = old.row_curve;
    return matrix;
}

struct matrix operated(enum operation trans, const void *pointer, int rows, int columns, long pitch) {
    struct matrix matrix = dense_matrix(pointer, trans ? columns : rows, trans ? rows : columns, pitch);
    matrix.is_conjugated = trans == CONJUGATED;
    return transposed_if(trans, matrix);
}

struct matrix mirrored(struct matrix triangle) {
    triangle.shape.is_mirrored = true;
    return triangle;
}

struct matrix unit_if(bool is_unit, struct matrix triangle) {
    triangle.shape.is_unit = is_unit;
    return triangle;
}

struct matrix block_of(struct matrix matrix, int row, int column, int rows, int columns) {
    struct shape *shape = &matrix.shape;
    shape->at = place_in(*shape, row, column);
    shape->rows = shape->below = rows;
    shape->columns = shape->above = columns;
    shape->is_unit = false;
    return matrix;
}

long extent_of(struct shape shape) {
    if (shape.row < 0) return shape.at + 1;
    int row = (int)MIN(shape.rows - 1, shape.columns - 1L + shape.below);
    int column = (int)MIN(shape.columns - 1, shape.rows - 1L + shape.above);
    if (shape.is_unit && (!row || (!shape.below && !shape.above))) return 0;
    if (shape.is_unit) *(shape.below ? &column : &row) -= 1;
    return (shape.batches - 1) * shape.batch + place_in(shape, row, column) + 1;
}

size_t items_for(struct shape shape) {
    return divide_up(shape.columns, ELEMENTS_PER_ITEM) * shape.rows * shape.batches;
}

struct matrix blas_reach(struct blas_call *blas, struct matrix matrix) {
    if (matrix.buffer) return matrix;
    struct shape *shape = &matrix.shape;
    long per_pointer = (long)(sizeof(void *) / real_bytes(&blas->call));
    long count = shape->is_listed ? shape->batches * per_pointer : extent_of(*shape);
    struct operand at = call_borrow(&blas->call, matrix.pointer, count, real_bytes(&blas->call));
    matrix.buffer = at.buffer;
    shape->at += (long)at.offset;
    return matrix;
}

struct matrix blas_scratch(struct blas_call *blas, struct shape like) {
    struct matrix scratch = dense_matrix(NULL, like.rows, like.columns, like.rows);
    scratch.shape.batches = like.batches;
    scratch.shape.batch = (long)like.rows * like.columns;
    scratch.buffer = call_scratch(&blas->call, extent_of(scratch.shape)).buffer;
    return scratch;
}

// A null one stands for a factor of 0 on the device. If that is not 0 after all, the kernel faults.
static bool may_be_read(struct scalar factor, struct matrix term) {
    return factor.at.buffer ? term.pointer != NULL : factor.value != 0;
}

void blas_combine(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                  struct scalar beta, struct matrix b, struct matrix c) {
    if (zero_alpha == MULTIPLIES || may_be_read(alpha, a)) a = blas_reach(blas, a);
    if (may_be_read(beta, b)) b = blas_reach(blas, b);
    c = blas_reach(blas, c);
    LAUNCH(&blas->call, "combine", items_for(c.shape), WHOLE(zero_alpha), SCALAR(alpha), MATRIX(a), SCALAR(beta),
           MATRIX(b), MATRIX(c));
}

void blas_scale(struct blas_call *blas, struct scalar factor, struct matrix c) {
    if (!is_known_as(factor, 1)) blas_combine(blas, IGNORES, factor, c, CONSTANT(0), c, c);
}

struct matrix blas_expand(struct blas_call *blas, struct matrix a) {
    struct matrix copy = blas_scratch(blas, a.shape);
    blas_combine(blas, IGNORES, CONSTANT(1), a, CONSTANT(0), a, copy);
    return copy;
}

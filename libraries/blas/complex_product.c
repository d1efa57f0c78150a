// A complex product is one real product, with the same number of multiplications. Each x + iy of its left operand
// becomes the block [x -y; y x], and each of its right the block's first column. So does each of the result.
#include "libraries/blas/blas.h"

#include <limits.h>

struct complex_scalar {
    struct scalar real, imaginary;
};
#define COMPLEX_SCALAR(scalar) SCALAR((scalar).real), SCALAR((scalar).imaginary)

static struct complex_scalar complex_scalar(struct blas_call *blas, const char *pointer) {
    struct scalar real = blas_scalar(blas, pointer);
    return (struct complex_scalar){real, pointer ? blas_scalar(blas, pointer + real_bytes(&blas->call)) : real};
}

static bool is_known_as_real(struct complex_scalar scalar, double value) {
    return is_known_as(scalar.real, value) && is_known_as(scalar.imaginary, 0);
}

// The matrix of the real parts. Each imaginary part follows its own.
static struct matrix reach_parts(struct blas_call *blas, struct matrix matrix) {
    struct shape *shape = &matrix.shape;
    shape->at *= 2, shape->row *= 2, shape->column *= 2, shape->batch *= 2;
    return blas_reach(blas, matrix);
}

static struct matrix scratch_for_blocks(struct blas_call *blas, struct shape shape, int block_columns) {
    call_check(&blas->call, MAX(shape.rows, shape.columns) <= INT_MAX / 2, CALL_FAILED,
               "twinwarp multiplies only complex matrices of fewer than 2^30 rows and columns");
    if (!blas->call.outcome) shape.rows *= 2, shape.columns *= block_columns;
    return blas_scratch(blas, shape);
}

static struct matrix as_blocks(struct blas_call *blas, struct matrix matrix, int block_columns) {
    struct matrix parts = reach_parts(blas, matrix), blocks = scratch_for_blocks(blas, matrix.shape, block_columns);
    LAUNCH(&blas->call, "spread_complex", items_for(parts.shape), MATRIX(parts), WHOLE(matrix.is_conjugated),
           WHOLE(block_columns), MATRIX(blocks));
    return blocks;
}

void blas_multiply_complex(struct blas_call *blas, const void *alpha, struct matrix a, struct matrix b,
                           const void *beta, struct matrix c) {
    struct complex_scalar factor = complex_scalar(blas, alpha), kept = complex_scalar(blas, beta);
    struct matrix product = {0};
    if (a.shape.columns && !is_known_as_real(factor, 0)) {
        product = scratch_for_blocks(blas, c.shape, 1);
        struct matrix left = as_blocks(blas, a, 2), right = as_blocks(blas, b, 1);
        blas_multiply(blas, IGNORES, CONSTANT(1), left, right, CONSTANT(0), product);
    } else if (is_known_as_real(kept, 1)) {
        return;
    }
    c = reach_parts(blas, c);
    LAUNCH(&blas->call, "combine_complex", items_for(c.shape), COMPLEX_SCALAR(factor), MATRIX(product),
           COMPLEX_SCALAR(kept), MATRIX(c));
}

// Routines on a matrix and vectors.
#include "libraries/blas/blas.h"

// A warp reads along a's memory, and so has this many rows or one.
enum { WARP_ITEMS = 32 };

static void multiply_vector(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                            struct matrix x, struct scalar beta, struct matrix y) {
    if (zero_alpha == IGNORES && is_known_as(alpha, 0)) {
        blas_scale(blas, beta, y);
        return;
    }
    a = blas_reach(blas, a), x = blas_reach(blas, x), y = blas_reach(blas, y);
    long height = a.shape.row == 1 ? WARP_ITEMS : GROUP_ITEMS / WARP_ITEMS;
    LAUNCH(&blas->call, "multiply_vector", divide_up(a.shape.rows, height) * GROUP_ITEMS, WHOLE(zero_alpha),
           SCALAR(alpha), MATRIX(a), MATRIX(x), SCALAR(beta), MATRIX(y), WHOLE(height));
}

#define PRODUCT_PARAMETERS const real *x, int incx, const real *beta, real *y, int incy
#define PRODUCT_ARGUMENTS x, incx, beta, y, incy

// What NVIDIA's routine does with an alpha of 0. Some return at once if the host's beta is 1 too.
enum shortcut { ALWAYS, IF_UNCHANGED, NEVER };

// y = alpha a x + beta y
static blas_status product(struct blas_call blas, enum shortcut shortcut, const real *alpha, struct matrix a,
                           PRODUCT_PARAMETERS) {
    struct scalar factor = blas_scalar(&blas, alpha), kept = blas_scalar(&blas, beta);
    bool ignores = shortcut == ALWAYS || (shortcut == IF_UNCHANGED && is_known_as(kept, 1));
    multiply_vector(&blas, ignores ? IGNORES : MULTIPLIES, factor, a, vector_of(x, a.shape.columns, incx), kept,
                    vector_of(y, a.shape.rows, incy));
    return blas_end(&blas);
}

// NVIDIA's takes steps of 0, and checks nothing of an empty product.
ROUTINE(gemv_v2, enum operation trans, int m, int n, const real *alpha, const real *A, int lda, PRODUCT_PARAMETERS) {
    BEGIN(m <= 0 || n <= 0 || (trans <= CONJUGATED && lda >= m), m <= 0 || n <= 0);
    return product(blas, ALWAYS, alpha, transposed_if(trans, dense_matrix(A, m, n, lda)), PRODUCT_ARGUMENTS);
}

ROUTINE(gbmv_v2, enum operation trans, int m, int n, int kl, int ku, const real *alpha, const real *A, int lda,
        PRODUCT_PARAMETERS) {
    BEGIN(trans <= CONJUGATED && m >= 0 && n >= 0 && kl >= 0 && ku >= 0 && lda > (long)kl + ku && incx && incy,
          !m || !n);
    return product(blas, IF_UNCHANGED, alpha, transposed_if(trans, band_matrix(A, m, n, kl, ku, lda)),
                   PRODUCT_ARGUMENTS);
}

ROUTINE(symv_v2, enum part uplo, int n, const real *alpha, const real *A, int lda, PRODUCT_PARAMETERS) {
    BEGIN(uplo <= UPPER && n >= 0 && lda >= n && incx && incy, !n);
    return product(blas, NEVER, alpha, mirrored(triangle_matrix(A, uplo, n, lda)), PRODUCT_ARGUMENTS);
}

ROUTINE(sbmv_v2, enum part uplo, int n, int k, const real *alpha, const real *A, int lda, PRODUCT_PARAMETERS) {
    BEGIN(uplo <= UPPER && n >= 0 && k >= 0 && lda > k && incx && incy, !n);
    return product(blas, IF_UNCHANGED, alpha, mirrored(triangle_band(A, uplo, n, k, lda)), PRODUCT_ARGUMENTS);
}

ROUTINE(spmv_v2, enum part uplo, int n, const real *alpha, const real *AP, PRODUCT_PARAMETERS) {
    BEGIN(uplo <= UPPER && n >= 0 && incx && incy, !n);
    return product(blas, IF_UNCHANGED, alpha, mirrored(packed_triangle(AP, uplo, n)), PRODUCT_ARGUMENTS);
}

// Triangular matrices.

static void multiply_in_place(struct blas_call *blas, struct matrix a, struct matrix x) {
    multiply_vector(blas, IGNORES, CONSTANT(1), a, blas_expand(blas, x), CONSTANT(0), x);
}

#define TRIANGULAR(name, action, is_valid, triangle, ...)                                                              \
    ROUTINE(name##_v2, enum part uplo, enum operation trans, unsigned diag, int n, __VA_ARGS__, real *x, int incx) {   \
        BEGIN(uplo <= UPPER && trans <= CONJUGATED && diag <= 1 && n >= 0 && incx && (is_valid), !n);                  \
        action(&blas, transposed_if(trans, unit_if(diag, triangle)), vector_of(x, n, incx));                           \
        return blas_end(&blas);                                                                                        \
    }
#define PRODUCT_AND_SOLUTION(kind, ...)                                                                                \
    TRIANGULAR(kind##mv, multiply_in_place, __VA_ARGS__) TRIANGULAR(kind##sv, blas_solve, __VA_ARGS__)

PRODUCT_AND_SOLUTION(tr, spans(lda, n), triangle_matrix(A, uplo, n, lda), const real *A, int lda)
PRODUCT_AND_SOLUTION(tb, k >= 0 && lda > k, triangle_band(A, uplo, n, k, lda), int k, const real *A, int lda)
PRODUCT_AND_SOLUTION(tp, true, packed_triangle(AP, uplo, n), const real *AP)

// Updates of rank 1 and 2.

#define TWO_VECTORS const real *alpha, const real *x, int incx, const real *y, int incy

// `zero_alpha` is for one on the device.
static blas_status update(struct blas_call blas, enum zero_alpha zero_alpha, TWO_VECTORS, int rank, struct matrix a) {
    struct scalar factor = blas_scalar(&blas, alpha);
    if (is_known_as(factor, 0)) return blas_end(&blas);
    struct matrix first = blas_reach(&blas, vector_of(x, a.shape.rows, incx));
    struct matrix second = blas_reach(&blas, vector_of(y, a.shape.columns, incy));
    a = blas_reach(&blas, a);
    LAUNCH(&blas.call, "add_outer_product", items_for(a.shape), WHOLE(zero_alpha), SCALAR(factor), MATRIX(first),
           MATRIX(second), WHOLE(rank == 2), MATRIX(a));
    return blas_end(&blas);
}

ROUTINE(ger_v2, int m, int n, TWO_VECTORS, real *A, int lda) {
    BEGIN(m >= 0 && n >= 0 && spans(lda, m) && incx && incy, !m || !n);
    return update(blas, IGNORES, alpha, x, incx, y, incy, 1, dense_matrix(A, m, n, lda));
}

ROUTINE(syr_v2, enum part uplo, int n, const real *alpha, const real *x, int incx, real *A, int lda) {
    BEGIN(uplo <= UPPER && n >= 0 && spans(lda, n) && incx, !n);
    return update(blas, MULTIPLIES, alpha, x, incx, x, incx, 1, triangle_matrix(A, uplo, n, lda));
}

ROUTINE(spr_v2, enum part uplo, int n, const real *alpha, const real *x, int incx, real *AP) {
    BEGIN(uplo <= UPPER && n >= 0 && incx, !n);
    return update(blas, MULTIPLIES, alpha, x, incx, x, incx, 1, packed_triangle(AP, uplo, n));
}

ROUTINE(syr2_v2, enum part uplo, int n, TWO_VECTORS, real *A, int lda) {
    BEGIN(uplo <= UPPER && n >= 0 && spans(lda, n) && incx && incy, !n);
    return update(blas, MULTIPLIES, alpha, x, incx, y, incy, 2, triangle_matrix(A, uplo, n, lda));
}

ROUTINE(spr2_v2, enum part uplo, int n, TWO_VECTORS, real *AP) {
    BEGIN(uplo <= UPPER && n >= 0 && incx && incy, !n);
    return update(blas, MULTIPLIES, alpha, x, incx, y, incy, 2, packed_triangle(AP, uplo, n));
}

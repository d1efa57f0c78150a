// Routines on matrices, other than GEMM.
#include "libraries/blas/blas.h"

ROUTINE(symm_v2, enum side side, enum part uplo, int m, int n, const real *alpha, const real *A, int lda, const real *B,
        int ldb, const real *beta, real *C, int ldc) {
    int order = side == LEFT ? m : n;
    BEGIN(side <= RIGHT && uplo <= UPPER && m >= 0 && n >= 0 && spans(lda, order) && spans(ldb, m) && spans(ldc, m),
          !m || !n);
    struct matrix a = mirrored(triangle_matrix(A, uplo, order, lda)), b = dense_matrix(B, m, n, ldb);
    blas_multiply(&blas, MULTIPLIES, blas_scalar(&blas, alpha), side == LEFT ? a : b, side == LEFT ? b : a,
                  blas_scalar(&blas, beta), dense_matrix(C, m, n, ldc));
    return blas_end(&blas);
}

#define UPDATE_PARAMETERS enum part uplo, enum operation trans, int n, int k, const real *alpha, const real *A, int lda
#define UPDATE_IS_VALID                                                                                                \
    uplo <= UPPER &&trans <= CONJUGATED &&n >= 0 && k >= 0 && spans(lda, trans ? k : n) && spans(ldc, n)

ROUTINE(syrk_v2, UPDATE_PARAMETERS, const real *beta, real *C, int ldc) {
    BEGIN(UPDATE_IS_VALID, !n);
    struct matrix a = operated(trans, A, n, k, lda);
    blas_multiply(&blas, MULTIPLIES, blas_scalar(&blas, alpha), a, transposed_if(true, a), blas_scalar(&blas, beta),
                  triangle_matrix(C, uplo, n, ldc));
    return blas_end(&blas);
}

// The second product is the first one's transpose.
ROUTINE(syr2k_v2, UPDATE_PARAMETERS, const real *B, int ldb, const real *beta, real *C, int ldc) {
    BEGIN(UPDATE_IS_VALID && spans(ldb, trans ? k : n), !n);
    struct scalar factor = blas_scalar(&blas, alpha), kept = blas_scalar(&blas, beta);
    struct matrix c = triangle_matrix(C, uplo, n, ldc);
    if (!k || (is_known_as(factor, 0) && is_known_as(kept, 1))) {
        blas_scale(&blas, kept, c);
        return blas_end(&blas);
    }
    struct matrix product = blas_scratch(&blas, c.shape);
    blas_multiply(&blas, IGNORES, CONSTANT(1), operated(trans, A, n, k, lda), operated(!trans, B, k, n, ldb),
                  CONSTANT(0), product);
    blas_combine(&blas, MULTIPLIES, factor, product, kept, c, c);
    blas_combine(&blas, MULTIPLIES, factor, transposed_if(true, product), CONSTANT(1), c, c);
    return blas_end(&blas);
}

#define TRIANGLE_PARAMETERS                                                                                            \
    enum side side, enum part uplo, enum operation trans, unsigned diag, int m, int n, const real *alpha,              \
        const real *A, int lda
#define TRIANGLE_IS_VALID                                                                                              \
    side <= RIGHT &&uplo <= UPPER &&trans <= CONJUGATED &&diag <= 1 && m >= 0 && n >= 0 &&                             \
        spans(lda, side == LEFT ? m : n) && spans(ldb, m)
#define TRIANGLE transposed_if(trans, unit_if(diag, triangle_matrix(A, uplo, side == LEFT ? m : n, lda)))

ROUTINE(trmm_v2, TRIANGLE_PARAMETERS, const real *B, int ldb, real *C, int ldc) {
    BEGIN(TRIANGLE_IS_VALID && spans(ldc, m), !m || !n);
    struct scalar factor = blas_scalar(&blas, alpha);
    struct matrix a = TRIANGLE, b = dense_matrix(B, m, n, ldb);
    if (B == C && !is_known_as(factor, 0)) b = blas_expand(&blas, b);
    blas_multiply(&blas, IGNORES, factor, side == LEFT ? a : b, side == LEFT ? b : a, CONSTANT(0),
                  dense_matrix(C, m, n, ldc));
    return blas_end(&blas);
}

// x a = b is a' x' = b'.
ROUTINE(trsm_v2, TRIANGLE_PARAMETERS, real *B, int ldb) {
    BEGIN(TRIANGLE_IS_VALID, !m || !n);
    struct scalar factor = blas_scalar(&blas, alpha);
    bool solves = !is_known_as(factor, 0);
    struct matrix a = solves ? blas_reach(&blas, TRIANGLE) : TRIANGLE,
                  b = blas_reach(&blas, dense_matrix(B, m, n, ldb));
    blas_scale(&blas, factor, b);
    if (solves) blas_solve(&blas, transposed_if(side == RIGHT, a), transposed_if(side == RIGHT, b));
    if (factor.at.buffer) LAUNCH(&blas.call, "clear_if_zero", items_for(b.shape), SCALAR(factor), MATRIX(b));
    return blas_end(&blas);
}

ROUTINE(geam, enum operation transa, enum operation transb, int m, int n, const real *alpha, const real *A, int lda,
        const real *beta, const real *B, int ldb, real *C, int ldc) {
    BEGIN(transa <= CONJUGATED && transb <= CONJUGATED && m >= 0 && n >= 0 && spans(lda, transa ? n : m) &&
              spans(ldb, transb ? n : m) && spans(ldc, m),
          !m || !n);
    call_check(&blas.call, (A != C || (!transa && lda == ldc)) && (B != C || (!transb && ldb == ldc)), CALL_INVALID,
               "a term that is also the result must have its leading dimension, and not be transposed");
    blas_combine(&blas, IGNORES, blas_scalar(&blas, alpha), operated(transa, A, m, n, lda), blas_scalar(&blas, beta),
                 operated(transb, B, m, n, ldb), dense_matrix(C, m, n, ldc));
    return blas_end(&blas);
}

// The forms of GEMM, which are compiled for complex numbers too.
#include "libraries/blas/blas.h"

#include "device/memory/memory.h"

#include <limits.h>

// The matrices of a product.
enum { OF_A, OF_B, OF_C, OPERANDS };

#define GEMM_PARAMETERS enum operation transa, enum operation transb, int m, int n, int k, const number *alpha
#define GEMM_IS_VALID                                                                                                  \
    transa <= CONJUGATED &&transb <= CONJUGATED &&m >= 0 && n >= 0 && k >= 0 && spans(lda, transa ? k : m) &&          \
        spans(ldb, transb ? n : k) && spans(ldc, m)
#define GEMM_OPERANDS operated(transa, A, m, k, lda), operated(transb, B, k, n, ldb), dense_matrix(C, m, n, ldc)

static void multiply(struct blas_call *blas, const number *alpha, const number *beta, const struct matrix *operands) {
    if (IS_COMPLEX)
        blas_multiply_complex(blas, alpha, operands[OF_A], operands[OF_B], beta, operands[OF_C]);
    else
        blas_multiply(blas, IGNORES, blas_scalar(blas, alpha), operands[OF_A], operands[OF_B], blas_scalar(blas, beta),
                      operands[OF_C]);
}

ROUTINE(gemm_v2, GEMM_PARAMETERS, const number *A, int lda, const number *B, int ldb, const number *beta, number *C,
        int ldc) {
    BEGIN(GEMM_IS_VALID, !m || !n);
    multiply(&blas, alpha, beta, (struct matrix[]){GEMM_OPERANDS});
    return blas_end(&blas);
}

// Whether a batch runs forwards within one allocation, and not too far for CLBlast.
static bool is_one_piece(const number *first, long long stride, int count) {
    struct tw_allocation found;
    return stride >= 0 && stride < INT_MAX / count && tw_find_allocation((uintptr_t)first, &found) &&
           (uintptr_t)(first + stride * (count - 1)) - found.address < found.bytes;
}

ROUTINE(gemmStridedBatched, GEMM_PARAMETERS, const number *A, int lda, long long strideA, const number *B, int ldb,
        long long strideB, const number *beta, number *C, int ldc, long long strideC, int count) {
    BEGIN(GEMM_IS_VALID && count >= 0, !m || !n || !count);
    struct matrix operands[] = {GEMM_OPERANDS};
    const long long strides[] = {strideA, strideB, strideC};
    bool goes_at_once = true;
    for (int i = 0; i < OPERANDS; i++) goes_at_once &= is_one_piece(operands[i].pointer, strides[i], count);
    for (int i = 0; goes_at_once && i < OPERANDS; i++)
        operands[i].shape.batches = count, operands[i].shape.batch = strides[i];
    for (int turns = goes_at_once ? 1 : count; turns; turns--) {
        multiply(&blas, alpha, beta, operands);
        for (int i = 0; i < OPERANDS; i++)
            operands[i].pointer = (const void *)((uintptr_t)operands[i].pointer + strides[i] * sizeof(number));
    }
    return blas_end(&blas);
}

ROUTINE(gemmBatched, GEMM_PARAMETERS, const number *const *A, int lda, const number *const *B, int ldb,
        const number *beta, number *const *C, int ldc, int count) {
    BEGIN(GEMM_IS_VALID && count >= 0, !m || !n || !count);
    struct matrix operands[] = {GEMM_OPERANDS};
    for (int i = 0; i < OPERANDS; i++) operands[i].shape.batches = count, operands[i].shape.is_listed = true;
    multiply(&blas, alpha, beta, operands);
    return blas_end(&blas);
}

#if IS_COMPLEX
ROUTINE(gemv_v2, enum operation trans, int m, int n, const number *alpha, const number *A, int lda, const number *x,
        int incx, const number *beta, number *y, int incy) {
    BEGIN(trans <= CONJUGATED && m >= 0 && n >= 0 && spans(lda, m) && incx && incy, !m || !n);
    int rows = trans ? n : m, columns = trans ? m : n;
    blas_multiply_complex(&blas, alpha, operated(trans, A, rows, columns, lda), vector_of(x, columns, incx), beta,
                          vector_of(y, rows, incy));
    return blas_end(&blas);
}
#endif

// The forms of GEMM that are told their types. Those with one type throughout are the plain routines.
#include "libraries/blas/blas.h"

enum data_type { FLOATS, DOUBLES, COMPLEX_FLOATS = 4, COMPLEX_DOUBLES };
enum {
    COMPUTE_FLOAT = 68,
    COMPUTE_FLOAT_PEDANTIC,
    COMPUTE_DOUBLE,
    COMPUTE_DOUBLE_PEDANTIC,
    COMPUTE_FLOAT_BY_HALVES = 74,
    COMPUTE_FLOAT_BY_BFLOATS,
    COMPUTE_FLOAT_BY_TF32 = 77,
    COMPUTE_FLOAT_EMULATED,
};

enum {
    DEFAULT_ALGORITHM = -1,
    LAST_ALGORITHM = 23,
    DEFAULT_TENSOR_ALGORITHM = 99,
    LAST_TENSOR_ALGORITHM = 115,
    AUTOTUNED = 999
};

#define SHAPE_PARAMETERS                                                                                               \
    struct blas_context *context, enum operation transa, enum operation transb, int m, int n, int k, const void *alpha
#define SHAPE context, transa, transb, m, n, k, alpha
#define PLAIN(P)                                                                                                       \
    blas_status cublas##P##gemm_v2(SHAPE_PARAMETERS, const void *, int, const void *, int, const void *, void *, int); \
    blas_status cublas##P##gemmBatched(SHAPE_PARAMETERS, const void *, int, const void *, int, const void *, void *,   \
                                       int, int);                                                                      \
    blas_status cublas##P##gemmStridedBatched(SHAPE_PARAMETERS, const void *, int, long long, const void *, int,       \
                                              long long, const void *, void *, int, long long, int);
PLAIN(S)
PLAIN(D)
PLAIN(C)
PLAIN(Z)

// Older callers give a data type to compute in.
static bool has_one_type(const char *call, enum data_type a, enum data_type b, enum data_type c, unsigned compute) {
    if (compute == a && (a == COMPLEX_FLOATS || a == COMPLEX_DOUBLES)) compute -= COMPLEX_FLOATS;
    bool in_double = compute == DOUBLES || compute == COMPUTE_DOUBLE || compute == COMPUTE_DOUBLE_PEDANTIC;
    bool in_float = compute == FLOATS || compute == COMPUTE_FLOAT || compute == COMPUTE_FLOAT_PEDANTIC ||
                    compute == COMPUTE_FLOAT_BY_HALVES || compute == COMPUTE_FLOAT_BY_BFLOATS ||
                    compute == COMPUTE_FLOAT_BY_TF32 || compute == COMPUTE_FLOAT_EMULATED;
    bool is_plain =
        a == b && b == c &&
        (a == FLOATS || a == COMPLEX_FLOATS ? in_float : (a == DOUBLES || a == COMPLEX_DOUBLES) && in_double);
    if (!is_plain)
        say_error("%s: twinwarp implements it only for one type throughout: float or double, real or complex", call);
    return is_plain;
}

// Which of NVIDIA's kernels is asked for changes nothing here.
static bool is_algorithm(const char *call, int algorithm) {
    bool is_known = (algorithm >= DEFAULT_ALGORITHM && algorithm <= LAST_ALGORITHM) || algorithm == AUTOTUNED ||
                    (algorithm >= DEFAULT_TENSOR_ALGORITHM && algorithm <= LAST_TENSOR_ALGORITHM);
    if (!is_known) say_error("%s: %d is no algorithm", call, algorithm);
    return is_known;
}

#define BY_TYPE(name, ...)                                                                                             \
    (!has_one_type(__func__, a_type, b_type, c_type, compute) ? BLAS_NOT_SUPPORTED                                     \
     : !is_algorithm(__func__, algorithm)                     ? BLAS_INVALID_VALUE                                     \
     : a_type == FLOATS                                       ? cublasS##name(SHAPE, __VA_ARGS__)                      \
     : a_type == DOUBLES                                      ? cublasD##name(SHAPE, __VA_ARGS__)                      \
     : a_type == COMPLEX_FLOATS                               ? cublasC##name(SHAPE, __VA_ARGS__)                      \
                                                              : cublasZ##name(SHAPE, __VA_ARGS__))
#define MATRICES                                                                                                       \
    const void *A, enum data_type a_type, int lda, const void *B, enum data_type b_type, int ldb, const void *beta,    \
        void *C, enum data_type c_type, int ldc

EXPORT blas_status cublasGemmEx(SHAPE_PARAMETERS, MATRICES, unsigned compute, int algorithm) {
    return BY_TYPE(gemm_v2, A, lda, B, ldb, beta, C, ldc);
}

EXPORT blas_status cublasSgemmEx(SHAPE_PARAMETERS, MATRICES) {
    unsigned compute = COMPUTE_FLOAT;
    int algorithm = DEFAULT_ALGORITHM;
    return BY_TYPE(gemm_v2, A, lda, B, ldb, beta, C, ldc);
}

EXPORT blas_status cublasGemmBatchedEx(SHAPE_PARAMETERS, MATRICES, int count, unsigned compute, int algorithm) {
    return BY_TYPE(gemmBatched, A, lda, B, ldb, beta, C, ldc, count);
}

EXPORT blas_status cublasGemmStridedBatchedEx(SHAPE_PARAMETERS, const void *A, enum data_type a_type, int lda,
                                              long long a_stride, const void *B, enum data_type b_type, int ldb,
                                              long long b_stride, const void *beta, void *C, enum data_type c_type,
                                              int ldc, long long c_stride, int count, unsigned compute, int algorithm) {
    return BY_TYPE(gemmStridedBatched, A, lda, a_stride, B, ldb, b_stride, beta, C, ldc, c_stride, count);
}

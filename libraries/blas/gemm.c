// GEMM in all its forms: for each type, for types that are named, batched, and with 64-bit sizes.
#include "libraries/blas/blas.h"

#include "frontend-opencl/api/borrow.h"

enum {
    DEFAULT_ALGORITHM = -1,
    LAST_ALGORITHM = 23,
    FIRST_TENSOR_ALGORITHM = 99,
    LAST_TENSOR_ALGORITHM = 115,
    AUTOTUNED = 999
};

struct given_matrix {
    const void *pointer;
    enum data_type type;
    int64_t pitch, stride;
};

struct gemm {
    enum operation transa, transb;
    int64_t m, n, k;
    const void *alpha, *beta;
    struct given_matrix a, b, c;
    int64_t count;
    bool is_listed;
    unsigned compute;
    int algorithm; // which of NVIDIA's kernels is asked for changes nothing here
};

static bool is_complex(enum data_type type) { return type == DATA_COMPLEX_F32 || type == DATA_COMPLEX_F64; }
static enum data_type part_of(enum data_type type) { return is_complex(type) ? type - DATA_COMPLEX_F32 : type; }

static struct typed_matrix typed(const struct gemm *gemm, struct given_matrix given, enum operation trans, int64_t rows,
                                 int64_t columns) {
    return (struct typed_matrix){
        given.pointer,           given.type,   rows,           columns, trans ? given.pitch : 1,
        trans ? 1 : given.pitch, given.stride, gemm->is_listed};
}

static void multiply_reals(struct blas_call *blas, const struct gemm *gemm) {
    struct call *call = &blas->call;
    struct typed_matrix a = typed(gemm, gemm->a, gemm->transa, gemm->m, gemm->k),
                        b = typed(gemm, gemm->b, gemm->transb, gemm->k, gemm->n);
    enum data_type type = scalar_type_for(gemm->compute);
    struct product product = typed_product(call, a, b, gemm->count, type);
    product.allows_tf32 = blas->allows_tf32;
    bool is_on_device = blas->context->scalars_are_on_device;
    set_scalar(call, &product, TERM_ALPHA, (struct typed_matrix){gemm->alpha, type, .rows = 1, .columns = 1},
               is_on_device);
    set_scalar(call, &product, TERM_BETA, (struct typed_matrix){gemm->beta, type, .rows = 1, .columns = 1},
               is_on_device);
    set_factors(call, &product, a, b);
    if (product.alpha == 0 && product.beta == 1 && !is_on_device) return;
    product.terms[TERM_OUTPUT] = product.terms[TERM_ADDEND] =
        typed_tensor(call, &product, typed(gemm, gemm->c, AS_IS, gemm->m, gemm->n), ROWS, COLUMNS);
    product_run(call, &product);
}

// A batch that is not listed goes at once if it runs forwards, and otherwise one by one.
static void multiply_complex(struct blas_call *blas, const struct gemm *gemm) {
    if (!call_check(&blas->call, MAX(MAX(gemm->m, gemm->n), MAX(gemm->k, gemm->count)) <= INT32_MAX, CALL_FAILED,
                    "twinwarp's products have under 2^31 rows, columns and batches"))
        return;
    int m = (int)gemm->m, n = (int)gemm->n, k = (int)gemm->k;
    const struct given_matrix given[] = {gemm->a, gemm->b, gemm->c};
    struct matrix matrices[] = {operated(gemm->transa, gemm->a.pointer, m, k, gemm->a.pitch),
                                operated(gemm->transb, gemm->b.pointer, k, n, gemm->b.pitch),
                                dense_matrix(gemm->c.pointer, m, n, gemm->c.pitch)};
    bool goes_at_once = (gemm->a.stride | gemm->b.stride | gemm->c.stride) >= 0;
    for (int64_t turn = 0; turn < (goes_at_once ? 1 : gemm->count); turn++) {
        for (size_t i = 0; i < COUNT_OF(matrices); i++) {
            matrices[i].pointer =
                (const void *)((uintptr_t)given[i].pointer + turn * given[i].stride * 2 * real_bytes(&blas->call));
            matrices[i].shape.batches = goes_at_once ? (int)gemm->count : 1;
            matrices[i].shape.batch = given[i].stride;
            matrices[i].shape.is_listed = gemm->is_listed;
        }
        blas_multiply_complex(blas, gemm->alpha, matrices[0], matrices[1], gemm->beta, matrices[2]);
    }
}

static bool is_algorithm(int algorithm) {
    return (algorithm >= DEFAULT_ALGORITHM && algorithm <= LAST_ALGORITHM) || algorithm == AUTOTUNED ||
           (algorithm >= FIRST_TENSOR_ALGORITHM && algorithm <= LAST_TENSOR_ALGORITHM);
}

static bool has_valid_sizes(struct call *call, const struct gemm *gemm) {
    bool is_valid = gemm->transa <= CONJUGATED && gemm->transb <= CONJUGATED &&
                    (gemm->m | gemm->n | gemm->k | gemm->count) >= 0 &&
                    spans(gemm->a.pitch, gemm->transa ? gemm->k : gemm->m) &&
                    spans(gemm->b.pitch, gemm->transb ? gemm->n : gemm->k) && spans(gemm->c.pitch, gemm->m);
    call_check(call, is_valid, CALL_INVALID,
               "it needs m >= 0, n >= 0, k >= 0, valid operations, and leading dimensions that hold a column");
    return call_check(call, is_algorithm(gemm->algorithm), CALL_INVALID, "%d is no algorithm", gemm->algorithm);
}

static blas_status run_gemm(const struct blas_context *context, const char *name, struct gemm gemm) {
    if (!blas_is_live(context, name)) return BLAS_NOT_INITIALIZED;
    enum data_type a = gemm.a.type, b = gemm.b.type, c = gemm.c.type;
    bool are_complex = is_complex(a) && a == b && b == c;
    if (are_complex) a = b = c = part_of(a), gemm.compute = part_of(gemm.compute);
    if (!is_known_mixture(name, a, b, c, gemm.compute)) return BLAS_NOT_SUPPORTED;
    struct blas_call blas = blas_begin(context, name, a == DATA_F64);
    blas.allows_tf32 = allows_short_floats(gemm.compute) || (blas.allows_tf32 && gemm.compute != COMPUTE_F32_PEDANTIC);
    if (has_valid_sizes(&blas.call, &gemm) && gemm.m && gemm.n && gemm.count)
        (are_complex ? multiply_complex : multiply_reals)(&blas, &gemm);
    return blas_end(&blas);
}

// The parameters of a form, and the description that they make.
#define SHAPE(size)                                                                                                    \
    const struct blas_context *context, enum operation transa, enum operation transb, size m, size n, size k,          \
        const void *alpha
#define RUN(a_stride, b_stride, c_stride, count, is_listed, compute, algorithm)                                        \
    run_gemm(context, __func__,                                                                                        \
             (struct gemm){transa,                                                                                     \
                           transb,                                                                                     \
                           m,                                                                                          \
                           n,                                                                                          \
                           k,                                                                                          \
                           alpha,                                                                                      \
                           beta,                                                                                       \
                           {A, a_type, lda, a_stride},                                                                 \
                           {B, b_type, ldb, b_stride},                                                                 \
                           {C, c_type, ldc, c_stride},                                                                 \
                           count,                                                                                      \
                           is_listed,                                                                                  \
                           compute,                                                                                    \
                           algorithm})

#define PLAIN(size) SHAPE(size), const void *A, size lda, const void *B, size ldb, const void *beta, void *C, size ldc
#define OF_ONE_TYPE(letter, plain, type, size, suffix)                                                                 \
    EXPORT blas_status cublas##letter##plain##suffix(PLAIN(size)) {                                                    \
        const enum data_type a_type = type, b_type = type, c_type = type;                                              \
        return RUN(0, 0, 0, 1, false, type, DEFAULT_ALGORITHM);                                                        \
    }                                                                                                                  \
    EXPORT blas_status cublas##letter##gemmBatched##suffix(PLAIN(size), size count) {                                  \
        const enum data_type a_type = type, b_type = type, c_type = type;                                              \
        return RUN(0, 0, 0, count, true, type, DEFAULT_ALGORITHM);                                                     \
    }                                                                                                                  \
    EXPORT blas_status cublas##letter##gemmStridedBatched##suffix(                                                     \
        SHAPE(size), const void *A, size lda, int64_t a_stride, const void *B, size ldb, int64_t b_stride,             \
        const void *beta, void *C, size ldc, int64_t c_stride, size count) {                                           \
        const enum data_type a_type = type, b_type = type, c_type = type;                                              \
        return RUN(a_stride, b_stride, c_stride, count, false, type, DEFAULT_ALGORITHM);                               \
    }

#define NAMED_TYPES(size)                                                                                              \
    SHAPE(size), const void *A, enum data_type a_type, size lda, const void *B, enum data_type b_type, size ldb,       \
        const void *beta, void *C, enum data_type c_type, size ldc
#define ALL_FORMS(size, suffix)                                                                                        \
    OF_ONE_TYPE(S, gemm_v2, DATA_F32, size, suffix)                                                                    \
    OF_ONE_TYPE(D, gemm_v2, DATA_F64, size, suffix)                                                                    \
    OF_ONE_TYPE(C, gemm_v2, DATA_COMPLEX_F32, size, suffix)                                                            \
    OF_ONE_TYPE(Z, gemm_v2, DATA_COMPLEX_F64, size, suffix)                                                            \
    OF_ONE_TYPE(H, gemm, DATA_F16, size, suffix)                                                                       \
    EXPORT blas_status cublasSgemmEx##suffix(NAMED_TYPES(size)) {                                                      \
        return RUN(0, 0, 0, 1, false, COMPUTE_F32, DEFAULT_ALGORITHM);                                                 \
    }                                                                                                                  \
    EXPORT blas_status cublasGemmEx##suffix(NAMED_TYPES(size), unsigned compute, int algorithm) {                      \
        return RUN(0, 0, 0, 1, false, compute, algorithm);                                                             \
    }                                                                                                                  \
    EXPORT blas_status cublasGemmBatchedEx##suffix(NAMED_TYPES(size), size count, unsigned compute, int algorithm) {   \
        return RUN(0, 0, 0, count, true, compute, algorithm);                                                          \
    }                                                                                                                  \
    EXPORT blas_status cublasGemmStridedBatchedEx##suffix(                                                             \
        SHAPE(size), const void *A, enum data_type a_type, size lda, int64_t a_stride, const void *B,                  \
        enum data_type b_type, size ldb, int64_t b_stride, const void *beta, void *C, enum data_type c_type, size ldc, \
        int64_t c_stride, size count, unsigned compute, int algorithm) {                                               \
        return RUN(a_stride, b_stride, c_stride, count, false, compute, algorithm);                                    \
    }
ALL_FORMS(int, )
ALL_FORMS(int64_t, _64)

#define COMPLEX_GEMV(letter, is_double)                                                                                \
    EXPORT blas_status cublas##letter##gemv_v2(const struct blas_context *context, enum operation trans, int m, int n, \
                                               const void *alpha, const void *A, int lda, const void *x, int incx,     \
                                               const void *beta, void *y, int incy) {                                  \
        BEGIN_IN(is_double, trans <= CONJUGATED && m >= 0 && n >= 0 && spans(lda, m) && incx && incy, !m || !n);       \
        int rows = trans ? n : m, columns = trans ? m : n;                                                             \
        blas_multiply_complex(&blas, alpha, operated(trans, A, rows, columns, lda), vector_of(x, columns, incx), beta, \
                              vector_of(y, rows, incy));                                                               \
        return blas_end(&blas);                                                                                        \
    }
COMPLEX_GEMV(C, false)
COMPLEX_GEMV(Z, true)

static struct typed_matrix row_vector(const void *pointer, enum data_type type, int count, int step) {
    enum number_type number = NUMBER_F32;
    find_number_type(type, &number);
    int64_t first = step < 0 && count ? (1L - count) * step * number_bytes(number) : 0;
    return (struct typed_matrix){(const void *)((uintptr_t)pointer + first), type, 1, count, .column_step = step};
}

// A product of one row and one column.
EXPORT blas_status cublasDotEx(const struct blas_context *context, int n, const void *x, enum data_type x_type,
                               int incx, const void *y, enum data_type y_type, int incy, void *result,
                               enum data_type result_type, enum data_type compute) {
    if (!is_known_mixture(__func__, x_type, y_type, result_type, compute)) return BLAS_NOT_SUPPORTED;
    BEGIN_IN(compute == DATA_F64, result != NULL, false);
    struct call *call = &blas.call;
    struct typed_matrix a = row_vector(x, x_type, MAX(n, 0), incx),
                        b = typed_transposed(row_vector(y, y_type, MAX(n, 0), incy));
    struct product product = typed_product(call, a, b, 1, compute);
    product.alpha = 1;
    set_factors(call, &product, a, b);
    struct operand scratch =
        context->scalars_are_on_device || !blas_is_on_host(&blas, result) ? (struct operand){0} : call_scratch(call, 1);
    const void *sum = scratch.buffer ? (const void *)(uintptr_t)tw_opencl_buffer_address(scratch.buffer) : result;
    product.terms[TERM_OUTPUT] = typed_tensor(call, &product, row_vector(sum, result_type, 1, 1), ROWS, COLUMNS);
    product_run(call, &product);
    if (scratch.buffer) call_read(call, scratch, result, number_bytes(product.terms[TERM_OUTPUT].type));
    return blas_end(&blas);
}

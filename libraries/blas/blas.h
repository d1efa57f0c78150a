// cuBLAS over our own kernels. The files level*.c are compiled once for each precision.
#pragma once

#include "libraries/blas/shape.h"
#include "libraries/blas/status.h"
#include "libraries/blas/typed.h"

enum part { LOWER, UPPER };
enum side { LEFT, RIGHT };

// A cublasHandle_t.
struct blas_context {
    cuda_handle stream;
    unsigned scalars_are_on_device, math_mode, atomics_mode;
};

extern struct stand_in blas_stand_in;
// Says so if it is not.
bool blas_is_live(const struct blas_context *context, const char *call);

struct blas_call {
    struct call call;
    const struct blas_context *context;
    bool allows_tf32;
};

struct blas_call blas_begin(const struct blas_context *context, const char *name, bool is_double);
blas_status blas_end(struct blas_call *blas);

// Scalars

// One on the device has a buffer. Only kernels read it, so that no call waits for the stream.
struct scalar {
    struct operand at;
    double value;
};
#define CONSTANT(number) ((struct scalar){.value = (number)})
static inline bool is_known_as(struct scalar scalar, double value) {
    return !scalar.at.buffer && scalar.value == value;
}

// Says so if it is not.
bool blas_is_on_host(struct blas_call *blas, const void *scalar);
// It is where the context's pointer mode says.
struct scalar blas_scalar(struct blas_call *blas, const void *pointer);

// Matrices. A vector is one column.

// The caller's has no buffer until it is reached, so one that is not needed need not be there.
struct matrix {
    const void *pointer;
    cl_mem buffer;
    struct shape shape;
    bool is_conjugated; // if it is complex
};

struct matrix dense_matrix(const void *pointer, int rows, int columns, long pitch);
struct matrix band_matrix(const void *pointer, int rows, int columns, int below, int above, long pitch);
struct matrix triangle_matrix(const void *pointer, enum part part, int order, long pitch);
struct matrix triangle_band(const void *pointer, enum part part, int order, int width, long pitch);
struct matrix packed_triangle(const void *pointer, enum part part, int order);
// With a negative step, the first element is the last in memory.
struct matrix vector_of(const void *pointer, int count, long step);
struct matrix transposed_if(bool transposes, struct matrix matrix);
// As op(A), of so many rows and columns.
struct matrix operated(enum operation trans, const void *pointer, int rows, int columns, long pitch);
struct matrix mirrored(struct matrix triangle);
struct matrix unit_if(bool is_unit, struct matrix triangle);
// A dense block of stored entries.
struct matrix block_of(struct matrix matrix, int row, int column, int rows, int columns);
// How many reals its memory spans.
long extent_of(struct shape shape);
// How many work-items a kernel needs that visits each entry.
size_t items_for(struct shape shape);

// Checks its memory, and gives it a buffer.
struct matrix blas_reach(struct blas_call *blas, struct matrix matrix);
// A dense batch with the sizes of `like`.
struct matrix blas_scratch(struct blas_call *blas, struct shape like);

// Operations. None reads c for a beta of 0.

// c = alpha a + beta b
void blas_combine(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                  struct scalar beta, struct matrix b, struct matrix c);
// A factor of 0 clears it.
void blas_scale(struct blas_call *blas, struct scalar factor, struct matrix c);
// A dense copy in scratch memory.
struct matrix blas_expand(struct blas_call *blas, struct matrix a);
// c = alpha a b + beta c
void blas_multiply(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                   struct matrix b, struct scalar beta, struct matrix c);
// The same of complex numbers, which the shapes count. The scalars are where the context's pointer mode says.
void blas_multiply_complex(struct blas_call *blas, const void *alpha, struct matrix a, struct matrix b,
                           const void *beta, struct matrix c);
// Replaces the columns of x by the solutions that they have with the triangle a.
void blas_solve(struct blas_call *blas, struct matrix a, struct matrix x);

// A leading dimension is at least 1, even of an empty matrix.
static inline bool spans(int64_t pitch, int64_t rows) { return pitch >= MAX(rows, 1); }

// Kernels' arguments. A matrix must have been reached.
#define SCALAR(scalar) OPERAND((scalar).at), ARGUMENT(double, (scalar).value)
#define MATRIX(matrix) BUFFER(matrix), ARGUMENT(struct shape, (matrix).shape)

// Starts a routine. It ends at once if its arguments are not valid, or if there is nothing to do.
#define BEGIN_IN(is_double, is_valid, is_empty)                                                                        \
    if (!blas_is_live(context, __func__)) return BLAS_NOT_INITIALIZED;                                                 \
    struct blas_call blas = blas_begin(context, __func__, is_double);                                                  \
    if (!call_check(&blas.call, is_valid, CALL_INVALID, "it needs %s", #is_valid) || (is_empty)) return blas_end(&blas)

#ifdef PRECISION
#if IS_DOUBLE
typedef double real;
#else
typedef float real;
#endif

#define JOINED(a, b, c) a##b##c
#define NAMED(a, b, c) JOINED(a, b, c)
#define ROUTINE(name, ...) EXPORT blas_status NAMED(cublas, PRECISION, name)(struct blas_context * context, __VA_ARGS__)

#define BEGIN(is_valid, is_empty) BEGIN_IN(IS_DOUBLE, is_valid, is_empty)
#endif

// Routines on vectors.
#include "libraries/blas/blas.h"

#include <string.h>
#include <tgmath.h>

#include "libraries/blas/rotations.h"

#if IS_DOUBLE
#define INDEX_ROUTINE(name) cublasId##name
#else
#define INDEX_ROUTINE(name) cublasIs##name
#endif

#define REACHED(x) blas_reach(&blas, vector_of(x, n, inc##x))
// Runs a kernel on the elements of x and y, which follow its other arguments.
#define ON_PAIRS(kernel, ...)                                                                                          \
    struct matrix first = REACHED(x), second = REACHED(y);                                                             \
    LAUNCH(&blas.call, kernel, divide_up(n, ELEMENTS_PER_ITEM), ##__VA_ARGS__, MATRIX(first), MATRIX(second))

ROUTINE(axpy_v2, int n, const real *alpha, const real *x, int incx, real *y, int incy) {
    BEGIN(true, n <= 0);
    struct scalar factor = blas_scalar(&blas, alpha);
    if (is_known_as(factor, 0)) return blas_end(&blas);
    ON_PAIRS("add_scaled", SCALAR(factor));
    return blas_end(&blas);
}

ROUTINE(copy_v2, int n, const real *x, int incx, real *y, int incy) {
    BEGIN(true, n <= 0);
    ON_PAIRS("copy");
    return blas_end(&blas);
}

ROUTINE(swap_v2, int n, real *x, int incx, real *y, int incy) {
    BEGIN(true, n <= 0);
    ON_PAIRS("swap");
    return blas_end(&blas);
}

ROUTINE(scal_v2, int n, const real *alpha, real *x, int incx) {
    BEGIN(true, n <= 0 || incx <= 0);
    struct scalar factor = blas_scalar(&blas, alpha);
    struct matrix scaled = REACHED(x);
    LAUNCH(&blas.call, "scale", divide_up(n, ELEMENTS_PER_ITEM), SCALAR(factor), MATRIX(scaled));
    return blas_end(&blas);
}

// Reductions

enum { ELEMENTS_PER_GROUP = 2 * ELEMENTS_PER_ITEM * GROUP_ITEMS, MOST_PARTS = 1024, REALS_PER_PART = 4 };

static long part_count(long count) { return MIN(divide_up(count, ELEMENTS_PER_GROUP), MOST_PARTS); }

// A result goes straight to the device, or else by way of scratch memory. The offset counts results.
static struct operand result_place(struct blas_call *blas, void *result, size_t bytes) {
    if (!blas->context->scalars_are_on_device)
        return blas_is_on_host(blas, result) ? call_scratch(&blas->call, 1) : (struct operand){0};
    blas->call.is_double = bytes == sizeof(double);
    struct operand place = call_borrow(&blas->call, result, 1, bytes);
    blas->call.is_double = IS_DOUBLE;
    return place;
}

static blas_status deliver(struct blas_call *blas, struct operand place, void *result, size_t bytes) {
    if (!blas->context->scalars_are_on_device) call_read(&blas->call, place, result, bytes);
    return blas_end(blas);
}

// An empty sum gives 0.
static blas_status sum(struct blas_call blas, const char *kernel, const char *finish, int n, const real *x, int incx,
                       const real *y, int incy, real *result) {
    long count = part_count(MAX(n, 0));
    struct operand place = result_place(&blas, result, sizeof *result), parts = {0};
    if (count) {
        struct matrix first = REACHED(x), second = REACHED(y);
        parts = call_scratch(&blas.call, count * REALS_PER_PART);
        LAUNCH(&blas.call, kernel, count * GROUP_ITEMS, MATRIX(first), MATRIX(second), BUFFER(parts));
    }
    LAUNCH(&blas.call, finish, GROUP_ITEMS, WHOLE(count), BUFFER(parts), OPERAND(place));
    return deliver(&blas, place, result, sizeof *result);
}

ROUTINE(dot_v2, int n, const real *x, int incx, const real *y, int incy, real *result) {
    BEGIN(true, false);
    return sum(blas, "sum_products", "finish_sum", n, x, incx, y, incy, result);
}

ROUTINE(asum_v2, int n, const real *x, int incx, real *result) {
    BEGIN(true, false);
    return sum(blas, "sum_magnitudes", "finish_sum", incx > 0 ? n : 0, x, incx, x, incx, result);
}

ROUTINE(nrm2_v2, int n, const real *x, int incx, real *result) {
    BEGIN(true, false);
    return sum(blas, "sum_squares", "finish_norm", incx > 0 ? n : 0, x, incx, x, incx, result);
}

static blas_status find_extreme(struct blas_call blas, int n, const real *x, int incx, int sign, int *result) {
    long count = incx > 0 ? MAX(n, 0) : 0;
    struct operand place = result_place(&blas, result, sizeof *result), listed = {0};
    struct matrix vector = count ? REACHED(x) : (struct matrix){0};
    if (part_count(count) > 1) {
        struct operand parts = call_scratch(&blas.call, part_count(count));
        LAUNCH(&blas.call, "find_extreme", part_count(count) * GROUP_ITEMS, WHOLE(count), BUFFER(listed),
               MATRIX(vector), WHOLE(sign), OPERAND(parts));
        listed = parts;
        count = part_count(count);
    }
    LAUNCH(&blas.call, "find_extreme", GROUP_ITEMS, WHOLE(count), BUFFER(listed), MATRIX(vector), WHOLE(sign),
           OPERAND(place));
    return deliver(&blas, place, result, sizeof *result);
}

EXPORT blas_status INDEX_ROUTINE(amax_v2)(struct blas_context *context, int n, const real *x, int incx, int *result) {
    BEGIN(true, false);
    return find_extreme(blas, n, x, incx, 1, result);
}

EXPORT blas_status INDEX_ROUTINE(amin_v2)(struct blas_context *context, int n, const real *x, int incx, int *result) {
    BEGIN(true, false);
    return find_extreme(blas, n, x, incx, -1, result);
}

// Rotations

ROUTINE(rot_v2, int n, real *x, int incx, real *y, int incy, const real *c, const real *s) {
    BEGIN(true, n <= 0);
    struct scalar cosine = blas_scalar(&blas, c), sine = blas_scalar(&blas, s);
    ON_PAIRS("rotate_pairs", SCALAR(cosine), SCALAR(sine));
    return blas_end(&blas);
}

ROUTINE(rotm_v2, int n, real *x, int incx, real *y, int incy, const real *param) {
    BEGIN(param || n <= 0, n <= 0);
    struct scalar h[MODIFIED_ROTATION];
    for (int i = 0; i < MODIFIED_ROTATION; i++) h[i] = blas_scalar(&blas, param + i);
    ON_PAIRS("rotate_modified", SCALAR(h[FLAG]), SCALAR(h[XX]), SCALAR(h[YX]), SCALAR(h[XY]), SCALAR(h[YY]));
    return blas_end(&blas);
}

#define ON_DEVICE(pointer, count) call_borrow(&blas.call, pointer, count, sizeof(real))
#define ON_HOST(pointer) blas_is_on_host(&blas, pointer)

ROUTINE(rotg_v2, real *a, real *b, real *c, real *s) {
    BEGIN(true, false);
    if (context->scalars_are_on_device) {
        struct operand at[] = {ON_DEVICE(a, 1), ON_DEVICE(b, 1), ON_DEVICE(c, 1), ON_DEVICE(s, 1)};
        LAUNCH(&blas.call, "find_rotation", 1, OPERAND(at[0]), OPERAND(at[1]), OPERAND(at[2]), OPERAND(at[3]));
    } else if (ON_HOST(a) && ON_HOST(b) && ON_HOST(c) && ON_HOST(s)) {
        real numbers[4] = {*a, *b};
        make_rotation(numbers);
        *a = numbers[0], *b = numbers[1], *c = numbers[2], *s = numbers[3];
    }
    return blas_end(&blas);
}

ROUTINE(rotmg_v2, real *d1, real *d2, real *x1, const real *y1, real *param) {
    BEGIN(true, false);
    if (context->scalars_are_on_device) {
        struct operand at[] = {ON_DEVICE(d1, 1), ON_DEVICE(d2, 1), ON_DEVICE(x1, 1), ON_DEVICE(y1, 1),
                               ON_DEVICE(param, MODIFIED_ROTATION)};
        LAUNCH(&blas.call, "find_modified_rotation", 1, OPERAND(at[0]), OPERAND(at[1]), OPERAND(at[2]), OPERAND(at[3]),
               OPERAND(at[4]));
    } else if (ON_HOST(d1) && ON_HOST(d2) && ON_HOST(x1) && ON_HOST(y1) && ON_HOST(param)) {
        real numbers[4 + MODIFIED_ROTATION] = {*d1, *d2, *x1, *y1};
        memcpy(numbers + 4, param, MODIFIED_ROTATION * sizeof *param);
        make_modified_rotation(numbers);
        *d1 = numbers[0], *d2 = numbers[1], *x1 = numbers[2];
        memcpy(param, numbers + 4, MODIFIED_ROTATION * sizeof *param);
    }
    return blas_end(&blas);
}

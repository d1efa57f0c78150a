// Makes rotations of the type `real`: on the host, or in a kernel if the numbers are on the device. This is both C and
// OpenCL C. Each function takes its routine's numbers in order, and changes them.
#ifndef TWINWARP_BLAS_ROTATIONS_H
#define TWINWARP_BLAS_ROTATIONS_H

// A modified rotation is a flag and then its matrix by columns, of which the flag implies some entries.
enum { IDENTITY = -2, FULL, UNIT_DIAGONAL, UNIT_OFF_DIAGONAL };
enum { FLAG, XX, YX, XY, YY, MODIFIED_ROTATION };

static inline void fill_in_rotation(real *h) {
    if (h[FLAG] == UNIT_DIAGONAL) h[XX] = h[YY] = 1;
    if (h[FLAG] == UNIT_OFF_DIAGONAL) h[YX] = -1, h[XY] = 1;
    if (h[FLAG] == UNIT_DIAGONAL || h[FLAG] == UNIT_OFF_DIAGONAL) h[FLAG] = FULL;
}

static inline void make_rotation(real *numbers) {
    real x = numbers[0], y = numbers[1], r = copysign(hypot(x, y), fabs(x) > fabs(y) ? x : y);
    real cosine = r != 0 ? x / r : 1, sine = r != 0 ? y / r : 0;
    numbers[0] = r != 0 ? r : 0;
    numbers[1] = r == 0 || fabs(x) > fabs(y) ? sine : cosine != 0 ? 1 / cosine : 1;
    numbers[2] = cosine;
    numbers[3] = sine;
}

// Brings a weight within 2^24 of 1, and scales its row of the matrix to match. Returns that scale.
static inline real rescale(real *weight, real *h, int row) {
    const real step = 4096;
    real scale = 1;
    while (*weight != 0 && isfinite(*weight) && (fabs(*weight) <= 1 / (step * step) || fabs(*weight) >= step * step)) {
        real factor = fabs(*weight) < 1 ? 1 / step : step;
        fill_in_rotation(h);
        *weight /= factor * factor;
        h[XX + row] *= factor;
        h[XY + row] *= factor;
        scale *= factor;
    }
    return scale;
}

static inline void make_modified_rotation(real *numbers) {
    real first = numbers[0], second = numbers[1], x = numbers[2], y = numbers[3], *h = numbers + 4;
    real p = first * x, q = second * y;
    if (!(first < 0) && q == 0) {
        h[FLAG] = IDENTITY;
        return;
    }
    int keeps_order = fabs(p * x) > fabs(q * y);
    real growth = keeps_order ? 1 + q / p * (y / x) : 1 + p / q * (x / y);
    if (first < 0 || (keeps_order ? growth <= 0 : q * y < 0)) {
        h[FLAG] = FULL;
        numbers[0] = numbers[1] = numbers[2] = h[XX] = h[YX] = h[XY] = h[YY] = 0;
        return;
    }
    if (keeps_order)
        h[FLAG] = UNIT_DIAGONAL, h[YX] = -y / x, h[XY] = q / p;
    else
        h[FLAG] = UNIT_OFF_DIAGONAL, h[XX] = p / q, h[YY] = x / y;
    numbers[0] = (keeps_order ? first : second) / growth;
    numbers[1] = (keeps_order ? second : first) / growth;
    numbers[2] = (keeps_order ? x : y) * growth * rescale(&numbers[0], h, 0);
    rescale(&numbers[1], h, 1);
}

#endif

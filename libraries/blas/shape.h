// How a matrix, a vector or a batch of matrices lies in memory. This is both C and OpenCL C.
#ifndef TWINWARP_BLAS_SHAPE_H
#define TWINWARP_BLAS_SHAPE_H

// Places and steps count reals. A packed triangle's step to the next column changes by its `curve` with each one.
struct shape {
    int rows, columns, batches;
    int below, above; // the diagonals that are stored on each side of the main one
    long at, row, column, batch;
    int row_curve, column_curve;
    int is_unit;     // the main diagonal is not stored, and holds ones
    int is_mirrored; // what is not stored is that across the diagonal
    int is_listed;   // the memory holds a pointer to each matrix
};

static inline long place_in(struct shape shape, int i, int j) {
    long place = shape.at + i * shape.row + j * shape.column;
    if (!(shape.row_curve | shape.column_curve)) return place;
    return place + (shape.row_curve * (i * (i + 1L)) + shape.column_curve * (j * (j + 1L))) / 2;
}

static inline int is_within_band(struct shape shape, int i, int j) {
    return i - j <= shape.below && j - i <= shape.above;
}

// Whether every entry is stored, at even steps.
static inline int is_dense(struct shape shape) {
    return shape.below >= shape.rows - 1 && shape.above >= shape.columns - 1 &&
           !(shape.row_curve | shape.column_curve | shape.is_unit | shape.is_listed);
}

// So that finding its place costs little, a work-item has this many elements of a vector, or of a row.
enum { ELEMENTS_PER_ITEM = 8 };

// What an alpha of 0 does to a NaN or an infinity. NVIDIA's routines differ in that.
enum zero_alpha { IGNORES, MULTIPLIES };

#endif

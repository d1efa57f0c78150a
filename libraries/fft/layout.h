// How a transform's numbers lie in memory. Both the host's code and the kernel include this.
#ifndef FFT_LAYOUT_H
#define FFT_LAYOUT_H

enum { AXES = 3, ROW = AXES - 1 }; // the last axis is the fastest

// Of a real sequence's spectrum only the first half of each row is kept. The rest are its conjugates.
enum fft_form { COMPLEX, REAL, HALF_SPECTRUM };
enum fft_precision { HALF, BFLOAT16, SINGLE, DOUBLE };

struct fft_shape {
    long sizes[AXES]; // with ones in front
    long batches;
};

// The input or the output. Steps count its own elements, which are real or complex.
struct fft_side {
    enum fft_form form;
    enum fft_precision precision;
    long steps[AXES], distance;
};

static inline long row_length(struct fft_shape shape, enum fft_form form) {
    return form == HALF_SPECTRUM ? shape.sizes[ROW] / 2 + 1 : shape.sizes[ROW];
}

static inline long element_count(struct fft_shape shape, enum fft_form form) {
    return shape.batches * shape.sizes[0] * shape.sizes[1] * row_length(shape, form);
}

#endif

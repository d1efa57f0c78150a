// A transform, and the way in which it is run.
#pragma once

#include "libraries/fft/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum { FORWARD = -1, INVERSE = 1 };

struct transform {
    struct fft_shape shape;
    struct fft_side from, to;
    int direction; // FORWARD or INVERSE
};

// VkFFT takes rows of adjacent numbers in single or double precision. Any other transform is *staged*: its input is
// rearranged into the work area, transformed in place there, and rearranged into the output.
struct route {
    struct transform staged; // as it lies in the work area
    size_t staging_bytes;    // at the start of that area; 0 if it is not staged
    size_t scratch_bytes;    // behind those, for an axis that takes VkFFT several passes
    struct transform core;   // what VkFFT does in each round
    long rounds;
    size_t input_bytes, output_bytes; // from one round to the next
    bool reads_pairs;                 // it may take real numbers two at a time
};

struct route route_of(struct transform transform, bool is_in_place);
bool same_transform(const struct transform *a, const struct transform *b);

// cuFFT's basic layout, in which a real row that is transformed in place has room for its spectrum.
struct fft_side basic_side(struct fft_shape shape, enum fft_form form, enum fft_precision precision, bool is_in_place);
size_t element_bytes(struct fft_side side);
// The elements from the first to the last.
size_t extent_of_side(struct fft_shape shape, struct fft_side side);
// VkFFT does such a length as a longer convolution, by Bluestein's method.
bool has_large_prime(long length);

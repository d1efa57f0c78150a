// A convolution or one of its gradients, whichever of cuDNN's two interfaces asked for it.
#pragma once

#include "libraries/dnn/dnn.h"

enum pass { FORWARD, DATA_GRADIENT, FILTER_GRADIENT, PASSES };
enum convolution_mode { FLIPPED, CROSS_CORRELATION, CONVOLUTION_MODES }; // cuDNN's

// result = activation(alpha * sum + beta * addend + bias). Each of x, w and y stands for its gradient too.
struct convolution {
    enum pass pass;
    int sides, mode;
    struct slide slides[MOST_SIDES];
    int64_t groups;
    struct array x, w, y;
    struct array addend, bias; // either may be absent, and is broadcast over the result
    struct blend blend;
    enum activation activation;
    bool allows_tf32;
};

// convolution.c

struct array *convolution_result(struct convolution *convolution);
// What y's extent must be. The rest has been checked.
int64_t output_extent(const struct convolution *convolution, unsigned dimension);
void check_inputs(struct call *call, const struct convolution *convolution);
// Needs no addresses.
void check_convolution(struct call *call, struct convolution *convolution);
// Checks it and queues it.
void run_convolution(struct call *call, struct convolution convolution);

// layout.c

int64_t pixel_count(const struct array *array);
// Whether it is packed with its channels first, and they could be put last.
bool can_move_channels(const struct array *array);
// Scratch memory for the array, with so many channels, which come last.
struct array channels_last_like(struct call *call, struct array array, int64_t channels);
// Copies one of those two to the other. Where the number of channels stays, can_move_channels must allow it.
void move_channels(struct call *call, const struct array *from, const struct array *to);

// calls.c

enum math_type { DEFAULT_MATH, TENSOR_MATH, CONVERTING_TENSOR_MATH, FMA_MATH };

struct convolution_descriptor {
    int sides, mode, data_type, math, groups;
    struct slide slides[MOST_SIDES];
};

struct convolution_descriptors {
    const struct convolution_descriptor *convolution;
    described x, w, y;
};

struct convolution described_convolution(struct call *call, enum pass pass, struct convolution_descriptors given);

// result = alpha * sum + beta * result
struct convolution_request {
    enum pass pass;
    struct convolution_descriptors descriptors;
    const void *x, *w, *y, *alpha, *beta;
};

dnn_status convolve(const struct dnn_handle *handle, const char *name, struct convolution_request request);

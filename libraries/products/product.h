// Matrix products, for cuBLAS, cuBLASLt and convolution. For each batch, row r and column c:
//
//     output = activation(alpha * sum over d of left[r, d] * right[c, d] + beta * addend + bias)
//
// An index may have several digits, as a pixel has its x, its y and its image. Each digit has a stride in each tensor,
// so a convolution is a product with no copy of its input. The kernels are written as PTX when first needed.
#pragma once

#include "libraries/call.h"

enum number_type {
#define NUMBER(name, ptx, bytes) NUMBER_##name,
#include "libraries/products/numbers.def"
#undef NUMBER
};

unsigned number_bytes(enum number_type type);

enum axis { ROWS, COLUMNS, DEPTH, AXES };
enum { MOST_DIGITS = 4, MOST_WINDOWS = 3 };

// The first digit changes fastest. Of the depth's, it should be the one that is contiguous in memory, or else a long
// one.
struct digits {
    unsigned count; // at least 1
    uint32_t extents[MOST_DIGITS];
};

// Strides count elements, and may be 0 or negative.
struct tensor {
    uint64_t address; // 0 for a term that is absent
    enum number_type type;
    bool is_listed; // the address is that of a list, with an address for each batch
    int64_t strides[AXES][MOST_DIGITS], batch_stride;
};

// A coordinate: `start` plus each digit times its step. Unless it is from 0 up to `limit`, the element counts as zero
// and is not read, as in a convolution's padding.
struct window {
    int32_t start;
    uint32_t limit;
    int32_t steps[AXES][MOST_DIGITS];
};

struct factor {
    struct tensor values;
    unsigned window_count;
    struct window windows[MOST_WINDOWS];
};

// Tensors over the rows and columns. With strides of 0, one is a vector or a single number.
enum term {
    TERM_ALPHA, // this and the next two multiply the product's own alpha
    TERM_LEFT_SCALE,
    TERM_RIGHT_SCALE,
    TERM_BETA, // this and the next multiply its beta
    TERM_ADDEND_SCALE,
    TERM_ADDEND, // not read where beta is 0; it may be the output
    TERM_BIAS,
    TERM_SAVED,        // the activation's input, which it writes and its gradient reads. ReLU's is of NUMBER_BIT.
    TERM_OUTPUT_SCALE, // multiplies last of all
    TERM_LARGEST,      // a float that is raised to the largest magnitude before that
    TERM_OUTPUT,
    TERMS,
};

// GELU is its form with tanh, and needs NUMBER_F32 as the scale's type.
enum activation { NO_ACTIVATION, RELU, GELU, RELU_GRADIENT, GELU_GRADIENT };

enum { MOST_SCRATCH_BYTES = 64 << 20 };

struct product {
    struct digits axes[AXES];
    uint32_t batches;
    struct factor factors[2]; // over the ROWS and the COLUMNS; of one type, or both of 8-bit floats
    struct tensor terms[TERMS];
    double alpha, beta; // where alpha is 0, so is its term, whatever the factors hold
    // The arithmetic after the sum: NUMBER_F32, NUMBER_F64 or NUMBER_S32. The sum itself is in NUMBER_F64 for doubles,
    // NUMBER_S32 for integers, and otherwise NUMBER_F32.
    enum number_type scale_type;
    enum activation activation;
    bool allows_tf32;      // floats may be rounded to 11 bits, for the tensor cores
    bool allows_short_sum; // 8-bit floats may be summed wholly in the tensor cores' own, short, precision
    // A sum is split among blocks only if its parts fit in so many bytes. 0 stands for MOST_SCRATCH_BYTES.
    uint64_t scratch_limit;
};

// Queues it in the call's stream. The caller has checked that its memory is there.
void product_run(struct call *call, const struct product *product);

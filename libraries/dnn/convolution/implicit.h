// An implicit product: each index of a convolution is a digit, and all that its sum needs is linear in those digits.
#pragma once

#include "libraries/dnn/convolution/convolution.h"
#include "libraries/dnn/kernels/thin.h"

// Beyond the forms of thin.h are the right factor's coordinates, which only tiled products have.
enum { RIGHT_COORDINATES = FORMS, IMPLICIT_FORMS = RIGHT_COORDINATES + MOST_SIDES };

enum { VECTOR_BYTES = 16 }; // the most that a thread of the tiled kernels loads at once

struct digit {
    int64_t extent, steps[IMPLICIT_FORMS];
};

struct digit_list {
    unsigned count;
    struct digit digits[MOST_DIGITS];
};

struct implicit {
    struct array arrays[OPERANDS];
    struct digit_list axes[AXES];
    struct digit groups, start; // the start has no extent
    struct blend blend;
    enum activation activation;
    bool allows_tf32;
};

// A step along one dimension of an array.
struct move {
    unsigned dimension;
    int64_t by;
};

// The addend and the bias move as the output does.
struct moves {
    struct move left, right, output;
};

// implicit.c

struct digit make_digit(const struct implicit *implicit, int64_t extent, struct moves moves);
// As the axis's slowest so far.
void add_digit(struct implicit *implicit, enum axis axis, int64_t extent, struct moves moves);
void move_start(struct implicit *implicit, struct moves moves);
// The extent of the side that a coordinate runs along.
int64_t coordinate_limit(const struct implicit *implicit, unsigned form);
void run_tiled(struct call *call, struct implicit implicit);

// thin.c

// Whether that kernel can take these operands.
bool fits_thin(const struct implicit *implicit);
// For a product with too few rows or columns to fill a tile. Without a right factor, it adds up the left.
void run_thin(struct call *call, const struct implicit *implicit);

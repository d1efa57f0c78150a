// What pooling.cl shares with the host.
#pragma once

// The numbers are cuDNN's.
enum pooling_mode { POOL_LARGEST, POOL_MEAN_WITH_PADDING, POOL_MEAN, POOL_LARGEST_REPEATABLY, POOLING_MODES };

// A side that the images lack has a window of 1.
struct pooling_form {
    int mode, propagates_nan, sides;
    int windows[MOST_SIDES];
    struct slide slides[MOST_SIDES];
};

struct pooled_images {
    int extents[MOST_SIDES], strides[MOST_SIDES];
};

// The forms: the result's offset, the start of its plane in x and in dy, and its coordinates.
enum { POOLED, X_PLANE, DY_PLANE, COORDINATES };

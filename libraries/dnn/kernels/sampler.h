// What sampler.cl shares with the host.
#pragma once

// Of x. Its gradient is first added up in a packed tensor of reals.
struct sampled_images {
    int channels, height, width;
    int channel_stride, row_stride, column_stride;
};

enum { THETA_ROWS = 2, THETA_COLUMNS = 3 }; // of an affine map

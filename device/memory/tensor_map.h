// Fills tensor maps for kernels to read, within the limits that an H100's driver enforces.
#pragma once

#include "base/diag.h"
#include "timing/config/config.h"

// As CUDA's calls give it, with their numbers for the enumerations.
struct tw_tensor {
    unsigned type, rank;
    uint64_t address;
    const uint64_t *sizes, *strides;
    const uint32_t *box, *steps;
    unsigned interleave, swizzle, promotion, fill;

    bool is_im2col; // `box` then has only the number of channels
    unsigned pixels;
    const int *lower, *upper;
};

EXPORT bool tw_encode_tensor_map(const struct gpu_config *config, const struct tw_tensor *given, void *map,
                                 struct reason *why);
EXPORT bool tw_replace_tensor_address(void *map, uint64_t address, struct reason *why);

// The types of the driver API that differ from the runtime's. A CUdeviceptr is passed as a pointer is.
#pragma once

#include "frontend-cuda/common/abi.h"

// Memory.

enum memory_type { MEMORY_HOST = 1, MEMORY_DEVICE, MEMORY_ARRAY, MEMORY_UNIFIED };

// Of these, `type` says which counts.
struct driver_place {
    enum memory_type type;
    const void *host, *device;
    cuda_handle array;
};

struct driver_copy_2d {
    struct driver_side_2d {
        size_t x_bytes, y;
        struct driver_place place;
        size_t pitch;
    } from, to;
    size_t row_bytes, rows;
};

struct driver_copy {
    struct driver_side {
        size_t x_bytes, y, z, level;
        struct driver_place place;
        cuda_handle context; // in a copy between peers
        size_t pitch, rows;
    } from, to;
    struct extent bytes;
};

// Textures.

struct driver_format {
    unsigned type, channels;
};

struct driver_array_2d {
    size_t width, height;
    struct driver_format format;
};

struct driver_array {
    struct extent shape;
    struct driver_format format;
    unsigned flags;
};

struct driver_resource {
    enum resource_type type;
    const void *memory;
    struct driver_format format;
    size_t width, height, pitch;
    int reserved[22];
    unsigned flags;
};

struct driver_sampling {
    unsigned address_mode[3], linear_filter, flags;
    struct mipmapping mipmapping;
    uint32_t border[4];
};

// Kernels.

struct driver_launch {
    struct dimensions grid, block;
    unsigned shared_bytes;
    cuda_handle stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

struct driver_kernel_node {
    struct kernel_description description;
    cuda_handle kernel; // counts if the description has no function
    cuda_handle context;
};

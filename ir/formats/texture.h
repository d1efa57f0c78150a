// Textures, surfaces and images as kernels see them. A kernel's 64-bit handle is the global address of a descriptor.
#pragma once

#include "base/util.h"

enum ir_channel_kind {
    IR_CHANNEL_UNSIGNED,
    IR_CHANNEL_SIGNED,
    IR_CHANNEL_UNORM, // read as a float in [0, 1]
    IR_CHANNEL_SNORM, // read as a float in [-1, 1]
    IR_CHANNEL_FLOAT, // of 2 or 4 bytes
};

static inline bool ir_reads_as_integer(enum ir_channel_kind kind) {
    return kind == IR_CHANNEL_UNSIGNED || kind == IR_CHANNEL_SIGNED;
}

enum ir_address_mode {
    IR_ADDRESS_WRAP,
    IR_ADDRESS_CLAMP,
    IR_ADDRESS_MIRROR,
    IR_ADDRESS_BORDER,
    IR_ADDRESS_SEAMLESS, // on both axes of a cubemap: a filter goes on to the next face
};

struct ir_sampler {
    uint8_t address_mode[3]; // enum ir_address_mode, for x, y and z
    bool linear;             // filters between texels
    bool normalized;         // coordinates run from 0 to 1
};

enum { IR_SWIZZLE_ZERO = 4, IR_SWIZZLE_ONE = 5 };

// Only a query of the size depends on it: a fetch goes by its instruction's geometry.
enum ir_texture_shape {
    IR_SHAPE_SLICED, // 3D, or layers of 2D
    IR_SHAPE_2D,
    IR_SHAPE_1D,
    IR_SHAPE_LAYERED_1D,
    IR_SHAPE_BUFFER,
    IR_SHAPE_CUBE,
    IR_SHAPE_LAYERED_CUBE,
};

// Texels lie row by row. A slice is a plane of a 3D texture or a layer, also of a layered 1D texture.
struct ir_texture {
    uint64_t address, row_pitch, slice_pitch;
    uint32_t width, height, depth; // each at least 1; depth counts planes or layers
    uint8_t channels, channel_bytes;
    uint8_t kind;       // enum ir_channel_kind
    uint8_t swizzle[4]; // the stored channel, or the constant, that each of x, y, z and w reads
    struct ir_sampler sampler;
    uint32_t border[4];    // as bits of the result, for each component that reads a channel
    uint8_t srgb_channels; // so many of its first channels, which are 8-bit IR_CHANNEL_UNORM, are decoded from sRGB
    uint8_t anisotropy;    // the most samples that a fetch with gradients may take; 0 stands for 1
    uint8_t shape;         // enum ir_texture_shape
};

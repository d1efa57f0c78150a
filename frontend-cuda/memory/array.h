// CUDA arrays: device memory with a shape and a format, for textures and surfaces. Its texels lie row by row.
#pragma once

#include "frontend-cuda/common/runtime.h"

enum { TEXTURE_ALIGNMENT = 512, TEXTURE_PITCH_ALIGNMENT = 32, WIDEST_SURFACE_ACCESS = 16 };
enum {
    MAX_TEXTURE_WIDTH = 131072,
    MAX_TEXTURE_HEIGHT = 65536,
    MAX_LINEAR_TEXTURE_WIDTH = 1 << 28,
    MAX_VOLUME_SIDE = 16384,
    MAX_LAYER_SIDE = 32768,
    MAX_LAYERS = 2048,
    MAX_PITCHED_TEXTURE_HEIGHT = 65000,
    MAX_TEXTURE_PITCH = 2097120,
    MAX_GATHER_SIDE = 32768,
    MAX_LINE_SURFACE_WIDTH = 32768,
};

enum {
    ARRAY_LAYERED = 1,
    ARRAY_SURFACE = 2,
    ARRAY_CUBEMAP = 4,
    ARRAY_GATHER = 8,
    ARRAY_SPARSE = 0x40,
    ARRAY_DEFERRED = 0x80,
    ARRAY_VIDEO = 0x100, // only the video engines would notice
};

struct array {
    struct handle handle;
    struct channel_format format;
    struct extent shape; // as given, with 0 for a dimension that it lacks
    unsigned flags;
    uint64_t address, texel_bytes, row_bytes, rows, slices;
    uint64_t pitch; // more than row_bytes only where a surface's widest accesses would otherwise be misaligned
};

extern const struct handle_type array_type;

// For the copies that count bytes even across an array: turns an array's position, and the width, into texels.
cuda_error count_texels(struct copy_side *side, size_t row_bytes, size_t *width);
// Checks a format and counts its channels, which are all of one size.
cuda_error count_channels(const struct channel_format *format, unsigned *channels);

// Tensor maps: the 128 bytes that tell a bulk copy how a tensor lies in global memory, and which box of it to move.
// Programs copy and edit them, so they are laid out as on an H100.
#pragma once

#include "ir/ir.h"

enum {
    IR_MAP_BYTES = 128,
    IR_MAP_ALIGNMENT = 64,
    IR_MAX_RANK = 5,
    IR_CHUNK_BYTES = 16, // the least that a bulk copy moves, and what a swizzle permutes
};

enum ir_map_field {
    IR_MAP_IM2COL,
    IR_MAP_RANK,
    IR_MAP_TYPE,
    IR_MAP_INTERLEAVE,
    IR_MAP_SWIZZLE,
    IR_MAP_FILL,
    IR_MAP_TF32,
    IR_MAP_PROMOTION,
    IR_MAP_SWIZZLE_ATOM,
    IR_MAP_STRIDE, // in chunks
    IR_MAP_STRIDE_HIGH,
    IR_MAP_SIZE,
    IR_MAP_STEP,
    IR_MAP_BOX,
    IR_MAP_LOWER_CORNER,
    IR_MAP_UPPER_CORNER,
    IR_MAP_PIXELS,
    IR_MAP_BOX_BYTES, // these two are the driver's notes, which a copy does not read
    IR_MAP_PATTERN_BYTES,
};

// The tensor's address fills the first 64 bits. A field that each axis has is repeated without gaps, and none crosses
// from one word to the next.
static const struct ir_map_place {
    uint16_t bit;
    uint8_t bits;
    bool omits_one; // it holds one less than its value
} ir_map_places[] = {
    [IR_MAP_IM2COL] = {64, 1, false},
    [IR_MAP_RANK] = {68, 3, true},
    [IR_MAP_TYPE] = {71, 4, false},
    [IR_MAP_INTERLEAVE] = {75, 2, false},
    [IR_MAP_SWIZZLE] = {77, 2, false},
    [IR_MAP_FILL] = {79, 1, false},
    [IR_MAP_TF32] = {80, 1, false},
    [IR_MAP_PROMOTION] = {81, 2, false},
    [IR_MAP_SWIZZLE_ATOM] = {86, 1, false},
    [IR_MAP_STRIDE] = {96, 32, false},
    [IR_MAP_STRIDE_HIGH] = {224, 4, false},
    [IR_MAP_SIZE] = {256, 32, true},
    [IR_MAP_STEP] = {416, 3, true},
    [IR_MAP_BOX] = {440, 8, true},
    [IR_MAP_LOWER_CORNER] = {448, 16, false},
    [IR_MAP_UPPER_CORNER] = {464, 16, false},
    [IR_MAP_PIXELS] = {480, 10, true},
    [IR_MAP_BOX_BYTES] = {512, 32, false},
    [IR_MAP_PATTERN_BYTES] = {576, 32, false},
};

// What IR_MAP_TYPE holds. tensormap.replace numbers the two kinds of tf32 after these.
enum ir_map_type {
    IR_MAP_U8,
    IR_MAP_U16,
    IR_MAP_U32,
    IR_MAP_S32,
    IR_MAP_U64,
    IR_MAP_S64,
    IR_MAP_F16,
    IR_MAP_F32,
    IR_MAP_F32_FTZ,
    IR_MAP_F64,
    IR_MAP_BF16,
    IR_MAP_TYPE_COUNT
};

// What a map says. Axis 0 is the innermost.
struct ir_tensor {
    uint64_t address;
    unsigned rank;
    enum ir_map_type type;
    bool rounds_to_tf32, fills_nan;
    unsigned interleave, swizzle; // each counts the doublings of a width: see below
    unsigned promotion;
    uint64_t sizes[IR_MAX_RANK];
    uint64_t strides[IR_MAX_RANK]; // in bytes, from axis 1 on
    uint32_t box[IR_MAX_RANK], steps[IR_MAX_RANK];

    // An im2col map's box is a column of pixels, each of box[0] channels. The column runs along the spatial axes, and
    // wraps at corners that lie this far from the image's own.
    uint32_t pixels; // 0 in a tiled map
    int32_t lower[IR_MAX_RANK - 2], upper[IR_MAX_RANK - 2];
};

void ir_pack_tensor(const struct ir_tensor *tensor, void *map);
// The result may have a problem.
struct ir_tensor ir_unpack_tensor(const void *map);
// What makes both the driver and a copy refuse it, or NULL.
const char *ir_tensor_problem(const struct ir_tensor *tensor);

enum ir_type ir_tensor_element(const struct ir_tensor *tensor);
static inline unsigned ir_element_bytes(const struct ir_tensor *tensor) {
    return ir_bits(ir_tensor_element(tensor)) / 8;
}
static inline unsigned ir_swizzle_bytes(const struct ir_tensor *tensor) { return IR_CHUNK_BYTES << tensor->swizzle; }
// An interleaved tensor keeps channels together in groups of so many bytes. Its axis 0 is spatial, and counts groups.
static inline unsigned ir_group_bytes(const struct ir_tensor *tensor) {
    return IR_CHUNK_BYTES / 2 << tensor->interleave;
}
static inline unsigned ir_channel_axis(const struct ir_tensor *tensor) {
    return tensor->interleave ? tensor->rank - 2 : 0;
}
static inline unsigned ir_first_spatial_axis(const struct ir_tensor *tensor) { return !tensor->interleave; }
// The spatial axes share a corner's field.
static inline unsigned ir_corner_bits(const struct ir_tensor *tensor) {
    return ir_map_places[IR_MAP_LOWER_CORNER].bits / (tensor->rank - 2);
}
// What the driver takes for the size of its box.
uint64_t ir_box_bytes(const struct ir_tensor *tensor);

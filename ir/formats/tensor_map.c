#include "ir/formats/tensor_map.h"

#include <string.h>

typedef uint32_t map_words[IR_MAP_BYTES / 4];

ALWAYS_INLINE uint64_t get(const map_words words, enum ir_map_field field, unsigned axis) {
    struct ir_map_place place = ir_map_places[field];
    unsigned bit = place.bit + axis * place.bits;
    return (words[bit / 32] >> bit % 32 & low_bits(place.bits)) + place.omits_one;
}

// The field must be zero.
static void put(map_words words, enum ir_map_field field, unsigned axis, uint64_t value) {
    struct ir_map_place place = ir_map_places[field];
    unsigned bit = place.bit + axis * place.bits;
    words[bit / 32] |= ((value - place.omits_one) & low_bits(place.bits)) << bit % 32;
}

static uint32_t pack_corner(const struct ir_tensor *tensor, const int32_t *corner) {
    uint32_t bits = ir_corner_bits(tensor), packed = 0;
    for (unsigned i = 0; i < tensor->rank - 2; i++) packed |= (corner[i] & low_bits(bits)) << i * bits;
    return packed;
}

static void unpack_corner(const struct ir_tensor *tensor, uint32_t packed, int32_t *corner) {
    unsigned bits = ir_corner_bits(tensor);
    for (unsigned i = 0; i < tensor->rank - 2; i++)
        corner[i] = (int32_t)(packed << (32 - (i + 1) * bits)) >> (32 - bits);
}

enum ir_type ir_tensor_element(const struct ir_tensor *tensor) {
    static const enum ir_type types[IR_MAP_TYPE_COUNT] = {IR_U8,  IR_U16, IR_U32, IR_S32, IR_U64, IR_S64,
                                                          IR_F16, IR_F32, IR_F32, IR_F64, IR_BF16};
    return types[tensor->type];
}

uint64_t ir_box_bytes(const struct ir_tensor *tensor) {
    uint64_t bytes = ir_element_bytes(tensor);
    if (tensor->pixels) return bytes * tensor->box[0] * tensor->pixels;
    for (unsigned axis = 0; axis < tensor->rank; axis++) bytes *= tensor->box[axis] / tensor->steps[axis];
    return bytes;
}

void ir_pack_tensor(const struct ir_tensor *tensor, void *map) {
    enum { PATTERN_ROWS = 8 };
    map_words words = {tensor->address, tensor->address >> 32};
    put(words, IR_MAP_RANK, 0, tensor->rank);
    put(words, IR_MAP_TYPE, 0, tensor->type);
    put(words, IR_MAP_INTERLEAVE, 0, tensor->interleave);
    put(words, IR_MAP_SWIZZLE, 0, tensor->swizzle);
    put(words, IR_MAP_FILL, 0, tensor->fills_nan);
    put(words, IR_MAP_TF32, 0, tensor->rounds_to_tf32);
    put(words, IR_MAP_PROMOTION, 0, tensor->promotion);
    put(words, IR_MAP_BOX_BYTES, 0, ir_box_bytes(tensor));
    put(words, IR_MAP_PATTERN_BYTES, 0, ir_swizzle_bytes(tensor) * (tensor->swizzle ? PATTERN_ROWS : 1));
    for (unsigned axis = 0; axis < tensor->rank; axis++) {
        put(words, IR_MAP_SIZE, axis, tensor->sizes[axis]);
        put(words, IR_MAP_STEP, axis, tensor->steps[axis]);
        if (!axis || !tensor->pixels) put(words, IR_MAP_BOX, axis, tensor->box[axis]);
        if (!axis) continue;
        put(words, IR_MAP_STRIDE, axis - 1, tensor->strides[axis] / IR_CHUNK_BYTES);
        put(words, IR_MAP_STRIDE_HIGH, axis - 1, tensor->strides[axis] / IR_CHUNK_BYTES >> 32);
    }
    if (tensor->pixels) {
        put(words, IR_MAP_IM2COL, 0, true);
        put(words, IR_MAP_PIXELS, 0, tensor->pixels);
        put(words, IR_MAP_LOWER_CORNER, 0, pack_corner(tensor, tensor->lower));
        put(words, IR_MAP_UPPER_CORNER, 0, pack_corner(tensor, tensor->upper));
    }
    memcpy(map, words, sizeof words);
}

struct ir_tensor ir_unpack_tensor(const void *map) {
    map_words words;
    memcpy(words, map, sizeof words);
    struct ir_tensor tensor = {
        .address = words[0] | (uint64_t)words[1] << 32,
        .rank = get(words, IR_MAP_RANK, 0),
        .type = get(words, IR_MAP_TYPE, 0),
        .rounds_to_tf32 = get(words, IR_MAP_TF32, 0),
        .fills_nan = get(words, IR_MAP_FILL, 0),
        .interleave = get(words, IR_MAP_INTERLEAVE, 0),
        .swizzle = get(words, IR_MAP_SWIZZLE, 0),
        .promotion = get(words, IR_MAP_PROMOTION, 0),
        .pixels = get(words, IR_MAP_IM2COL, 0) ? get(words, IR_MAP_PIXELS, 0) : 0,
    };
    for (unsigned axis = 0; axis < MIN(tensor.rank, IR_MAX_RANK); axis++) {
        tensor.sizes[axis] = get(words, IR_MAP_SIZE, axis);
        tensor.steps[axis] = get(words, IR_MAP_STEP, axis);
        tensor.box[axis] = get(words, IR_MAP_BOX, axis);
        if (axis)
            tensor.strides[axis] =
                (get(words, IR_MAP_STRIDE, axis - 1) | get(words, IR_MAP_STRIDE_HIGH, axis - 1) << 32) * IR_CHUNK_BYTES;
    }
    if (tensor.pixels && tensor.rank > 2 && tensor.rank <= IR_MAX_RANK) {
        unpack_corner(&tensor, get(words, IR_MAP_LOWER_CORNER, 0), tensor.lower);
        unpack_corner(&tensor, get(words, IR_MAP_UPPER_CORNER, 0), tensor.upper);
    }
    return tensor;
}

const char *ir_tensor_problem(const struct ir_tensor *tensor) {
    if (!tensor->rank || tensor->rank > IR_MAX_RANK) return "a tensor's rank must be from 1 to 5";
    if (tensor->rank < 3 && (tensor->pixels || tensor->interleave))
        return "an im2col or interleaved tensor's rank must be at least 3";
    if (tensor->type >= IR_MAP_TYPE_COUNT) return "this GPU does not have the tensor's element type";
    if (tensor->interleave > 2) return "the interleave must be none, 16 bytes or 32 bytes";
    if (tensor->swizzle > 3) return "the swizzle must be none, or 32, 64 or 128 bytes";
    if (tensor->fills_nan && !ir_is_float(ir_tensor_element(tensor)))
        return "only floating-point elements can be filled with NaN";
    uint64_t row_bytes = (uint64_t)tensor->box[0] * ir_element_bytes(tensor);
    if (row_bytes % IR_CHUNK_BYTES) return "the box's innermost side must be a multiple of 16 bytes";
    if (tensor->swizzle && !tensor->interleave && row_bytes > ir_swizzle_bytes(tensor))
        return "the box's innermost side has more bytes than the swizzle is wide";
    return NULL;
}

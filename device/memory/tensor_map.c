#include "device/memory/tensor_map.h"

#include "ir/formats/tensor_map.h"

#include <string.h>

enum { ADDRESS_BITS = 57, STRIDE_BITS = 40, LONGEST_SIDE = 256, LONGEST_STEP = 8, MOST_PIXELS = 1024 };

static bool check_map(const void *map, struct reason *why) {
    return (uintptr_t)map % IR_MAP_ALIGNMENT == 0 ||
           because(why, "a tensor map must be aligned to %d bytes", IR_MAP_ALIGNMENT);
}

static unsigned alignment_of(const struct ir_tensor *tensor) { return MAX(ir_group_bytes(tensor), IR_CHUNK_BYTES); }

static bool check_address(uint64_t address, unsigned alignment, struct reason *why) {
    if (address >> ADDRESS_BITS) return because(why, "0x%lx is not an address", address);
    return address % alignment == 0 ||
           because(why, "the tensor's address 0x%lx must be a multiple of %u", address, alignment);
}

// All that does not depend on the axis.
static bool describe_whole(const struct tw_tensor *given, struct ir_tensor *tensor, struct reason *why) {
    enum { FIRST_TF32 = 11, LAST_PROMOTION = 3 };
    static const enum ir_map_type types[] = {IR_MAP_U8,      IR_MAP_U16, IR_MAP_U32,    IR_MAP_S32, IR_MAP_U64,
                                             IR_MAP_S64,     IR_MAP_F16, IR_MAP_F32,    IR_MAP_F64, IR_MAP_BF16,
                                             IR_MAP_F32_FTZ, IR_MAP_F32, IR_MAP_F32_FTZ};
    *tensor = (struct ir_tensor){.address = given->address,
                                 .rank = given->rank,
                                 .type = given->type < COUNT_OF(types) ? types[given->type] : IR_MAP_TYPE_COUNT,
                                 .rounds_to_tf32 = given->type >= FIRST_TF32,
                                 .fills_nan = given->fill,
                                 .interleave = given->interleave,
                                 .swizzle = given->swizzle,
                                 .promotion = given->promotion,
                                 .box = {given->box[0]},
                                 .pixels = given->pixels};
    if (given->is_im2col && given->pixels - 1 >= MOST_PIXELS)
        return because(why, "pixelsPerColumn is %u, but must be from 1 to %d", given->pixels, MOST_PIXELS);
    if (given->is_im2col && given->box[0] - 1 >= LONGEST_SIDE)
        return because(why, "channelsPerPixel is %u, but must be from 1 to %d", given->box[0], LONGEST_SIDE);
    if (given->promotion > LAST_PROMOTION) return because(why, "%u is no kind of L2 promotion", given->promotion);
    if (given->fill > 1) return because(why, "%u is no kind of fill", given->fill);
    const char *problem = ir_tensor_problem(tensor);
    return problem ? because(why, "%s", problem) : check_address(given->address, alignment_of(tensor), why);
}

static bool describe_axis(const struct tw_tensor *given, unsigned axis, struct ir_tensor *tensor, struct reason *why) {
    uint64_t size = tensor->sizes[axis] = given->sizes[axis];
    uint64_t stride = tensor->strides[axis] = axis ? given->strides[axis - 1] : 0;
    uint32_t step = tensor->steps[axis] = given->steps[axis];
    if (size - 1 > UINT32_MAX) return because(why, "globalDim[%u] is %lu, but must be from 1 to 2^32", axis, size);
    if (stride % alignment_of(tensor) || stride >> STRIDE_BITS)
        return because(why, "globalStrides[%u] is %lu bytes, but must be a multiple of %u below 2^%d", axis - 1, stride,
                       alignment_of(tensor), STRIDE_BITS);
    if (step - 1 >= LONGEST_STEP)
        return because(why, "elementStrides[%u] is %u, but must be from 1 to %d", axis, step, LONGEST_STEP);
    if (given->is_im2col) return true;
    uint32_t side = tensor->box[axis] = given->box[axis];
    return side - 1 < LONGEST_SIDE ||
           because(why, "boxDim[%u] is %u, but must be from 1 to %d", axis, side, LONGEST_SIDE);
}

static bool describe_corners(const struct tw_tensor *given, struct ir_tensor *tensor, struct reason *why) {
    int reach = 1 << (ir_corner_bits(tensor) - 1);
    for (unsigned i = 0; i < tensor->rank - 2; i++) {
        int lower = tensor->lower[i] = given->lower[i], upper = tensor->upper[i] = given->upper[i];
        if (MIN(lower, upper) < -reach || MAX(lower, upper) >= reach)
            return because(why, "at rank %u, the corners must be from %d to %d", tensor->rank, -reach, reach - 1);
        int32_t size = (int32_t)tensor->sizes[ir_first_spatial_axis(tensor) + i]; // the driver takes it as signed
        if ((int64_t)size + upper <= lower)
            return because(why, "no pixel lies between the corners %d and %d", lower, upper);
    }
    return true;
}

bool tw_encode_tensor_map(const struct gpu_config *config, const struct tw_tensor *given, void *map,
                          struct reason *why) {
    struct ir_tensor tensor;
    if (!check_map(map, why) || !describe_whole(given, &tensor, why)) return false;
    for (unsigned axis = 0; axis < tensor.rank; axis++)
        if (!describe_axis(given, axis, &tensor, why)) return false;
    if (given->is_im2col && !describe_corners(given, &tensor, why)) return false;
    if (ir_box_bytes(&tensor) > config->sm_shared_bytes)
        return because(why, "the box has %lu bytes, but an SM has only %u of shared memory", ir_box_bytes(&tensor),
                       config->sm_shared_bytes);
    ir_pack_tensor(&tensor, map);
    return true;
}

bool tw_replace_tensor_address(void *map, uint64_t address, struct reason *why) {
    if (!address) return because(why, "the tensor's address is NULL");
    if (!check_map(map, why) || !check_address(address, IR_CHUNK_BYTES, why)) return false;
    memcpy(map, &address, sizeof address);
    return true;
}

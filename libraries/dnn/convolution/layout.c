// Copies arrays to and from the layout that suits the tiles: with the channels last, and filling whole vectors.
#include "libraries/dnn/convolution/convolution.h"

#include "frontend-opencl/api/borrow.h"
#include "libraries/dnn/kernels/transpose.h"

KERNELS_FROM(transpose);

int64_t pixel_count(const struct array *array) {
    int64_t count = 1;
    for (unsigned i = FIRST_SIDE; i < array->rank; i++) count *= array->extents[i];
    return count;
}

bool can_move_channels(const struct array *array) {
    int64_t stride = 1;
    for (unsigned i = array->rank; i--; stride *= array->extents[i])
        if (array->extents[i] > 1 && array->strides[i] != stride) return false;
    return pixel_count(array) > 1 && stride <= INT32_MAX;
}

struct array channels_last_like(struct call *call, struct array array, int64_t channels) {
    array.extents[CHANNEL] = channels;
    array.strides[CHANNEL] = channels > 1;
    int64_t stride = channels;
    for (unsigned i = array.rank; i--;) {
        if (i == CHANNEL) continue;
        array.strides[i] = array.extents[i] > 1 ? stride : 0;
        stride *= array.extents[i];
    }
    use_kernels(call, &kernels, array.type, array.type);
    array.buffer =
        call_scratch(call, divide_up(array_span(&array) * number_bytes(array.type), real_bytes(call))).buffer;
    array.address = call->outcome ? 0 : tw_opencl_buffer_address(array.buffer);
    return array;
}

static void transpose(struct call *call, const struct array *from, const struct array *to) {
    unsigned channels = from->extents[CHANNEL], pixels = pixel_count(from);
    struct transposition shape = {channels, pixels};
    if (from->strides[CHANNEL] == 1) shape = (struct transposition){pixels, channels};
    size_t squares = from->extents[IMAGE] * divide_up(channels, TRANSPOSED_SIDE) * divide_up(pixels, TRANSPOSED_SIDE);
    LAUNCH(call, "transpose", squares * GROUP_ITEMS, VALUE(shape), BUFFER(*from), BUFFER(*to));
}

void move_channels(struct call *call, const struct array *from, const struct array *to) {
    use_kernels(call, &kernels, from->type, from->type);
    if (from->extents[CHANNEL] == to->extents[CHANNEL]) {
        transpose(call, from, to);
        return;
    }
    struct walk walk = WALK(call, to->extents, to->strides, from->strides, COORDINATE(CHANNEL));
    LAUNCH(call, "pad_channels", walk.count, VALUE(walk), WHOLE(from->extents[CHANNEL]), BUFFER(*from), BUFFER(*to));
}

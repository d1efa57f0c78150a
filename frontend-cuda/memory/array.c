#include "frontend-cuda/memory/array.h"

#include "frontend-cuda/memory/memory.h"
#include "frontend-cuda/runtime/stream.h"

static void destroy_array(void *object) {
    struct array *array = object;
    tw_free(array->address);
    handle_remove(&array->handle);
    free(array);
}

const struct handle_type array_type = {"a CUDA array, or has been freed", CUDA_INVALID_HANDLE, destroy_array};

API_RETURNING(struct channel_format, cudaCreateChannelDesc, int x, int y, int z, int w, enum channel_kind kind) {
    return (struct channel_format){{x, y, z, w}, kind};
}

cuda_error count_channels(const struct channel_format *format, unsigned *channels) {
    if (format->kind > CHANNEL_NONE) return unsupported("planar, block-compressed and packed channel formats");
    int bits = format->bits[0];
    bool valid =
        format->kind != CHANNEL_NONE && (bits == 16 || bits == 32 || (bits == 8 && format->kind != CHANNEL_FLOAT));
    *channels = 1;
    while (*channels < 4 && format->bits[*channels] == bits) ++*channels;
    for (unsigned i = *channels; i < 4; i++) valid = valid && !format->bits[i];
    if (valid && *channels != 3) return CUDA_OK;
    return fail(CUDA_INVALID_CHANNELS,
                "a format needs 1, 2 or 4 equal channels of 8, 16 or 32 bits, not %d, %d, %d, %d", bits,
                format->bits[1], format->bits[2], format->bits[3]);
}

static bool fits(struct extent shape, size_t width, size_t height, size_t depth) {
    return shape.width <= width && shape.height <= height && shape.depth <= depth;
}

static bool is_valid_shape(struct extent shape, unsigned flags) {
    if (!shape.width) return false;
    if (flags & ARRAY_GATHER && (!shape.height || !fits(shape, MAX_GATHER_SIDE, MAX_GATHER_SIDE, 0))) return false;
    if (flags & ARRAY_SURFACE && !shape.height && shape.width > MAX_LINE_SURFACE_WIDTH) return false;
    if (flags & ARRAY_CUBEMAP &&
        (shape.width != shape.height || shape.depth % 6 || (!(flags & ARRAY_LAYERED) && shape.depth != 6)))
        return false;
    if (flags & (ARRAY_LAYERED | ARRAY_CUBEMAP))
        return shape.depth && fits(shape, MAX_LAYER_SIDE, MAX_LAYER_SIDE, MAX_LAYERS);
    if (!shape.depth) return fits(shape, MAX_TEXTURE_WIDTH, MAX_TEXTURE_HEIGHT, 0);
    const size_t side = MAX_VOLUME_SIDE;
    return shape.height &&
           (fits(shape, side, side, side) || (!(flags & ARRAY_SURFACE) && fits(shape, side / 2, side / 2, side * 2)));
}

API(cudaMalloc3DArray, cuda_handle *array, const struct channel_format *format, struct extent shape, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(array);
    REQUIRE_POINTER(format);
    if (flags & (ARRAY_SPARSE | ARRAY_DEFERRED)) return unsupported("sparse arrays and deferred mapping");
    REQUIRE_FLAGS(flags, ARRAY_LAYERED | ARRAY_SURFACE | ARRAY_CUBEMAP | ARRAY_GATHER | ARRAY_VIDEO);
    unsigned channels;
    TRY(count_channels(format, &channels));
    REQUIRE(is_valid_shape(shape, flags), "an array of this kind cannot be %zu by %zu by %zu", shape.width,
            shape.height, shape.depth);
    TRY(forbid_during_capture());
    struct array made = {.format = *format, .shape = shape, .flags = flags};
    made.texel_bytes = (uint64_t)channels * format->bits[0] / 8;
    made.row_bytes = shape.width * made.texel_bytes;
    made.pitch = round_up(made.row_bytes, flags & ARRAY_SURFACE ? WIDEST_SURFACE_ACCESS : 1);
    made.rows = MAX(shape.height, 1);
    made.slices = MAX(shape.depth, 1);
    TRY(reserve(current_device(), TW_MEMORY_DEVICE, made.pitch * made.rows * made.slices, 0, &made.address));
    struct array *created = NEW(struct array);
    *created = made;
    handle_add(&created->handle, &array_type, created, current_device());
    *array = created;
    return CUDA_OK;
}

API(cudaMallocArray, cuda_handle *array, const struct channel_format *format, size_t width, size_t height,
    unsigned flags) {
    ENTER();
    return api_cudaMalloc3DArray(array, format, (struct extent){width, height, 0}, flags);
}

API(cudaFreeArray, cuda_handle key) {
    ENTER();
    if (!key) return CUDA_OK;
    TRY(forbid_during_capture());
    wait_for_all_devices();
    destroy_array(FIND(array, key));
    return device_fault(current_device());
}

API(cudaArrayGetInfo, struct channel_format *format, struct extent *shape, unsigned *flags, cuda_handle key) {
    ENTER();
    const struct array *array = FIND(array, key);
    if (format) *format = array->format;
    if (shape) *shape = array->shape;
    if (flags) *flags = array->flags;
    return CUDA_OK;
}

API(cudaGetChannelDesc, struct channel_format *format, cuda_handle array) {
    ENTER();
    REQUIRE_POINTER(format);
    return api_cudaArrayGetInfo(format, NULL, NULL, array);
}

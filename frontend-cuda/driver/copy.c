// Copies and fills. A call with no stream is its asynchronous form on the stream SYNCHRONOUS.
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/runtime/stream.h"

// Given the types of the parameters of NAMEAsync, but for its stream, this defines NAME.
#define SYNCHRONOUS_FORM(name, ...)                                                                                    \
    DRIVER(name, NUMBERED(TYPE_AND_NAME, __VA_ARGS__)) {                                                               \
        return driver_##name##Async(NUMBERED(NAME_ALONE, __VA_ARGS__), SYNCHRONOUS);                                   \
    }

#define LINEAR_COPY(name, direction)                                                                                   \
    DRIVER(name##Async, void *to, const void *from, size_t bytes, cuda_handle stream) {                                \
        return submit_copy(linear_copy(to, from, bytes, direction), stream);                                           \
    }                                                                                                                  \
    SYNCHRONOUS_FORM(name, void *, const void *, size_t)

LINEAR_COPY(cuMemcpy, ANY_DIRECTION)
LINEAR_COPY(cuMemcpyHtoD, HOST_TO_DEVICE)
LINEAR_COPY(cuMemcpyDtoH, DEVICE_TO_HOST)
LINEAR_COPY(cuMemcpyDtoD, DEVICE_TO_DEVICE)

DRIVER(cuMemcpyPeerAsync, void *to, cuda_handle to_key, const void *from, cuda_handle from_key, size_t bytes,
       cuda_handle stream) {
    struct device *to_context, *from_context;
    TRY(find_context(to_key, &to_context) ?: find_context(from_key, &from_context));
    return driver_cuMemcpyDtoDAsync(to, from, bytes, stream == SYNCHRONOUS ? BETWEEN_PEERS : stream);
}
SYNCHRONOUS_FORM(cuMemcpyPeer, void *, cuda_handle, const void *, cuda_handle, size_t)

static cuda_error translate_side(const struct driver_side *given, size_t row_bytes, struct copy_side *side,
                                 size_t *width) {
    const struct driver_place *place = &given->place;
    REQUIRE(place->type >= MEMORY_HOST && place->type <= MEMORY_UNIFIED, "there is no type of memory %d",
            (int)place->type);
    *side = (struct copy_side){.position = {given->x_bytes, given->y, given->z}};
    if (place->type == MEMORY_ARRAY) {
        side->array = FIND(array, place->array);
        return count_texels(side, row_bytes, width);
    }
    // A pitch or a height that is left out means that rows or slices follow each other closely.
    side->memory = (struct pitched_pointer){.pointer = place->type == MEMORY_HOST ? place->host : place->device,
                                            .pitch = given->pitch ?: row_bytes,
                                            .rows = given->rows};
    return CUDA_OK;
}

cuda_error translate_copy(const struct driver_copy *copy, struct copy_description *description) {
    REQUIRE_POINTER(copy);
    *description = (struct copy_description){.extent = copy->bytes, .direction = ANY_DIRECTION};
    TRY(translate_side(&copy->from, copy->bytes.width, &description->from, &description->extent.width));
    TRY(translate_side(&copy->to, copy->bytes.width, &description->to, &description->extent.width));
    if (!description->from.memory.rows) description->from.memory.rows = copy->bytes.height;
    if (!description->to.memory.rows) description->to.memory.rows = copy->bytes.height;
    return CUDA_OK;
}

DRIVER(cuMemcpy3DAsync, const struct driver_copy *copy, cuda_handle stream) {
    struct copy_description description;
    return translate_copy(copy, &description) ?: submit_copy(description, stream);
}
SYNCHRONOUS_FORM(cuMemcpy3D, const struct driver_copy *)

DRIVER(cuMemcpy3DPeer, const struct driver_copy *copy) { return driver_cuMemcpy3DAsync(copy, BETWEEN_PEERS); }

static struct driver_side one_slice(struct driver_side_2d side) {
    return (struct driver_side){.x_bytes = side.x_bytes, .y = side.y, .place = side.place, .pitch = side.pitch};
}

DRIVER(cuMemcpy2DAsync, const struct driver_copy_2d *copy, cuda_handle stream) {
    REQUIRE_POINTER(copy);
    struct driver_copy whole = {one_slice(copy->from), one_slice(copy->to), {copy->row_bytes, copy->rows, 1}};
    return driver_cuMemcpy3DAsync(&whole, stream);
}
SYNCHRONOUS_FORM(cuMemcpy2D, const struct driver_copy_2d *)

// Arrays of one dimension.

static struct driver_side in_array(cuda_handle array, size_t offset) {
    return (struct driver_side){.x_bytes = offset, .place = {.type = MEMORY_ARRAY, .array = array}};
}

static struct driver_side in_memory(const void *pointer) {
    return (struct driver_side){.place = {.type = MEMORY_UNIFIED, .device = pointer}};
}

static cuda_error copy_row(struct driver_side to, struct driver_side from, size_t bytes, cuda_handle stream) {
    return driver_cuMemcpy3DAsync(&(struct driver_copy){from, to, {bytes, 1, 1}}, stream);
}

DRIVER(cuMemcpyHtoAAsync, cuda_handle array, size_t offset, const void *from, size_t bytes, cuda_handle stream) {
    return copy_row(in_array(array, offset), in_memory(from), bytes, stream);
}
SYNCHRONOUS_FORM(cuMemcpyHtoA, cuda_handle, size_t, const void *, size_t)

DRIVER(cuMemcpyAtoHAsync, void *to, cuda_handle array, size_t offset, size_t bytes, cuda_handle stream) {
    return copy_row(in_memory(to), in_array(array, offset), bytes, stream);
}
SYNCHRONOUS_FORM(cuMemcpyAtoH, void *, cuda_handle, size_t, size_t)

DRIVER(cuMemcpyAtoA, cuda_handle to, size_t to_offset, cuda_handle from, size_t from_offset, size_t bytes) {
    return copy_row(in_array(to, to_offset), in_array(from, from_offset), bytes, SYNCHRONOUS);
}

// Fills.

static cuda_error fill(const void *pointer, size_t pitch, uint32_t value, uint32_t element_bytes, size_t width,
                       size_t rows, cuda_handle stream) {
    REQUIRE(address_of(pointer) % element_bytes == 0, "%p is not aligned to the element", pointer);
    struct extent bytes = {.height = rows, .depth = 1};
    REQUIRE(!__builtin_mul_overflow(width, element_bytes, &bytes.width), "the width is too large");
    return submit_fill((struct pitched_pointer){pointer, pitch, bytes.width, rows}, value, element_bytes, bytes,
                       stream);
}

#define FILLS(bits)                                                                                                    \
    DRIVER(cuMemsetD2D##bits##Async, void *to, size_t pitch, unsigned value, size_t width, size_t rows,                \
           cuda_handle stream) {                                                                                       \
        return fill(to, pitch, (uint##bits##_t)value, (bits) / 8, width, rows, stream);                                \
    }                                                                                                                  \
    DRIVER(cuMemsetD##bits##Async, void *to, unsigned value, size_t count, cuda_handle stream) {                       \
        return driver_cuMemsetD2D##bits##Async(to, 0, value, count, 1, stream);                                        \
    }                                                                                                                  \
    SYNCHRONOUS_FORM(cuMemsetD2D##bits, void *, size_t, unsigned, size_t, size_t)                                      \
    SYNCHRONOUS_FORM(cuMemsetD##bits, void *, unsigned, size_t)

FILLS(8)
FILLS(16)
FILLS(32)

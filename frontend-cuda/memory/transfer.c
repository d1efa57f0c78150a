// Checks copies and fills. Every form that the API has comes here as the most general one, in three dimensions.
#include "frontend-cuda/common/work.h"
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/memory/memory.h"

static const char *const direction_names[] = {"cudaMemcpyHostToHost", "cudaMemcpyHostToDevice",
                                              "cudaMemcpyDeviceToHost", "cudaMemcpyDeviceToDevice",
                                              "cudaMemcpyDefault"};

struct copy_description linear_copy(const void *to, const void *from, size_t bytes, enum direction direction) {
    return (struct copy_description){.from.memory = {.pointer = from},
                                     .to.memory = {.pointer = to},
                                     .extent = {bytes, 1, 1},
                                     .direction = direction};
}

static cuda_error find_in_symbol(const void *symbol, size_t offset, size_t bytes, const void **pointer) {
    struct tw_variable variable;
    TRY(find_variable(symbol, &variable));
    REQUIRE(offset <= variable.bytes && bytes <= variable.bytes - offset,
            "%zu bytes at offset %zu run past the symbol's %" PRIu64, bytes, offset, variable.bytes);
    *pointer = pointer_to(variable.address + offset);
    return CUDA_OK;
}

cuda_error copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset, enum direction direction,
                          struct copy_description *copy) {
    *copy = linear_copy(NULL, from, bytes, direction);
    TRY(find_in_symbol(symbol, offset, bytes, &copy->to.memory.pointer));
    if (direction != HOST_TO_HOST && direction != DEVICE_TO_HOST) return CUDA_OK;
    return fail(CUDA_INVALID_DIRECTION, "a copy to a symbol cannot be %s", direction_names[direction]);
}

cuda_error copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset, enum direction direction,
                            struct copy_description *copy) {
    *copy = linear_copy(to, NULL, bytes, direction);
    TRY(find_in_symbol(symbol, offset, bytes, &copy->from.memory.pointer));
    if (direction != HOST_TO_HOST && direction != HOST_TO_DEVICE) return CUDA_OK;
    return fail(CUDA_INVALID_DIRECTION, "a copy from a symbol cannot be %s", direction_names[direction]);
}

// One side of a transfer, as messages speak of it.
struct role {
    const char *name;
    const char *on_device_because; // NULL if it may be host memory
};

// From the first byte to the last, or more than any allocation if that overflows.
static uint64_t span_of(struct tw_extent side, struct extent bytes) {
    unsigned __int128 span = (unsigned __int128)(bytes.height - 1) * side.row_pitch;
    span = MIN(span, UINT64_MAX) + (unsigned __int128)MIN(bytes.depth - 1, INT64_MAX) * side.slice_pitch + bytes.width;
    return MIN(span, UINT64_MAX);
}

static cuda_error check_memory(struct tw_extent side, struct extent bytes, struct role role) {
    const void *pointer = pointer_to(side.address);
    uint64_t span = span_of(side, bytes);
    REQUIRE(pointer, "%s is NULL", role.name);
    struct tw_allocation allocation;
    if (tw_find_allocation(side.address, &allocation)) {
        uint64_t offset = side.address - allocation.address;
        REQUIRE(span <= allocation.bytes - offset,
                "%s, %" PRIu64 " bytes at offset %" PRIu64 ", runs past the end of its allocation of %" PRIu64 " bytes",
                role.name, span, offset, allocation.bytes);
        return CUDA_OK;
    }
    REQUIRE(!tw_is_device_address(side.address), "%s, %p, is device memory that was freed or never allocated",
            role.name, pointer);
    REQUIRE(
        !role.on_device_because,
        "%s, %p, is a host pointer, but %s needs device memory there; pass the pointer that cudaMalloc gave (p, not "
        "&p), and check the order of the arguments",
        role.name, pointer, role.on_device_because);
    REQUIRE(is_mapped(side.address, span), "%s, %" PRIu64 " bytes at %p, is not valid host memory", role.name, span,
            pointer);
    return CUDA_OK;
}

static bool lies_within(size_t start, size_t count, size_t limit) { return start <= limit && count <= limit - start; }

static cuda_error place_in_array(const struct copy_side *side, struct extent bytes, struct role role,
                                 struct tw_extent *place) {
    const struct array *array = FIND(array, side->array);
    struct position at = side->position;
    REQUIRE(at.x <= array->shape.width && lies_within(at.x * array->texel_bytes, bytes.width, array->row_bytes) &&
                lies_within(at.y, bytes.height, array->rows) && lies_within(at.z, bytes.depth, array->slices),
            "%s runs past the edge of its array", role.name);
    uint64_t slice_bytes = array->pitch * array->rows;
    *place = (struct tw_extent){array->address + at.z * slice_bytes + at.y * array->pitch + at.x * array->texel_bytes,
                                array->pitch, slice_bytes};
    return CUDA_OK;
}

static cuda_error place_in_memory(const struct copy_side *side, struct extent bytes, struct role role,
                                  struct tw_extent *place) {
    struct position at = side->position;
    size_t pitch = side->memory.pitch, rows = side->memory.rows;
    bool has_slices = bytes.depth > 1 || at.z;
    if (!has_slices && bytes.height == 1 && !at.y)
        pitch = bytes.width;
    else if (!lies_within(at.x, bytes.width, pitch))
        return fail(CUDA_INVALID_PITCH, "the pitch of %s, %zu, is less than a row of %zu bytes", role.name, pitch,
                    at.x + bytes.width);
    if (!has_slices)
        rows = bytes.height;
    else
        REQUIRE(lies_within(at.y, bytes.height, rows), "the slices of %s have only %zu rows", role.name, rows);
    *place =
        (struct tw_extent){address_of(side->memory.pointer) + (at.z * rows + at.y) * pitch + at.x, pitch, pitch * rows};
    return check_memory(*place, bytes, role);
}

static cuda_error place_side(const struct copy_side *side, struct extent bytes, struct role role,
                             struct tw_extent *place) {
    if (!side->array) return place_in_memory(side, bytes, role, place);
    REQUIRE(!side->memory.pointer, "%s is both an array and a pointer", role.name);
    return place_in_array(side, bytes, role, place);
}

// With an array on either side, the width counts its texels.
static cuda_error extent_in_bytes(const struct copy_description *copy, struct extent *bytes) {
    uint64_t from_texel = copy->from.array ? FIND(array, copy->from.array)->texel_bytes : 0;
    uint64_t to_texel = copy->to.array ? FIND(array, copy->to.array)->texel_bytes : 0;
    REQUIRE(!from_texel || !to_texel || from_texel == to_texel, "the texels of the two arrays differ in size");
    *bytes = copy->extent;
    REQUIRE(!__builtin_mul_overflow(bytes->width, MAX(MAX(from_texel, to_texel), 1), &bytes->width),
            "the width is too large");
    return CUDA_OK;
}

static bool is_empty(struct extent extent) { return !extent.width || !extent.height || !extent.depth; }

cuda_error make_copy(const struct copy_description *copy, struct work *work) {
    enum direction direction = copy->direction;
    if (direction > ANY_DIRECTION) return fail(CUDA_INVALID_DIRECTION, "there is no cudaMemcpyKind %d", (int)direction);
    *work = (struct work){.type = NODE_COPY, .device = current_device(), .copy.description = *copy};
    if (is_empty(copy->extent)) return CUDA_OK;

    const char *kind = direction_names[direction];
    bool from_device = direction == DEVICE_TO_HOST || direction == DEVICE_TO_DEVICE;
    bool to_device = direction == HOST_TO_DEVICE || direction == DEVICE_TO_DEVICE;
    if (direction != ANY_DIRECTION && ((copy->from.array && !from_device) || (copy->to.array && !to_device)))
        return fail(CUDA_INVALID_DIRECTION, "an array is device memory, so this copy cannot be %s", kind);
    struct extent bytes;
    TRY(extent_in_bytes(copy, &bytes));
    struct tw_copy *command = &work->copy.command;
    *command = (struct tw_copy){.row_bytes = bytes.width, .rows = bytes.height, .slices = bytes.depth};
    TRY(place_side(&copy->to, bytes, (struct role){"the destination (dst)", to_device ? kind : NULL}, &command->to));
    return place_side(&copy->from, bytes, (struct role){"the source (src)", from_device ? kind : NULL}, &command->from);
}

cuda_error make_fill_3d(struct pitched_pointer memory, uint32_t value, uint32_t element_bytes, struct extent bytes,
                        struct work *work) {
    *work = (struct work){.type = NODE_FILL, .device = current_device()};
    work->fill.description = (struct fill_description){
        memory.pointer, memory.pitch, value, element_bytes, bytes.width / element_bytes, bytes.height};
    if (is_empty(bytes)) return CUDA_OK;
    struct tw_fill *command = &work->fill.command;
    *command = (struct tw_fill){
        .row_bytes = bytes.width, .rows = bytes.height, .slices = bytes.depth, .pattern_bytes = element_bytes};
    memcpy(command->pattern, &value, element_bytes);
    REQUIRE(bytes.height == 1 || memory.pitch >= bytes.width, "the pitch, %zu, is less than a row of %zu bytes",
            memory.pitch, bytes.width);
    return place_in_memory(&(struct copy_side){.memory = memory}, bytes, (struct role){"the memory (devPtr)", "a fill"},
                           &command->to);
}

cuda_error make_fill(const struct fill_description *fill, struct work *work) {
    uint32_t element_bytes = fill->element_bytes;
    REQUIRE(element_bytes == 1 || element_bytes == 2 || element_bytes == 4, "an element cannot have %u bytes",
            element_bytes);
    REQUIRE(address_of(fill->pointer) % element_bytes == 0, "%p is not aligned to the element", fill->pointer);
    struct extent bytes = {.height = fill->height, .depth = 1};
    REQUIRE(!__builtin_mul_overflow(fill->width, element_bytes, &bytes.width), "the width is too large");
    return make_fill_3d((struct pitched_pointer){.pointer = fill->pointer, .pitch = fill->pitch}, fill->value,
                        element_bytes, bytes, work);
}

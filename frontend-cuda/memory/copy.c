// The calls that copy and fill, and how long each makes the host wait.
#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/runtime/stream.h"

// What a transfer's call does about the host, which may use the memory again once that returns.
enum host_rule { GOES_ON, SNAPSHOTS_SOURCE, WAITS };

enum memory_class { PAGEABLE, PINNED, MANAGED, ON_DEVICE };

static enum memory_class class_of(struct tw_extent side) {
    struct tw_allocation allocation;
    if (tw_is_device_address(side.address)) return ON_DEVICE;
    if (!tw_find_allocation(side.address, &allocation)) return PAGEABLE;
    return allocation.kind == TW_MEMORY_MANAGED ? MANAGED : PINNED;
}

static cuda_error find_transfer_stream(cuda_handle key, struct stream **stream) {
    bool is_given = key != SYNCHRONOUS && key != BETWEEN_PEERS;
    TRY(find_stream(is_given ? key : NULL, stream));
    if (is_given || !(*stream)->capture) return CUDA_OK;
    return spoil_capture((*stream)->capture, CUDA_CAPTURE_UNSUPPORTED, "a copy or fill must be asynchronous");
}

static cuda_error submit_transfer(struct work *work, struct stream *stream, enum host_rule rule) {
    if (rule == SNAPSHOTS_SOURCE) work->copy.command.snapshot_source = !stream->capture;
    struct tw_event *event = NULL;
    TRY(submit(stream, work, rule == WAITS ? &event : NULL));
    return event ? wait_for_event(event, stream->handle.device) : CUDA_OK;
}

static bool takes_part(const struct device *device, const struct tw_copy *copy) {
    struct tw_allocation side;
    return device->gpu == current_device()->gpu ||
           (tw_find_allocation(copy->to.address, &side) && side.gpu == device->gpu) ||
           (tw_find_allocation(copy->from.address, &side) && side.gpu == device->gpu);
}

static cuda_error submit_between_peers(struct work *work, struct stream *stream, enum host_rule rule) {
    const struct tw_copy copy = work->copy.command;
    for (const struct device *device = devices; device < devices + device_count; device++) {
        struct tw_event *earlier = takes_part(device, &copy) ? tw_cuda_tail(device->gpu) : NULL;
        cuda_error error = earlier ? mark_stream(stream, earlier, NULL) : CUDA_OK;
        tw_event_release(earlier);
        TRY(error);
    }
    if (rule == WAITS) return submit_transfer(work, stream, rule);
    TRY(submit_transfer(work, stream, rule));
    array_each (context, &contexts) {
        if (!takes_part(*context, &copy)) continue;
        tw_event_release((*context)->fence);
        (*context)->fence = tw_queue_tail(stream->queue);
    }
    return CUDA_OK;
}

// As on an H100: the host waits for a synchronous copy unless it stays in device memory, and for an asynchronous one
// if it goes to pageable memory or stays on the host.
static enum host_rule rule_of_copy(const struct work *work, bool is_synchronous) {
    const struct tw_copy *command = &work->copy.command;
    if (!command->row_bytes) return GOES_ON;
    enum memory_class to = class_of(command->to), from = class_of(command->from);
    if (is_synchronous) return to == ON_DEVICE && from == ON_DEVICE ? GOES_ON : WAITS;
    enum memory_class furthest_on_host = work->copy.description.direction == HOST_TO_HOST ? MANAGED : PINNED;
    if (to == PAGEABLE || MAX(to, from) <= furthest_on_host) return WAITS;
    return from == PAGEABLE ? SNAPSHOTS_SOURCE : GOES_ON;
}

static bool is_fully_synchronous(cuda_handle key) {
    enum { SYNCHRONOUS_MEMORY_OPERATIONS = 0x80 };
    return (key == SYNCHRONOUS || key == BETWEEN_PEERS) && current_device()->flags & SYNCHRONOUS_MEMORY_OPERATIONS;
}

cuda_error submit_copy(struct copy_description description, cuda_handle key) {
    struct work work;
    struct stream *stream;
    TRY(make_copy(&description, &work) ?: find_transfer_stream(key, &stream));
    enum host_rule rule = rule_of_copy(&work, key == SYNCHRONOUS || key == BETWEEN_PEERS);
    if (is_fully_synchronous(key)) rule = WAITS;
    return key == BETWEEN_PEERS ? submit_between_peers(&work, stream, rule) : submit_transfer(&work, stream, rule);
}

// On hardware a fill is a kernel.
cuda_error submit_fill(struct pitched_pointer memory, uint32_t value, uint32_t element_bytes, struct extent bytes,
                       cuda_handle key) {
    struct work work;
    struct stream *stream;
    TRY(make_fill_3d(memory, value, element_bytes, bytes, &work) ?: find_transfer_stream(key, &stream));
    bool waits = launches_block || is_fully_synchronous(key) ||
                 (key == SYNCHRONOUS && !tw_is_device_address(address_of(memory.pointer)));
    return submit_transfer(&work, stream, waits ? WAITS : GOES_ON);
}

// Given the types of the parameters of NAMEAsync, but for its stream, this defines NAME and the twins of both.
#define SYNCHRONOUS_FORM(name, ...)                                                                                    \
    API(name, NUMBERED(TYPE_AND_NAME, __VA_ARGS__)) {                                                                  \
        ENTER();                                                                                                       \
        return api_##name##Async(NUMBERED(NAME_ALONE, __VA_ARGS__), SYNCHRONOUS);                                      \
    }                                                                                                                  \
    PER_THREAD(name, _ptds, __VA_ARGS__);                                                                              \
    PER_THREAD(name##Async, _ptsz, __VA_ARGS__, cuda_handle)

API(cudaMemcpyAsync, void *to, const void *from, size_t bytes, enum direction direction, cuda_handle stream) {
    ENTER();
    return submit_copy(linear_copy(to, from, bytes, direction), stream);
}
SYNCHRONOUS_FORM(cudaMemcpy, void *, const void *, size_t, enum direction);

API(cudaMemcpyToSymbolAsync, const void *symbol, const void *from, size_t bytes, size_t offset,
    enum direction direction, cuda_handle stream) {
    ENTER();
    struct copy_description description;
    TRY(copy_to_symbol(symbol, from, bytes, offset, direction, &description));
    return submit_copy(description, stream);
}
SYNCHRONOUS_FORM(cudaMemcpyToSymbol, const void *, const void *, size_t, size_t, enum direction);

API(cudaMemcpyFromSymbolAsync, void *to, const void *symbol, size_t bytes, size_t offset, enum direction direction,
    cuda_handle stream) {
    ENTER();
    struct copy_description description;
    TRY(copy_from_symbol(to, symbol, bytes, offset, direction, &description));
    return submit_copy(description, stream);
}
SYNCHRONOUS_FORM(cudaMemcpyFromSymbol, void *, const void *, size_t, size_t, enum direction);

API(cudaMemcpy3DAsync, const struct copy_description *description, cuda_handle stream) {
    ENTER();
    REQUIRE_POINTER(description);
    return submit_copy(*description, stream);
}
SYNCHRONOUS_FORM(cudaMemcpy3D, const struct copy_description *);

API(cudaMemcpyPeerAsync, void *to, int to_device, const void *from, int from_device, size_t bytes, cuda_handle stream) {
    ENTER();
    TRY(check_device(to_device) ?: check_device(from_device));
    return submit_copy(linear_copy(to, from, bytes, DEVICE_TO_DEVICE), stream);
}

API(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t bytes) {
    ENTER();
    return api_cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, BETWEEN_PEERS);
}

API(cudaMemcpy3DPeerAsync, const struct peer_copy_description *description, cuda_handle stream) {
    ENTER();
    REQUIRE_POINTER(description);
    TRY(check_device(description->to_device) ?: check_device(description->from_device));
    return submit_copy(
        (struct copy_description){description->from, description->to, description->extent, DEVICE_TO_DEVICE},
        stream == SYNCHRONOUS ? BETWEEN_PEERS : stream);
}
SYNCHRONOUS_FORM(cudaMemcpy3DPeer, const struct peer_copy_description *);

// Batches.

enum source_order { IN_STREAM_ORDER = 1, DURING_THE_CALL, AT_ANY_TIME };
enum { PREFER_OVERLAP = 1 };

// Managed memory never moves here, so where it would best lie cannot matter.
struct copy_attributes {
    enum source_order source_order;
    struct location source_hint, destination_hint;
    unsigned flags;
};

struct batch {
    void *const *to;
    const void *const *from;
    const size_t *bytes;
    size_t count;
    const struct copy_attributes *attributes;
    const size_t *attribute_starts;
    size_t attribute_count;
};

static cuda_error check_attributes(const struct batch *batch) {
    REQUIRE(batch->attributes && batch->attribute_starts && batch->attribute_count, "each copy needs attributes");
    for (size_t i = 0; i < batch->attribute_count; i++) {
        size_t start = batch->attribute_starts[i];
        REQUIRE(start < batch->count && (i ? start > batch->attribute_starts[i - 1] : !start),
                "the indices of the attributes must start at 0, rise, and stay below the count of copies");
        enum source_order order = batch->attributes[i].source_order;
        REQUIRE(order >= IN_STREAM_ORDER && order <= AT_ANY_TIME, "there is no cudaMemcpySrcAccessOrder %d",
                (int)order);
        REQUIRE_FLAGS(batch->attributes[i].flags, PREFER_OVERLAP);
    }
    return CUDA_OK;
}

static cuda_error make_batched_copy(const struct batch *batch, size_t index, struct work *work) {
    REQUIRE(batch->bytes[index], "copy %zu has no bytes", index);
    struct copy_description copy =
        linear_copy(batch->to[index], batch->from[index], batch->bytes[index], ANY_DIRECTION);
    return make_copy(&copy, work);
}

// As on an H100, where the host does not wait merely because the destination is its own memory.
static enum host_rule rule_in_batch(const struct tw_copy *command, enum source_order order) {
    if (class_of(command->from) != PAGEABLE) return order == DURING_THE_CALL ? WAITS : GOES_ON;
    if (order != IN_STREAM_ORDER) return SNAPSHOTS_SOURCE;
    enum memory_class to = class_of(command->to);
    return to == MANAGED || to == ON_DEVICE ? WAITS : GOES_ON;
}

// `failed` gets the index of a copy that is refused, and then none is queued.
static cuda_error copy_batch(const struct batch *batch, cuda_handle key, size_t *failed) {
    REQUIRE(batch->to && batch->from && batch->bytes && batch->count, "the list of copies is missing");
    TRY(check_attributes(batch));
    struct stream *stream;
    TRY(find_stream(key, &stream));
    REQUIRE(!stream->is_legacy, "a batch of copies cannot use the legacy default stream");
    if (stream->capture) return fail(CUDA_CAPTURE_UNSUPPORTED, "a batch of copies cannot be captured");
    struct work work;
    for (*failed = 0; *failed < batch->count; ++*failed) TRY(make_batched_copy(batch, *failed, &work));
    *failed = SIZE_MAX;
    for (size_t i = 0, group = 0; i < batch->count; i++) {
        group += group + 1 < batch->attribute_count && batch->attribute_starts[group + 1] == i;
        TRY(make_batched_copy(batch, i, &work) ?: find_stream(key, &stream));
        TRY(submit_transfer(&work, stream, rule_in_batch(&work.copy.command, batch->attributes[group].source_order)));
    }
    return CUDA_OK;
}

API_12(cudaMemcpyBatchAsync, void *const *to, const void *const *from, const size_t *bytes, size_t count,
       const void *attributes, const size_t *attribute_starts, size_t attribute_count, size_t *failed,
       cuda_handle stream) {
    ENTER();
    size_t index = SIZE_MAX;
    cuda_error error = copy_batch(
        &(struct batch){to, from, bytes, count, attributes, attribute_starts, attribute_count}, stream, &index);
    if (failed) *failed = index;
    return error;
}
PER_THREAD_12(cudaMemcpyBatchAsync, void *const *, const void *const *, const size_t *, size_t, const void *,
              const size_t *, size_t, size_t *, cuda_handle);

API_13(cudaMemcpyBatchAsync, void *const *to, const void *const *from, const size_t *bytes, size_t count,
       const void *attributes, const size_t *attribute_starts, size_t attribute_count, cuda_handle stream) {
    return v12_cudaMemcpyBatchAsync(to, from, bytes, count, attributes, attribute_starts, attribute_count, NULL,
                                    stream);
}
PER_THREAD_13(cudaMemcpyBatchAsync, void *const *, const void *const *, const size_t *, size_t, const void *,
              const size_t *, size_t, cuda_handle);

// Two dimensions. These calls count bytes even across an array.

static struct copy_side in_memory(const void *pointer, size_t pitch) {
    return (struct copy_side){.memory = {.pointer = pointer, .pitch = pitch}};
}

static struct copy_side in_array(cuda_handle array, size_t x_bytes, size_t y) {
    return (struct copy_side){.array = array, .position = {x_bytes, y, 0}};
}

cuda_error count_texels(struct copy_side *side, size_t row_bytes, size_t *width) {
    if (!side->array) {
        if (side->memory.pitch >= row_bytes) return CUDA_OK;
        return fail(CUDA_INVALID_PITCH, "a pitch of %zu is less than a row of %zu bytes", side->memory.pitch,
                    row_bytes);
    }
    uint64_t texel_bytes = FIND(array, side->array)->texel_bytes;
    REQUIRE(side->position.x % texel_bytes == 0 && row_bytes % texel_bytes == 0,
            "the offset and the width count bytes, and must be whole texels of %" PRIu64, texel_bytes);
    side->position.x /= texel_bytes;
    *width = row_bytes / texel_bytes;
    return CUDA_OK;
}

static cuda_error copy_2d(struct copy_side to, struct copy_side from, size_t row_bytes, size_t rows,
                          enum direction direction, cuda_handle stream) {
    size_t width = row_bytes;
    TRY(count_texels(&to, row_bytes, &width) ?: count_texels(&from, row_bytes, &width));
    return submit_copy((struct copy_description){from, to, {width, rows, 1}, direction}, stream);
}

API(cudaMemcpy2DAsync, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
    enum direction direction, cuda_handle stream) {
    ENTER();
    return copy_2d(in_memory(to, to_pitch), in_memory(from, from_pitch), row_bytes, rows, direction, stream);
}
SYNCHRONOUS_FORM(cudaMemcpy2D, void *, size_t, const void *, size_t, size_t, size_t, enum direction);

API(cudaMemcpy2DToArrayAsync, cuda_handle array, size_t x, size_t y, const void *from, size_t pitch, size_t row_bytes,
    size_t rows, enum direction direction, cuda_handle stream) {
    ENTER();
    return copy_2d(in_array(FIND(array, array), x, y), in_memory(from, pitch), row_bytes, rows, direction, stream);
}
SYNCHRONOUS_FORM(cudaMemcpy2DToArray, cuda_handle, size_t, size_t, const void *, size_t, size_t, size_t,
                 enum direction);

API(cudaMemcpy2DFromArrayAsync, void *to, size_t pitch, cuda_handle array, size_t x, size_t y, size_t row_bytes,
    size_t rows, enum direction direction, cuda_handle stream) {
    ENTER();
    return copy_2d(in_memory(to, pitch), in_array(FIND(array, array), x, y), row_bytes, rows, direction, stream);
}
SYNCHRONOUS_FORM(cudaMemcpy2DFromArray, void *, size_t, cuda_handle, size_t, size_t, size_t, size_t, enum direction);

API(cudaMemcpy2DArrayToArray, cuda_handle to, size_t to_x, size_t to_y, cuda_handle from, size_t from_x, size_t from_y,
    size_t row_bytes, size_t rows, enum direction direction) {
    ENTER();
    return copy_2d(in_array(FIND(array, to), to_x, to_y), in_array(FIND(array, from), from_x, from_y), row_bytes, rows,
                   direction, SYNCHRONOUS);
}
PER_THREAD(cudaMemcpy2DArrayToArray, _ptds, cuda_handle, size_t, size_t, cuda_handle, size_t, size_t, size_t, size_t,
           enum direction);

// The oldest calls treat an array as one run of bytes.

struct byte_run {
    uint64_t address;
    uint64_t left_in_row, row_bytes, padding;
};

static struct byte_run run_at(const void *pointer) {
    return (struct byte_run){(uintptr_t)pointer, .left_in_row = UINT64_MAX};
}

static cuda_error run_in_array(cuda_handle key, size_t x_bytes, size_t y, size_t bytes, struct byte_run *run) {
    const struct array *array = FIND(array, key);
    REQUIRE(x_bytes < array->row_bytes && y < array->rows, "the offset lies outside the array");
    REQUIRE(bytes <= (array->rows * array->slices - y) * array->row_bytes - x_bytes,
            "the copy runs past the array's end");
    uint64_t padding = array->pitch - array->row_bytes;
    *run = (struct byte_run){array->address + y * array->pitch + x_bytes,
                             padding ? array->row_bytes - x_bytes : UINT64_MAX, array->row_bytes, padding};
    return CUDA_OK;
}

static void advance(struct byte_run *run, size_t bytes) {
    run->left_in_row -= bytes;
    run->address += bytes + (run->left_in_row ? 0 : run->padding);
    if (!run->left_in_row) run->left_in_row = run->row_bytes;
}

static cuda_error copy_runs(struct byte_run to, struct byte_run from, size_t bytes, enum direction direction,
                            cuda_handle stream) {
    do {
        size_t piece = MIN(bytes, MIN(to.left_in_row, from.left_in_row));
        TRY(submit_copy(linear_copy(pointer_to(to.address), pointer_to(from.address), piece, direction), stream));
        advance(&to, piece);
        advance(&from, piece);
        bytes -= piece;
    } while (bytes);
    return CUDA_OK;
}

API(cudaMemcpyToArrayAsync, cuda_handle array, size_t x, size_t y, const void *from, size_t bytes,
    enum direction direction, cuda_handle stream) {
    ENTER();
    struct byte_run to;
    TRY(run_in_array(array, x, y, bytes, &to));
    return copy_runs(to, run_at(from), bytes, direction, stream);
}
SYNCHRONOUS_FORM(cudaMemcpyToArray, cuda_handle, size_t, size_t, const void *, size_t, enum direction);

API(cudaMemcpyFromArrayAsync, void *to, cuda_handle array, size_t x, size_t y, size_t bytes, enum direction direction,
    cuda_handle stream) {
    ENTER();
    struct byte_run from;
    TRY(run_in_array(array, x, y, bytes, &from));
    return copy_runs(run_at(to), from, bytes, direction, stream);
}
SYNCHRONOUS_FORM(cudaMemcpyFromArray, void *, cuda_handle, size_t, size_t, size_t, enum direction);

API(cudaMemcpyArrayToArray, cuda_handle to_array, size_t to_x, size_t to_y, cuda_handle from_array, size_t from_x,
    size_t from_y, size_t bytes, enum direction direction) {
    ENTER();
    struct byte_run to, from;
    TRY(run_in_array(to_array, to_x, to_y, bytes, &to));
    TRY(run_in_array(from_array, from_x, from_y, bytes, &from));
    return copy_runs(to, from, bytes, direction, SYNCHRONOUS);
}
PER_THREAD(cudaMemcpyArrayToArray, _ptds, cuda_handle, size_t, size_t, cuda_handle, size_t, size_t, size_t,
           enum direction);

// Fills.

API(cudaMemsetAsync, void *pointer, int value, size_t bytes, cuda_handle stream) {
    ENTER();
    return submit_fill((struct pitched_pointer){.pointer = pointer}, (uint8_t)value, 1, (struct extent){bytes, 1, 1},
                       stream);
}
SYNCHRONOUS_FORM(cudaMemset, void *, int, size_t);

API(cudaMemset2DAsync, void *pointer, size_t pitch, int value, size_t row_bytes, size_t rows, cuda_handle stream) {
    ENTER();
    return submit_fill((struct pitched_pointer){pointer, pitch, row_bytes, rows}, (uint8_t)value, 1,
                       (struct extent){row_bytes, rows, 1}, stream);
}
SYNCHRONOUS_FORM(cudaMemset2D, void *, size_t, int, size_t, size_t);

API(cudaMemset3DAsync, struct pitched_pointer memory, int value, struct extent bytes, cuda_handle stream) {
    ENTER();
    return submit_fill(memory, (uint8_t)value, 1, bytes, stream);
}
SYNCHRONOUS_FORM(cudaMemset3D, struct pitched_pointer, int, struct extent);

// Copies and fills that a kernel queues.
#include "frontend-cuda/from_kernels/runtime.h"

static struct tw_extent extent_of(struct pitched_pointer memory, struct position at) {
    uint64_t slice_pitch = memory.pitch * memory.rows;
    return (struct tw_extent){address_of(memory.pointer) + at.x + at.y * memory.pitch + at.z * slice_pitch,
                              memory.pitch, slice_pitch};
}

static struct pitched_pointer rows_at(uint64_t address, uint64_t pitch) {
    return (struct pitched_pointer){.pointer = pointer_to(address), .pitch = pitch};
}

static cuda_error queue(struct tw_caller *caller, const struct tw_call *call, struct extent size, uint64_t stream,
                        const struct tw_command *command) {
    if (!size.width || !size.height || !size.depth) return CUDA_OK;
    return check_room(caller, call) ?: queue_child(caller, call, stream, command);
}

static cuda_error copy(struct tw_caller *caller, const struct tw_call *call, struct copy_description copy,
                       uint64_t stream) {
    struct extent size = copy.extent;
    if (copy.direction != DEVICE_TO_DEVICE && copy.direction != ANY_DIRECTION)
        return fail_in_kernel(CUDA_INVALID_DIRECTION, "it can only copy from the device to the device");
    if (copy.to.array || copy.from.array) return fail_in_kernel(CUDA_INVALID_VALUE, "it cannot copy an array");
    if (size.width > MIN(copy.to.memory.pitch, copy.from.memory.pitch))
        return fail_in_kernel(CUDA_INVALID_PITCH, "a row of %zu bytes is longer than its pitch", size.width);
    struct tw_copy command = {.to = extent_of(copy.to.memory, copy.to.position),
                              .from = extent_of(copy.from.memory, copy.from.position),
                              .row_bytes = size.width,
                              .rows = size.height,
                              .slices = size.depth};
    return queue(caller, call, size, stream, &(struct tw_command){TW_COPY, .copy = command});
}

static cuda_error copy_rows(struct tw_caller *caller, const struct tw_call *call, const uint64_t *argument) {
    struct copy_description description = {.to.memory = rows_at(argument[0], argument[1]),
                                           .from.memory = rows_at(argument[2], argument[3]),
                                           .extent = {argument[4], argument[5], 1},
                                           .direction = argument[6]};
    return copy(caller, call, description, argument[7]);
}

static cuda_error fill(struct tw_caller *caller, const struct tw_call *call, struct pitched_pointer memory,
                       uint8_t value, struct extent size, uint64_t stream) {
    if (size.width > memory.pitch)
        return fail_in_kernel(CUDA_INVALID_VALUE, "a row of %zu bytes is longer than its pitch", size.width);
    struct tw_fill command = {extent_of(memory, (struct position){0}), size.width, size.height, size.depth, {value}, 1};
    return queue(caller, call, size, stream, &(struct tw_command){TW_FILL, .fill = command});
}

cuda_error serve_transfer(struct tw_caller *caller, const struct tw_call *call) {
    const uint64_t *a = call->arguments;
    struct copy_description description;
    switch (call->function) {
    case IR_CALL_COPY: return copy_rows(caller, call, (uint64_t[]){a[0], a[2], a[1], a[2], a[2], 1, a[3], a[4]});
    case IR_CALL_COPY_2D: return copy_rows(caller, call, a);
    case IR_CALL_COPY_3D:
        return tw_caller_read(caller, a[0], &description, sizeof description) ? copy(caller, call, description, a[1])
                                                                              : CUDA_INVALID_VALUE;
    case IR_CALL_FILL: return fill(caller, call, rows_at(a[0], a[2]), a[1], (struct extent){a[2], 1, 1}, a[3]);
    case IR_CALL_FILL_2D: return fill(caller, call, rows_at(a[0], a[1]), a[2], (struct extent){a[3], a[4], 1}, a[5]);
    default:
        return fill(caller, call, (struct pitched_pointer){pointer_to(a[0]), a[1], a[2], a[3]}, a[4],
                    (struct extent){a[5], a[6], a[7]}, a[8]);
    }
}

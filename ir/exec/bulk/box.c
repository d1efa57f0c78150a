// Lists the rows of a tensor's box, in the order in which they lie in shared memory.
#include "ir/exec/bulk/runs.h"

// A box as a sequence of rows along axis 0. The walk steps along the other axes, like the digits of a counter.
struct walk {
    const struct ir_tensor *tensor;
    uint64_t rows;
    uint32_t row_bytes, pitch; // in shared memory
    unsigned unit_bytes;       // of one step of coordinate 0
    // By axis:
    int64_t at[IR_MAX_RANK];
    int64_t first[IR_MAX_RANK], end[IR_MAX_RANK]; // between which it wraps; equal if it does not move
};

static const char *plan_tile(struct walk *walk) {
    const struct ir_tensor *tensor = walk->tensor;
    walk->rows = 1;
    for (unsigned axis = 0; axis < tensor->rank; axis++) {
        if (axis == ir_channel_axis(tensor)) continue;
        walk->first[axis] = walk->at[axis];
        walk->end[axis] = walk->at[axis] + tensor->box[axis];
        walk->rows *= divide_up(tensor->box[axis], tensor->steps[axis]);
    }
    return NULL;
}

static const char *plan_column(struct walk *walk, const uint16_t *offsets, bool stores) {
    const struct ir_tensor *tensor = walk->tensor;
    walk->rows = tensor->pixels;
    walk->end[tensor->rank - 1] = INT64_MAX;
    for (unsigned i = 0, axis = ir_first_spatial_axis(tensor); i < tensor->rank - 2; i++, axis++) {
        int64_t end = (int64_t)tensor->sizes[axis] + tensor->upper[i],
                offset = offsets[i] & low_bits(ir_corner_bits(tensor));
        if (walk->at[axis] < tensor->lower[i] || walk->at[axis] >= end)
            return "an im2col copy must start between its map's corners";
        if (stores && (tensor->lower[i] < 0 || tensor->upper[i] > 0))
            return "the corners of an im2col store must not lie outside the tensor";
        walk->at[axis] += offset;
        walk->first[axis] = tensor->lower[i] + offset;
        walk->end[axis] = end + offset;
    }
    return NULL;
}

// Returns what hardware refuses about the box, or NULL.
static const char *plan(struct walk *walk, const int32_t *start, const uint16_t *offsets, bool stores) {
    const struct ir_tensor *tensor = walk->tensor;
    for (unsigned axis = 0; axis < tensor->rank; axis++) {
        if (stores && start[axis] < 0) return "a tensor store's coordinates must not be negative";
        walk->at[axis] = start[axis];
    }
    walk->unit_bytes = tensor->interleave ? ir_group_bytes(tensor) : ir_element_bytes(tensor);
    walk->row_bytes = walk->unit_bytes * (tensor->interleave ? 1 : tensor->box[0]);
    walk->pitch = tensor->swizzle && !tensor->interleave ? ir_swizzle_bytes(tensor) : walk->row_bytes;
    if (walk->at[0] * walk->unit_bytes % IR_CHUNK_BYTES)
        return "the box must start at a multiple of 16 bytes along the tensor's innermost axis";
    return tensor->pixels ? plan_column(walk, offsets, stores) : plan_tile(walk);
}

ALWAYS_INLINE void advance(struct walk *walk) {
    for (unsigned axis = 0; axis < walk->tensor->rank; axis++) {
        if (walk->first[axis] == walk->end[axis]) continue;
        if ((walk->at[axis] += walk->tensor->steps[axis]) < walk->end[axis]) return;
        walk->at[axis] = walk->first[axis];
    }
}

static void list_outside(const struct listing *listing, uint32_t shared, uint32_t bytes) {
    if (bytes) list_run(listing, (struct bulk_run){.shared = shared, .bytes = bytes});
}

// `width` is the bytes that the tensor has along axis 0.
ALWAYS_INLINE bool list_row(struct listing *listing, const struct walk *walk, int64_t width, uint32_t shared) {
    const struct ir_tensor *tensor = walk->tensor;
    uint64_t address = tensor->address;
    int64_t left = walk->at[0] * walk->unit_bytes, right = left + walk->row_bytes;
    int64_t from = MAX(left, 0), to = MIN(right, width);
    for (unsigned axis = 1; axis < tensor->rank; axis++) {
        if ((uint64_t)walk->at[axis] >= tensor->sizes[axis]) to = from;
        address += walk->at[axis] * tensor->strides[axis];
    }
    if (from >= to) from = to = right;
    list_outside(listing, shared, from - left);
    if (!list_global(listing, address + from, shared + (from - left), to - from)) return false;
    list_outside(listing, shared + (to - left), right - to);
    return true;
}

bool list_box(struct listing *listing, const struct ir_tensor *tensor, const int32_t *start, const uint16_t *offsets,
              uint32_t shared) {
    enum { BOX_ALIGNMENT = 128, MOST_PREFETCHED_ROWS = 1 << 16 };
    struct bulk_copy *copy = listing->copy;
    struct walk walk = {.tensor = tensor};
    bool stores = copy->direction == BULK_TO_GLOBAL;
    const char *problem = plan(&walk, start, offsets, stores);
    if (problem) return refuse_copy(listing, problem);
    if (copy->direction == BULK_TO_L2)
        walk.rows = MIN(walk.rows, MOST_PREFETCHED_ROWS);
    else if (!check_shared(listing, shared, walk.rows * walk.pitch, BOX_ALIGNMENT))
        return false;
    if (!check_global_alignment(listing, tensor->address)) return false;
    copy->bytes = walk.rows * walk.row_bytes;
    // Hardware writes the last chunk of a row whole, even where the tensor ends within it.
    int64_t width = (int64_t)round_up(tensor->sizes[0] * walk.unit_bytes, stores ? IR_CHUNK_BYTES : 1);
    for (uint64_t row = 0; row < walk.rows; row++, advance(&walk))
        if (!list_row(listing, &walk, width, shared + row * walk.pitch)) return false;
    return true;
}

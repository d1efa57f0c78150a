#include "libraries/fft/transform.h"

#include "base/util.h"

#include <string.h>

// The longest sequences that VkFFT is sure to do in one pass, in either precision.
enum { LONGEST_ROW = 2048, LONGEST_COLUMN = 1024 };
enum { LARGEST_RADIX = 13, MOST_PADDING = 4, AREA_ALIGNMENT = 256 };

struct fft_side basic_side(struct fft_shape shape, enum fft_form form, enum fft_precision precision, bool is_in_place) {
    long row = form == REAL && is_in_place ? 2 * row_length(shape, HALF_SPECTRUM) : row_length(shape, form);
    return (struct fft_side){form, precision, {shape.sizes[1] * row, row, 1}, shape.sizes[0] * shape.sizes[1] * row};
}

size_t element_bytes(struct fft_side side) {
    static const size_t bytes[] = {[HALF] = 2, [BFLOAT16] = 2, [SINGLE] = 4, [DOUBLE] = 8};
    return bytes[side.precision] * (side.form == REAL ? 1 : 2);
}

size_t extent_of_side(struct fft_shape shape, struct fft_side side) {
    shape.sizes[ROW] = row_length(shape, side.form);
    size_t extent = 1 + (shape.batches - 1) * side.distance;
    for (unsigned axis = 0; axis < AXES; axis++) extent += (shape.sizes[axis] - 1) * side.steps[axis];
    return extent;
}

bool has_large_prime(long length) {
    for (long radix = 2; radix <= LARGEST_RADIX; radix++)
        while (length % radix == 0) length /= radix;
    return length > 1;
}

static bool is_long(struct fft_shape shape, unsigned axis) {
    long length = shape.sizes[axis];
    return length * (has_large_prime(length) ? MOST_PADDING : 1) > (axis == ROW ? LONGEST_ROW : LONGEST_COLUMN);
}

static struct fft_side complex_side(const struct transform *transform) {
    return transform->to.form == REAL ? transform->from : transform->to;
}

static size_t complex_bytes(const struct transform *transform) {
    struct fft_side side = complex_side(transform);
    return element_count(transform->shape, side.form) * element_bytes(side);
}

static size_t scratch_bytes(const struct transform *core) {
    size_t copies = 0;
    for (unsigned axis = 0; axis < AXES; axis++)
        if (is_long(core->shape, axis))
            copies = MAX(copies, has_large_prime(core->shape.sizes[axis]) ? (size_t)MOST_PADDING : 1);
    return copies * complex_bytes(core);
}

// VkFFT takes a long real row as half as many complex numbers.
static bool suits_real_kernels(struct fft_shape shape) {
    return shape.sizes[ROW] > 1 && !(shape.sizes[ROW] % 2 && is_long(shape, ROW));
}

// Leaves out axes of length 1, but for a real row, and clears the steps that are never taken.
static struct transform simplified(struct transform old) {
    struct transform new = {{{1, 1, 1}, old.shape.batches}, old.from, old.to, old.direction};
    unsigned kept = AXES;
    for (unsigned axis = AXES; axis--;) {
        if (old.shape.sizes[axis] == 1 && (axis != ROW || old.from.form == COMPLEX)) continue;
        new.shape.sizes[--kept] = old.shape.sizes[axis];
        new.from.steps[kept] = old.from.steps[axis];
        new.to.steps[kept] = old.to.steps[axis];
    }
    while (kept--) new.from.steps[kept] = new.to.steps[kept] = 0;
    if (new.shape.batches == 1) new.from.distance = new.to.distance = 0;
    return new;
}

static bool rows_start_together(struct fft_side a, struct fft_side b) {
    size_t a_bytes = element_bytes(a), b_bytes = element_bytes(b);
    return a.steps[0] * a_bytes == b.steps[0] * b_bytes && a.steps[1] * a_bytes == b.steps[1] * b_bytes &&
           a.distance * a_bytes == b.distance * b_bytes;
}

static bool suits_vkfft(const struct transform *transform, bool is_in_place) {
    struct fft_shape shape = transform->shape;
    struct fft_side from = transform->from, to = transform->to, complex = complex_side(transform);
    if (from.precision != SINGLE && from.precision != DOUBLE) return false;
    if (from.steps[ROW] != 1 || to.steps[ROW] != 1 || (is_in_place && !rows_start_together(from, to))) return false;
    for (unsigned axis = 0; axis < ROW; axis++)
        if (shape.sizes[axis] > 1 && !(from.steps[axis] && to.steps[axis])) return false; // 0 means its default
    // It lays out its scratch memory like the complex side.
    if (scratch_bytes(transform) && extent_of_side(shape, complex) > (size_t)element_count(shape, complex.form))
        return false;
    if (from.form == COMPLEX) return true;
    struct fft_side real = from.form == REAL ? from : to;
    return suits_real_kernels(shape) && !(is_long(shape, ROW) && (real.steps[0] | real.steps[1] | real.distance) % 2);
}

static struct route direct_route(struct transform core) {
    struct route route = {
        .core = core, .rounds = 1, .reads_pairs = core.from.form != COMPLEX && is_long(core.shape, ROW)};
    // In such a convolution VkFFT would let the batches overlap in its scratch memory.
    if (is_long(core.shape, 0) && has_large_prime(core.shape.sizes[0])) {
        route.rounds = core.shape.batches;
        route.input_bytes = core.from.distance * element_bytes(core.from);
        route.output_bytes = core.to.distance * element_bytes(core.to);
        route.core.shape.batches = 1;
    }
    route.scratch_bytes = scratch_bytes(&route.core);
    return route;
}

struct route route_of(struct transform transform, bool is_in_place) {
    struct transform direct = simplified(transform);
    if (suits_vkfft(&direct, is_in_place)) return direct_route(direct);
    struct fft_shape shape = transform.shape;
    enum fft_precision precision = transform.from.precision == DOUBLE ? DOUBLE : SINGLE;
    bool keeps_forms = suits_real_kernels(shape);
    transform.from = basic_side(shape, keeps_forms ? transform.from.form : COMPLEX, precision, true);
    transform.to = basic_side(shape, keeps_forms ? transform.to.form : COMPLEX, precision, true);
    struct route route = direct_route(simplified(transform));
    route.staged = transform;
    route.staging_bytes = round_up(complex_bytes(&transform), AREA_ALIGNMENT);
    return route;
}

bool same_transform(const struct transform *a, const struct transform *b) {
    return !memcmp(&a->shape, &b->shape, sizeof a->shape) && !memcmp(&a->from, &b->from, sizeof a->from) &&
           !memcmp(&a->to, &b->to, sizeof a->to) && a->direction == b->direction;
}

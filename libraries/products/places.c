// From indices to addresses.
#include "libraries/products/writer.h"

reg argument_at(struct writer *w, enum register_class class, size_t offset) {
    return compute(w, class, "ld.param.b%u $, [arguments+%zu]", class == B64 ? 64 : 32, offset);
}

reg take_digit(struct writer *w, reg *index, size_t divisor) {
    reg multiplier = argument_at(w, B32, divisor + offsetof(struct divisor, multiplier));
    reg shift = argument_at(w, B32, divisor + offsetof(struct divisor, shift));
    reg scaled =
        compute(w, B64, "shr.u64 $, %s, %s", compute(w, B64, "mul.wide.u32 $, %s, %s", *index, multiplier), shift);
    reg whole = *index;
    *index = compute(w, B32, "cvt.u32.u64 $, %s", scaled);
    reg taken = compute(w, B32, "mul.lo.s32 $, %s, %s", *index, argument_at(w, B32, divisor));
    return compute(w, B32, "sub.s32 $, %s, %s", whole, taken);
}

struct index_digits position_of(struct writer *w, enum axis axis, reg index) {
    struct index_digits position = {.axis = axis};
    unsigned last = w->variant->digits[axis] - 1;
    for (unsigned i = 0; i < last; i++) position.digits[i] = take_digit(w, &index, AT(digits[axis][i]));
    position.digits[last] = index;
    return position;
}

static reg add_multiple(struct writer *w, reg address, reg count, reg stride) {
    return compute(w, B64, "mad.lo.s64 $, %s, %s, %s", compute(w, B64, "cvt.u64.u32 $, %s", count), stride, address);
}

reg batch_address(struct writer *w, size_t tensor, bool is_listed) {
    reg start = argument_at(w, B64, tensor + offsetof(struct tensor, address));
    if (is_listed) return compute(w, B64, "ld.global.b64 $, [%s]", add_multiple(w, start, w->batch, "8"));
    return add_multiple(w, start, w->batch, argument_at(w, B64, tensor + offsetof(struct tensor, batch_stride)));
}

reg first_stride(struct writer *w, size_t tensor, enum axis axis) {
    return argument_at(w, B64, tensor + offsetof(struct tensor, strides[axis]));
}

reg advance_address(struct writer *w, reg address, size_t tensor, const struct index_digits *position) {
    for (unsigned i = 0; i < w->variant->digits[position->axis]; i++) {
        reg stride = argument_at(w, B64, tensor + offsetof(struct tensor, strides[position->axis][i]));
        address = add_multiple(w, address, position->digits[i], stride);
    }
    return address;
}

reg advance_coordinate(struct writer *w, reg coordinate, size_t window, const struct index_digits *position) {
    for (unsigned i = 0; i < w->variant->digits[position->axis]; i++) {
        reg step = argument_at(w, B32, window + offsetof(struct window, steps[position->axis][i]));
        coordinate = compute(w, B32, "mad.lo.s32 $, %s, %s, %s", position->digits[i], step, coordinate);
    }
    return coordinate;
}

reg swizzled(struct writer *w, reg line, reg chunk) {
    reg moved =
        compute(w, B32, "xor.b32 $, %s, %s", chunk, compute(w, B32, "and.b32 $, %s, %d", line, LINE_CHUNKS - 1));
    return compute(w, B32, "mul.lo.s32 $, %s, %d",
                   compute(w, B32, "mad.lo.s32 $, %s, %d, %s", line, LINE_CHUNKS, moved), CHUNK_BYTES);
}

// Copies numbers from one layout, form and precision to another.

static real load(global const void *numbers, enum fft_precision precision, long at) {
    if (precision == HALF) return vload_half(at, (global const half *)numbers);
    if (precision == BFLOAT16) return from_bfloat16(((global const ushort *)numbers)[at]);
    return ((global const real *)numbers)[at];
}

static void store(global void *numbers, enum fft_precision precision, long at, real value) {
    if (precision == HALF)
        vstore_half((float)value, at, (global half *)numbers);
    else if (precision == BFLOAT16)
        ((global ushort *)numbers)[at] = to_bfloat16(value);
    else
        ((global real *)numbers)[at] = value;
}

// In reals.
static long place(struct fft_side side, long batch, long plane, long row, long column) {
    long element = batch * side.distance + plane * side.steps[0] + row * side.steps[1] + column * side.steps[ROW];
    return side.form == REAL ? element : 2 * element;
}

static long opposite(long index, long size) { return index ? size - index : 0; }

// A work-item writes one element.
kernel void rearrange(struct fft_shape shape, global const void *input, struct fft_side from, global void *output,
                      struct fft_side to) {
    ulong planes = shape.sizes[0], rows = shape.sizes[1], columns = row_length(shape, to.form), i = get_global_id(0);
    long column = i % columns, row = i / columns % rows, plane = i / columns / rows % planes;
    long batch = i / columns / rows / planes;
    if (batch >= shape.batches) return;
    bool is_mirrored = column >= row_length(shape, from.form);
    long source = is_mirrored
                      ? place(from, batch, opposite(plane, planes), opposite(row, rows), shape.sizes[ROW] - column)
                      : place(from, batch, plane, row, column);
    long target = place(to, batch, plane, row, column);
    real x = load(input, from.precision, source);
    real y = from.form == REAL || to.form == REAL ? 0 : load(input, from.precision, source + 1);
    store(output, to.precision, target, x);
    if (to.form != REAL) store(output, to.precision, target + 1, is_mirrored ? -y : y);
}

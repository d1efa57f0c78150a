// Changes of layout.

enum { LINES_AT_ONCE = GROUP_ITEMS / TRANSPOSED_SIDE };

// A square passes through local memory, so that both its loads and its stores coalesce.
kernel void transpose(struct transposition shape, global const number *from, global number *to) {
    local real square[TRANSPOSED_SIDE][TRANSPOSED_SIDE + 1];
    uint across = (shape.columns - 1) / TRANSPOSED_SIDE + 1, down = (shape.rows - 1) / TRANSPOSED_SIDE + 1;
    uint group = get_group_id(0), left = group % across * TRANSPOSED_SIDE,
         top = group / across % down * TRANSPOSED_SIDE;
    uint start = group / across / down * shape.rows * shape.columns;
    uint along = get_local_id(0) % TRANSPOSED_SIDE, first = get_local_id(0) / TRANSPOSED_SIDE;
#pragma unroll
    for (uint i = 0; i < TRANSPOSED_SIDE; i += LINES_AT_ONCE) {
        uint row = min(top + first + i, shape.rows - 1), column = min(left + along, shape.columns - 1);
        square[first + i][along] = load(from + start + row * shape.columns + column);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < TRANSPOSED_SIDE; i += LINES_AT_ONCE) {
        uint row = top + along, column = left + first + i;
        if (row < shape.rows && column < shape.columns)
            store(to + start + column * shape.rows + row, square[along][first + i]);
    }
}

// Adds channels of zeros, or drops the last ones. The forms are the offsets in `to` and `from`, and the channel.
kernel void pad_channels(struct walk walk, long channels, global const number *from, global number *to) {
    OWN_ELEMENT(walk);
    store(to + at.of[0], at.of[2] < channels ? load(from + at.of[1]) : 0);
}

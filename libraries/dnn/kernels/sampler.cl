// Spatial transformers. A grid holds a pair (x, y) for each output pixel, and -1 and 1 are the centres of the image's
// outermost pixels.

static real spread(int index, int extent) { return extent > 1 ? (real)(2 * index) / (extent - 1) - 1 : 0; }

// What a row of the map is multiplied by.
static real4 source_of(int column, int width, int row, int height) {
    return (real4)(spread(column, width), spread(row, height), 1, 0);
}

// The forms of both: the offset in the grid, that of the map's row, the grid's column and its row.
kernel void affine_grid(struct walk walk, int width, int height, global const number *theta, global number *grid) {
    OWN_ELEMENT(walk);
    real4 source = source_of(at.of[2], width, at.of[3], height);
    theta += at.of[1];
    store(grid + at.of[0], load(theta) * source.x + load(theta + 1) * source.y + load(theta + 2));
}

kernel void affine_grid_gradient(struct shares shares, int width, int height, global const number *dgrid,
                                 global number *dtheta) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    real4 sums = 0;
    EACH_ITEM (item, shares, member) {
        struct forms at = walk_on(&shares.summed, item, member.at);
        sums += load(dgrid + at.of[0]) * source_of(at.of[2], width, at.of[3], height);
    }
    sums = team_fold(&member, TOTAL, sums, room);
    for (int i = 0; i < THETA_COLUMNS && member.leads; i++) store(dtheta + member.at.of[1] + i, sums[i]);
}

// One of the four pixels around a point.
struct corner {
    bool is_inside;
    int column, row;
    real column_weight, row_weight;
};

INLINE struct corner corner_of(const struct sampled_images *images, global const number *point, int right, int down) {
    real x = (load(point) + 1) / 2 * (images->width - 1), y = (load(point + 1) + 1) / 2 * (images->height - 1);
    real column = floor(x) + right, row = floor(y) + down;
    bool is_inside = column >= 0 && column < images->width && row >= 0 && row < images->height;
    return (struct corner){is_inside, is_inside ? column : 0, is_inside ? row : 0, 1 - fabs(x - column),
                           1 - fabs(y - row)};
}

INLINE real pixel(const struct sampled_images *images, global const number *plane, struct corner corner) {
    return load(plane + corner.row * images->row_stride + corner.column * images->column_stride);
}

// The forms: the offsets in y and in the grid, and the start of the plane in x.
kernel void sample(struct walk walk, struct sampled_images images, struct blend blend, global const number *x,
                   global const number *grid, global number *y) {
    OWN_ELEMENT(walk);
    real sum = 0;
    for (int i = 0; i < 4; i++) {
        struct corner corner = corner_of(&images, grid + at.of[1], i % 2, i / 2);
        if (corner.is_inside) sum += corner.column_weight * corner.row_weight * pixel(&images, x + at.of[2], corner);
    }
    BLEND(blend, y + at.of[0], sum);
}

OVERLOAD void add_atomically(global float *to, float value) {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(to), "f"(value));
}
OVERLOAD void add_atomically(global double *to, double value) {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(to), "d"(value));
}

kernel void clear_sample_sums(long count, global real *sums) {
    if (get_global_id(0) < count) sums[get_global_id(0)] = 0;
}

// A work-item takes a point through all channels. The forms are as above, and then the image's number.
kernel void sample_gradient(struct walk walk, struct sampled_images images, int dy_channel_stride,
                            struct blend grid_blend, global const number *x, global const number *grid,
                            global const number *dy, global real *sums, global number *dgrid) {
    OWN_ELEMENT(walk);
    real along_rows = 0, along_columns = 0;
    for (int i = 0; i < 4; i++) {
        struct corner corner = corner_of(&images, grid + at.of[1], i % 2, i / 2);
        for (int channel = 0; channel < images.channels && corner.is_inside; channel++) {
            real gradient = load(dy + at.of[0] + channel * dy_channel_stride);
            int plane = at.of[3] * images.channels + channel;
            add_atomically(sums + (plane * images.height + corner.row) * images.width + corner.column,
                           gradient * corner.column_weight * corner.row_weight);
            gradient *= pixel(&images, x + at.of[2] + channel * images.channel_stride, corner);
            along_rows += (i % 2 ? gradient : -gradient) * corner.row_weight;
            along_columns += (i / 2 ? gradient : -gradient) * corner.column_weight;
        }
    }
    BLEND(grid_blend, dgrid + at.of[1], along_rows * (images.width - 1) / 2);
    BLEND(grid_blend, dgrid + at.of[1] + 1, along_columns * (images.height - 1) / 2);
}

kernel void write_sample_sums(struct walk walk, struct blend blend, global const real *sums, global number *dx) {
    OWN_ELEMENT(walk);
    BLEND(blend, dx + at.of[0], sums[at.of[1]]);
}

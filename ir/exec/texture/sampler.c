#include "ir/exec/texture/sampler.h"

#include "ir/formats/numbers.h"

#include <math.h>

enum { OUTSIDE = -1 };

static int64_t apply_address_mode(enum ir_address_mode mode, int64_t index, int64_t size) {
    if (index >= 0 && index < size) return index;
    if (mode == IR_ADDRESS_BORDER) return OUTSIDE;
    if (mode == IR_ADDRESS_CLAMP || mode == IR_ADDRESS_SEAMLESS) return index < 0 ? 0 : size - 1;
    int64_t period = mode == IR_ADDRESS_WRAP ? size : 2 * size, within = (index % period + period) % period;
    return within < size ? within : period - 1 - within;
}

// In 256ths of a texel. A filter's position is that of its first tap, half a texel back.
static int64_t position_of(float coordinate, uint32_t size, bool is_normalized, enum sample_mode mode) {
    const double furthest = is_normalized ? 0x1p24 : 0x1p40;
    const double steps = size <= 1 << 13 ? 0x1p21 : size <= 1 << 16 ? 0x1p22 : 0x1p23; // of a normalized coordinate
    double at = isnan(coordinate) ? 0 : MAX(-furthest, MIN(bits_float(flush_f32(float_bits(coordinate))), furthest));
    if (is_normalized) at = floor(at * steps) / steps * size;
    return (int64_t)floor(at * FULL_WEIGHT + (mode == SAMPLE_LINEAR ? 0.5 - FULL_WEIGHT / 2.0 : 0));
}

// How a face's x and y lie in space. The face itself is at the positive end of the axis face / 2, or if odd the
// negative.
static const struct face_axis {
    int axis, sign;
} face_axes[CUBE_FACES][2] = {{{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
                              {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}}};

// Replaces a direction with normalized coordinates on the face that it points to, and returns the face.
static unsigned project_on_cube(uint32_t coordinate[3]) {
    float x = bits_float(coordinate[0]), y = bits_float(coordinate[1]), z = bits_float(coordinate[2]);
    const float direction[3] = {x, y, z};
    unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    unsigned face = 2 * axis + (direction[axis] < 0);
    for (unsigned i = 0; i < 2; i++) {
        struct face_axis along = face_axes[face][i];
        coordinate[i] = float_bits((float)along.sign * direction[along.axis] * (1 / fabsf(direction[axis])) / 2 + 0.5F);
    }
    return face;
}

// Moves a texel that is one step past an edge of its face, along the axis `past`, to the next face, and returns that.
static unsigned fold_over_edge(unsigned face, int64_t index[2], unsigned past, int64_t side) {
    int64_t centre[3]; // in half texels from the middle of the cube
    centre[face / 2] = face % 2 ? 1 - side : side - 1;
    for (unsigned i = 0; i < 2; i++)
        centre[face_axes[face][i].axis] = face_axes[face][i].sign * (2 * index[i] + 1 - side);
    unsigned axis = face_axes[face][past].axis, next = 2 * axis + (centre[axis] < 0);
    for (unsigned i = 0; i < 2; i++)
        index[i] = (face_axes[next][i].sign * centre[face_axes[next][i].axis] + side - 1) / 2;
    return next;
}

void share_corner(struct footprint *footprint) {
    each_bit (tap, footprint->past_corner) {
        int32_t third = (footprint->weight[tap] + 1) / 3;
        footprint->weight[tap ^ 1] += third;
        footprint->weight[tap ^ 2] += third;
        footprint->weight[tap] -= 2 * third;
    }
}

// Sends the taps that have left their face, and so far are clamped to it, to the faces around.
static void cross_seams(const struct ir_texture *texture, uint64_t slice, const int64_t first[2],
                        struct footprint *footprint) {
    unsigned face = slice % CUBE_FACES;
    for (unsigned tap = 0; tap < footprint->taps; tap++) {
        int64_t index[2] = {first[0] + tap % 2, first[1] + tap / 2};
        bool past_x = (uint64_t)index[0] >= texture->width, past_y = (uint64_t)index[1] >= texture->width;
        footprint->past_corner |= (past_x && past_y) << tap;
        if (past_x == past_y) continue;
        uint64_t next = slice - face + fold_over_edge(face, index, past_y, texture->width);
        footprint->address[tap] = texture->address + next * texture->slice_pitch + index[1] * texture->row_pitch +
                                  index[0] * texel_bytes(texture);
    }
    share_corner(footprint);
}

// Weights have eight bits at every step. They are divided along z, x and then y, where ties depend on the column.
static void weigh_taps(struct footprint *footprint, const int32_t fraction[3]) {
    static const unsigned axes[] = {2, 0, 1};
    memset(footprint->weight, 0, sizeof footprint->weight);
    footprint->weight[0] = FULL_WEIGHT;
    footprint->used = 1;
    for (unsigned i = 0; i < COUNT_OF(axes); i++)
        for (unsigned tap = 0, far = 1U << axes[i]; fraction[axes[i]] && tap < footprint->taps; tap++) {
            if (tap & far || !(footprint->used >> tap & 1)) continue;
            footprint->used |= 1U << (tap | far);
            int32_t half = FULL_WEIGHT / 2 - (axes[i] == 1 && tap % 2 == 0);
            footprint->weight[tap | far] = (footprint->weight[tap] * fraction[axes[i]] + half) / FULL_WEIGHT;
            footprint->weight[tap] -= footprint->weight[tap | far];
        }
}

// A filter treats a 1D texture as a 2D one, at y = 0, which shows when that axis has a border.
static unsigned axes_of(const struct ir_texture *texture, struct ir_geometry geometry, enum sample_mode mode) {
    bool meets_border = mode == SAMPLE_LINEAR && texture->sampler.address_mode[1] == IR_ADDRESS_BORDER;
    return geometry.is_cube || (geometry.axes == 1 && !geometry.is_layered && meets_border) ? 2 : MIN(geometry.axes, 3);
}

void find_footprint(const struct ir_texture *texture, struct ir_geometry geometry, enum sample_mode mode,
                    struct sample_point point, struct footprint *footprint) {
    const uint32_t size[3] = {texture->width, texture->height, texture->depth};
    const uint64_t pitch[3] = {texel_bytes(texture), texture->row_pitch, texture->slice_pitch};
    uint64_t slice = point.layer;
    if (geometry.is_cube)
        slice = MIN(slice, MAX(texture->depth / CUBE_FACES, 1) - 1) * CUBE_FACES + project_on_cube(point.coordinate);
    unsigned axes = axes_of(texture, geometry, mode);
    footprint->taps = mode == SAMPLE_LINEAR ? 1U << axes : 1;
    footprint->on_border = footprint->past_corner = 0;
    for (unsigned tap = 0; tap < footprint->taps; tap++)
        footprint->address[tap] = texture->address + MIN(slice, texture->depth - 1) * texture->slice_pitch;

    int32_t fraction[3] = {0};
    int64_t first[3] = {0};
    for (unsigned axis = 0; axis < axes; axis++) {
        enum ir_address_mode address_mode = texture->sampler.address_mode[axis];
        int64_t position = mode == SAMPLE_AT_INTEGERS
                               ? (int64_t)(int32_t)point.coordinate[axis] * FULL_WEIGHT
                               : position_of(bits_float(point.coordinate[axis]), size[axis],
                                             texture->sampler.normalized || geometry.is_cube, mode);
        first[axis] = (position >> 8) + point.offset[axis];
        int64_t index[2] = {apply_address_mode(address_mode, first[axis], size[axis]),
                            apply_address_mode(address_mode, first[axis] + 1, size[axis])};
        if (address_mode != IR_ADDRESS_CLAMP || index[0] != index[1])
            fraction[axis] = (int32_t)(position & (FULL_WEIGHT - 1));
        for (unsigned tap = 0; tap < footprint->taps; tap++) {
            footprint->on_border |= (index[tap >> axis & 1] == OUTSIDE) << tap;
            footprint->address[tap] += index[tap >> axis & 1] * pitch[axis];
        }
    }
    if (mode != SAMPLE_LINEAR) return;
    weigh_taps(footprint, fraction);
    if (geometry.is_cube && texture->sampler.address_mode[0] == IR_ADDRESS_SEAMLESS)
        cross_seams(texture, slice, first, footprint);
}

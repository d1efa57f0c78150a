// From a texture's coordinates to texels and their weights, and from those to a result.
#pragma once

#include "ir/exec/core.h"
#include "ir/formats/texture.h"

enum { CUBE_FACES = 6 };
enum { MAX_TAPS = 8, FULL_WEIGHT = 256 };

// What one lane asks for.
struct sample_point {
    uint32_t layer, coordinate[3]; // as in the registers
    int32_t offset[3];
};

enum sample_mode { SAMPLE_AT_INTEGERS, SAMPLE_NEAREST, SAMPLE_LINEAR };

// The texels that a sample reads. Bit n of a tap's number says whether it is the further one along axis n.
struct footprint {
    unsigned taps;
    uint64_t address[MAX_TAPS];
    unsigned on_border;       // a bit for each tap that has no address
    int32_t weight[MAX_TAPS]; // they add up to FULL_WEIGHT
    unsigned used;            // a bit for each tap with any weight before rounding
    unsigned past_corner;     // a bit for the tap, if any, that lies past a corner of a seamless cubemap
};

// A texel's stored words, or a result's four components.
struct texel {
    uint32_t word[4];
};

static inline unsigned texel_bytes(const struct ir_texture *texture) {
    return texture->channels * texture->channel_bytes;
}

// Narrows `lanes` to those with the same handle as the first of them, and reads its descriptor. False after a fault.
bool find_texture(struct exec_core *core, const struct exec_op *op, uint32_t *lanes, struct ir_texture *texture);

void find_footprint(const struct ir_texture *texture, struct ir_geometry geometry, enum sample_mode mode,
                    struct sample_point point, struct footprint *footprint);
// Only three texels meet at a cube's corner. A tap past it reads the diagonal one, and this gives the other two their
// thirds of its weight.
void share_corner(struct footprint *footprint);

// The stored channel that each component reads, as a whole number or a float's bits.
struct texel select_channels(const struct ir_texture *texture, struct texel stored);
// Likewise for the border, which is first rounded to the texture's format.
struct texel border_channels(const struct ir_texture *texture);
// From channels to what a fetch returns.
struct texel convert_channels(const struct ir_texture *texture, struct texel channels);
struct texel filter_channels(const struct ir_texture *texture, const struct footprint *footprint,
                             const struct texel *taps);

// How the coordinates of a texture or surface instruction are laid out.
#pragma once

#include "ir/ir.h"

struct ir_geometry {
    uint8_t axes; // coordinates after the layer; none if the instruction names no geometry
    bool is_layered, is_cube;
};

static inline struct ir_geometry ir_geometry_of(const struct ir_inst *inst) {
    static const uint8_t axes[] = {0, 1, 2, 3, 1, 2, 3, 3};
    return (struct ir_geometry){axes[1 + ir_choice(inst, "1d 2d 3d a1d a2d cube acube")], ir_has(inst, "a1d a2d acube"),
                                ir_has(inst, "cube acube")};
}

// Finds where a surface's coordinates lead. An ordinary load, store or reduction follows.
#include "ir/exec/texture/sampler.h"
#include "ir/exec/vector/lanes.h"

enum { TRAP, CLAMP, ZERO };

// Returns whether the coordinates are inside. The address is that of the nearest place that is.
static bool locate(const struct exec_core *core, const struct exec_op *op, const struct ir_texture *surface,
                   unsigned lane, uint64_t *address) {
    struct ir_geometry geometry = op->texture.geometry;
    const exec_arg *arg = op->args + op->inst->result_count + 2;
    int64_t at[3] = {0}, row_bytes = (int64_t)surface->width * texel_bytes(surface);
    if (geometry.is_layered) at[2] = exec_row(core, *arg++)[lane];
    for (unsigned axis = 0; axis < MIN(geometry.axes, COUNT_OF(at)); axis++)
        at[axis] = (s32)exec_row(core, *arg++)[lane];

    const int64_t last[3] = {(row_bytes & -op->texture.bytes) - op->texture.bytes, surface->height - 1,
                             surface->depth - 1};
    const uint64_t pitch[3] = {1, surface->row_pitch, surface->slice_pitch};
    bool is_inside = true;
    *address = surface->address;
    for (unsigned axis = 0; axis < 3; axis++) {
        is_inside &= at[axis] >= 0 && at[axis] <= last[axis];
        *address += MAX(MIN(at[axis], last[axis]), 0) * pitch[axis];
    }
    return is_inside;
}

HANDLER(find_texels) {
    struct ir_texture surface;
    uint32_t asking = lanes & exec_predicate(core, op->from[1]), wanted = 0;
    for (uint32_t group; (group = asking) && find_texture(core, op, &group, &surface); asking &= ~group)
        each_bit (lane, group) {
            uint64_t address;
            if (locate(core, op, &surface, lane, &address) || op->variant == CLAMP)
                wanted |= 1U << lane;
            else if (op->variant == TRAP)
                exec_raise(core, FAULT_OUTSIDE_SURFACE, op, lane);
            write_lane(exec_row(core, op->to[0]), lane, address, sizeof address);
        }
    exec_set_predicate(core, op->to[1], wanted, lanes);
}

bool select_surface(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    if (inst->opcode != IR_TEXEL) return false;
    op->variant = ir_has(inst, MOD_CLAMP) ? CLAMP : ir_has(inst, MOD_ZERO) ? ZERO : TRAP;
    op->texture.geometry = ir_geometry_of(inst);
    op->texture.bytes = ir_bits(inst->type[0]) / 8 * ir_vector_length(inst);
    return select_handler(op, find_texels);
}

#include "timing/cost/mix.h"

#include "timing/cost/cost.h"

#include <string.h>

enum trait { SIGNED = 1, APPROX = 2, FULL = 4, FTZ = 8, PAIR = 16, VARIABLE = 32, HAS_RECIPROCAL = 64 };
enum { SHARES = 6 };

static const struct expansion {
    enum ir_opcode opcode;
    uint8_t bits, traits;
    int16_t more;
    uint8_t shares[SHARES], flops[FLOP_COUNT];
} expansions[] = {
#define EXPANSION(opcode, bits, traits, more, xu, fp64, fma, cbu, adu, alu, ...)                                       \
    {IR_##opcode, bits, traits, more, {xu, fp64, fma, cbu, adu, alu}, __VA_ARGS__},
#include "timing/cost/expansions.def"
#undef EXPANSION
};

static unsigned traits_of(const struct ir_inst *inst) {
    enum ir_type type = inst->type[0];
    const struct ir_operand *last = &ir_sources(inst)[inst->source_count - 1];
    bool has_fixed_field = inst->source_count > 2 && last->kind == IR_IMMEDIATE && last[-1].kind == IR_IMMEDIATE;
    return (ir_is_signed(type) ? SIGNED : 0) | (ir_has(inst, MOD_APPROX) ? APPROX : 0) |
           (ir_has(inst, MOD_FULL) ? FULL : 0) | (ir_has(inst, MOD_FTZ) ? FTZ : 0) |
           (type == IR_F16X2 || type == IR_BF16X2 ? PAIR : 0) | (has_fixed_field ? 0 : VARIABLE) |
           (inst->saving == IR_SAVES_RECIPROCAL ? HAS_RECIPROCAL : 0);
}

static const struct expansion *expansion_of(const struct ir_inst *inst, const struct op_cost *cost) {
    if (cost->pipe == PIPE_ANY || inst->saving == IR_SAVES_HIGH_HALF) return NULL;
    for (const struct expansion *row = expansions; row < expansions + COUNT_OF(expansions); row++)
        if (row->opcode == inst->opcode && row->bits == ir_bits(inst->type[0]) && !(row->traits & ~traits_of(inst)))
            return row;
    return NULL;
}

static struct op_mix expand(const struct ir_inst *inst, const struct expansion *row, struct op_cost *cost) {
    const enum hardware_unit units[SHARES] = {UNIT_XU,  UNIT_FP64, ir_is_integer(inst->type[0]) ? UNIT_IMAD : UNIT_FP32,
                                              UNIT_CBU, UNIT_ADU,  UNIT_ALU};
    cost->instructions += row->more;
    cost->stall += row->more;
    cost->latency += MAX(row->more, 0);
    struct op_mix mix = {.units[UNIT_EITHER] = cost->instructions};
    for (unsigned i = 0; i < SHARES; i++)
        mix.units[UNIT_EITHER] -= mix.units[units[i]] = MIN(row->shares[i], mix.units[UNIT_EITHER]);
    memcpy(mix.flops, row->flops, sizeof mix.flops);
    return mix;
}

// UNIT_COUNT for none.
static enum hardware_unit unit_of(const struct ir_inst *inst, const struct op_cost *cost) {
    static const enum hardware_unit by_pipe[PIPE_COUNT] = {
        [PIPE_ANY] = UNIT_EITHER,    [PIPE_ALU] = UNIT_ALU,    [PIPE_IMAD] = UNIT_IMAD,  [PIPE_FP32] = UNIT_FP32,
        [PIPE_FP16] = UNIT_FP16,     [PIPE_FP64] = UNIT_FP64,  [PIPE_SFU] = UNIT_XU,     [PIPE_SPECIAL] = UNIT_LSU,
        [PIPE_TENSOR] = UNIT_TENSOR, [PIPE_SHARED] = UNIT_LSU, [PIPE_GLOBAL] = UNIT_LSU,
    };
    if (cost->accesses_texels) return UNIT_TEX;
    switch (inst->opcode) {
    case IR_BRA:
    case IR_CP_ASYNC_WAIT: return UNIT_COUNT;
    case IR_REDUX:
    case IR_MATCH: return UNIT_ADU;
    case IR_PREFETCH: return UNIT_LSU;
    case IR_SPECIAL: return ir_special_of(inst)->kind == IR_PLACES_BLOCK ? UNIT_ADU : by_pipe[cost->pipe];
    case IR_CVT: return inst->type[0] == IR_F32 && inst->type[1] == IR_F16 ? UNIT_FP16 : by_pipe[cost->pipe];
    default: break;
    }
    switch (ir_ops[inst->opcode].unit) {
    case IR_UNIT_MEMORY: return inst->space == IR_CONST || inst->space == IR_PARAM ? UNIT_ADU : UNIT_LSU;
    case IR_UNIT_COPY:
    case IR_UNIT_FENCE: return UNIT_LSU;
    case IR_UNIT_BARRIER: return UNIT_ADU;
    case IR_UNIT_BRANCH:
    case IR_UNIT_SLEEP:
    case IR_UNIT_SERVICE: return UNIT_CBU;
    default: return by_pipe[cost->pipe];
    }
}

// A change of sign or a saturation that stands alone is an addition of zero.
static enum flop flop_of(const struct ir_inst *inst) {
    return inst->opcode == IR_FMUL ? FLOP_FMUL : inst->opcode == IR_FMA ? FLOP_FFMA : FLOP_FADD;
}

struct op_mix find_mix(const struct ir_inst *inst, struct op_cost *cost) {
    const struct expansion *row = expansion_of(inst, cost);
    if (row) return expand(inst, row, cost);
    struct op_mix mix = {0};
    enum hardware_unit unit = unit_of(inst, cost);
    if (unit < UNIT_COUNT) mix.units[unit] = cost->instructions;
    if (unit == UNIT_FP32) mix.flops[flop_of(inst)] = 1;
    if (unit == UNIT_FP64 && ir_ops[inst->opcode].unit == IR_UNIT_FLOAT) mix.flops[FLOP_DADD + flop_of(inst)] = 1;
    return mix;
}

// tex, tld4 and the queries. As on hardware, a fetch does not wait for atomics of its own kernel.
#include "ir/exec/texture/sampler.h"
#include "ir/exec/vector/transfer.h"
#include "ir/formats/numbers.h"

static bool is_valid(const struct ir_texture *texture) {
    return texture->width && texture->height && texture->depth && is_power_of_two(texel_bytes(texture)) &&
           texture->channels <= 4 && texture->channel_bytes <= 4;
}

bool find_texture(struct exec_core *core, const struct exec_op *op, uint32_t *lanes, struct ir_texture *texture) {
    struct address_operand handles = address_in(core, op, 0, IR_GLOBAL);
    unsigned first = __builtin_ctz(*lanes);
    uint64_t handle = lane_address(handles, first);
    each_bit (lane, *lanes)
        if (lane_address(handles, lane) != handle) *lanes &= ~(1U << lane);

    // The instruction's own hint is for the texels.
    struct ir_region *region = &core->regions[(op->region_hint + REGION_HINTS / 2) % REGION_HINTS];
    if (handle - region->address >= region->bytes && !core->host->find_region(core->host->context, handle, region))
        *region = (struct ir_region){0};
    if (region->bytes && !region->stray && handle - region->address + sizeof *texture <= region->bytes) {
        const char *stored = region->host + (handle - region->address),
                   *sampler = stored + offsetof(struct ir_texture, sampler);
        memcpy(texture, stored, sizeof *texture);
        texture->sampler.linear = sampler[offsetof(struct ir_sampler, linear)]; // a wild handle leads to any bytes
        texture->sampler.normalized = sampler[offsetof(struct ir_sampler, normalized)];
        if (is_valid(texture)) return true;
    }
    struct exec_fault *fault = exec_raise(core, FAULT_BAD_TEXTURE, op, first);
    if (fault) fault->address = handle;
    return false;
}

static struct sample_point point_of(const struct exec_core *core, const struct exec_op *op, unsigned lane) {
    struct ir_geometry geometry = op->texture.geometry;
    const exec_arg *arg = op->args + op->inst->result_count + 1, *end = op->args + ir_operand_count(op->inst);
    struct sample_point point = {.layer = geometry.is_layered ? exec_row(core, *arg++)[lane] : 0};
    for (unsigned axis = 0; axis < geometry.axes; axis++) point.coordinate[axis] = exec_row(core, *arg++)[lane];
    for (unsigned axis = 0; arg < end; axis++) point.offset[axis] = (s32)(exec_row(core, *arg++)[lane] << 28) >> 28;
    return point;
}

struct sample {
    struct footprint footprint;
    struct texel texels[MAX_TAPS];
};

static bool read_tap(struct exec_core *core, const struct exec_op *op, const struct ir_texture *texture, unsigned tap,
                     struct sample *samples, uint32_t lanes) {
    ROW addresses[2 * WARP_LANES] = {0};
    each_bit (lane, lanes) {
        write_lane(addresses, lane, samples[lane].footprint.address[tap], sizeof(u64));
        if (!(samples[lane].footprint.on_border >> tap & 1)) continue;
        samples[lane].texels[tap] = border_channels(texture);
        lanes &= ~(1U << lane);
    }
    struct address_operand operand = {addresses, .space = IR_GLOBAL, .is_wide = true};
    for (struct exec_span *span; lanes; lanes &= ~span->lanes) {
        struct lane_words words;
        span = another_span(core, op, operand, texel_bytes(texture), EXEC_READ, lanes);
        if (!span) return false;
        read_span(core, span, &words);
        span->space = IR_GENERIC; // it passes through L1, but does not count as a global load
        each_bit (lane, span->lanes) {
            struct texel stored = {0};
            for (unsigned i = 0; i < words_for(span->bytes); i++) stored.word[i] = words.row[i][lane];
            samples[lane].texels[tap] = select_channels(texture, stored);
        }
    }
    return true;
}

static struct texel gathered_texel(const struct ir_texture *texture, const struct sample *sample, unsigned tap) {
    if (sample->footprint.past_corner != 1U << tap || ir_reads_as_integer(texture->kind))
        return convert_channels(texture, sample->texels[tap]);
    struct footprint alone = {.taps = 4, .used = low_bits(4), .past_corner = 1U << tap};
    alone.weight[tap] = FULL_WEIGHT;
    share_corner(&alone);
    return filter_channels(texture, &alone, sample->texels);
}

// One component of each corner, anticlockwise from the lower left.
static struct texel gather(const struct ir_texture *texture, const struct sample *sample, unsigned component) {
    static const unsigned order[] = {2, 3, 1, 0};
    struct texel result;
    for (unsigned i = 0; i < 4; i++) result.word[i] = gathered_texel(texture, sample, order[i]).word[component];
    return result;
}

static void write_results(const struct exec_core *core, const struct exec_op *op, unsigned lane, struct texel result) {
    enum ir_type type = op->inst->type[0];
    for (unsigned i = 0; i < 4 && (type == IR_F16 || type == IR_F16X2); i++)
        result.word[i] = format_encode(IR_F16, bits_float(result.word[i]), ROUND_NEAREST);
    if (type == IR_F16X2)
        result = (struct texel){{result.word[0] | result.word[1] << 16, result.word[2] | result.word[3] << 16}};
    for (unsigned i = 0; i < op->inst->result_count; i++)
        if (op->inst->operands[i].type == IR_PRED) // every texel is resident
            exec_set_predicate(core, op->args[i], ALL_LANES, 1U << lane);
        else
            exec_row(core, op->args[i])[lane] = result.word[i];
}

static enum sample_mode mode_for(const struct ir_inst *inst, const struct ir_texture *texture) {
    if (inst->type[1] == IR_S32) return SAMPLE_AT_INTEGERS;
    return texture->sampler.linear || inst->opcode == IR_TLD4 ? SAMPLE_LINEAR : SAMPLE_NEAREST;
}

HANDLER(fetch) {
    struct ir_texture texture;
    struct sample samples[WARP_LANES];
    core->span_count = 0;
    for (uint32_t group; (group = lanes) && find_texture(core, op, &group, &texture); lanes &= ~group) {
        if (texture.anisotropy > 1 && ir_has(op->inst, MOD_GRAD)) {
            exec_raise(core, FAULT_ANISOTROPY, op, __builtin_ctz(group));
            return;
        }
        enum sample_mode mode = mode_for(op->inst, &texture);
        unsigned taps = 0;
        each_bit (lane, group) {
            find_footprint(&texture, op->texture.geometry, mode, point_of(core, op, lane), &samples[lane].footprint);
            taps = samples[lane].footprint.taps;
        }
        for (unsigned tap = 0; tap < taps; tap++)
            if (!read_tap(core, op, &texture, tap, samples, group)) return;
        each_bit (lane, taps ? group : 0) {
            const struct sample *sample = &samples[lane];
            write_results(core, op, lane,
                          op->inst->opcode == IR_TLD4 ? gather(&texture, sample, op->variant)
                          : taps > 1                  ? filter_channels(&texture, &sample->footprint, sample->texels)
                                                      : convert_channels(&texture, sample->texels[0]));
        }
    }
}

struct reported_size {
    uint32_t height, depth;
};

// As hardware answers, also about an axis that the texture lacks.
static struct reported_size size_of(const struct ir_texture *texture, bool is_surface) {
    switch (texture->shape) {
    case IR_SHAPE_2D: return (struct reported_size){texture->height, 0};
    case IR_SHAPE_1D: return (struct reported_size){!is_surface, 0};
    case IR_SHAPE_LAYERED_1D: return (struct reported_size){texture->depth, 0};
    case IR_SHAPE_BUFFER: return (struct reported_size){0, 0};
    case IR_SHAPE_CUBE: return (struct reported_size){texture->height, is_surface ? CUBE_FACES : 0};
    case IR_SHAPE_LAYERED_CUBE:
        return (struct reported_size){texture->height, texture->depth / (is_surface ? 1 : CUBE_FACES)};
    default: return (struct reported_size){texture->height, texture->depth};
    }
}

HANDLER(query) {
    struct ir_texture texture;
    for (uint32_t group; (group = lanes) && find_texture(core, op, &group, &texture); lanes &= ~group) {
        struct reported_size size = size_of(&texture, op->inst->opcode == IR_SUQ);
        const uint32_t answers[] = {texture.width, size.height, size.depth, texture.depth, 1, 0};
        each_bit (lane, group) exec_row(core, op->to[0])[lane] = answers[op->variant];
    }
}

bool select_texture(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    if (ir_ops[inst->opcode].unit != IR_UNIT_TEXTURE) return false;
    int choice = inst->opcode == IR_TLD4 ? ir_choice(inst, MOD_R, MOD_G, MOD_B, MOD_A)
                                         : ir_choice(inst, MOD_WIDTH, MOD_HEIGHT, MOD_DEPTH, MOD_ARRAY_SIZE,
                                                     MOD_NUM_MIPMAP_LEVELS, MOD_NUM_SAMPLES);
    op->variant = choice;
    op->texture.geometry = ir_geometry_of(inst);
    if (inst->opcode == IR_TXQ || inst->opcode == IR_SUQ) return choice >= 0 && select_handler(op, query);
    bool fits =
        inst->type[1] == IR_F32 || (inst->type[1] == IR_S32 && inst->opcode == IR_TEX && !op->texture.geometry.is_cube);
    return fits && (inst->opcode == IR_TEX || choice >= 0) && select_handler(op, fetch);
}

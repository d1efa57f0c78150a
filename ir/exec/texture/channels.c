// The formats of texels, and the filter's arithmetic, which depends on them.
#include "ir/exec/texture/sampler.h"
#include "ir/exec/texture/srgb.h"
#include "ir/formats/numbers.h"

#include <math.h>

enum { GUARD_BITS = 4 };

static bool is_signed(const struct ir_texture *texture) {
    return texture->kind == IR_CHANNEL_SIGNED || texture->kind == IR_CHANNEL_SNORM;
}
static bool is_stored(const struct ir_texture *texture, unsigned component) {
    return texture->swizzle[component] < texture->channels;
}
static bool is_srgb(const struct ir_texture *texture, unsigned component) {
    return texture->swizzle[component] < texture->srgb_channels;
}
// What stands for 1 in a normalized channel.
static uint32_t full_scale(const struct ir_texture *texture) {
    return low_bits(8 * texture->channel_bytes - is_signed(texture));
}

static uint32_t extend(const struct ir_texture *texture, uint32_t bits) {
    unsigned spare_bits = 32 - 8 * texture->channel_bytes;
    return is_signed(texture) ? (uint32_t)((int32_t)(bits << spare_bits) >> spare_bits)
                              : bits << spare_bits >> spare_bits;
}

struct texel select_channels(const struct ir_texture *texture, struct texel stored) {
    struct texel channels = {0};
    for (unsigned i = 0; i < 4; i++) {
        unsigned at = texture->swizzle[i] * texture->channel_bytes;
        if (is_stored(texture, i)) channels.word[i] = extend(texture, stored.word[at / 4] >> 8 * (at % 4));
    }
    return channels;
}

static uint32_t border_channel(const struct ir_texture *texture, uint32_t bits) {
    double value = bits_float(bits), steps = ldexp(1, 8 * texture->channel_bytes + GUARD_BITS);
    if (ir_reads_as_integer(texture->kind) || texture->channel_bytes == 4) return extend(texture, bits);
    if (texture->kind == IR_CHANNEL_FLOAT) return format_encode(IR_F16, value, ROUND_ZERO);
    value = isnan(value) ? 0 : MAX(is_signed(texture) ? -1 : 0, MIN(value, 1));
    double scaled = trunc(value * steps) / steps * full_scale(texture);
    return (int32_t)copysign(ceil(fabs(scaled) - 0.5), scaled); // a half rounds towards zero
}

struct texel border_channels(const struct ir_texture *texture) {
    struct texel channels = {0};
    for (unsigned i = 0; i < 4; i++)
        if (is_stored(texture, i) && texture->border[i])
            channels.word[i] = is_srgb(texture, i) ? srgb_encode(bits_float(texture->border[i]))
                                                   : border_channel(texture, texture->border[i]);
    return channels;
}

// Keeps a NaN's payload.
static uint32_t widen_half(uint32_t half) {
    if ((half & 0x7c00) == 0x7c00) return (half & 0x8000) << 16 | 0x7f800000 | half % 0x400 << 13;
    return float_bits((float)format_decode(IR_F16, half));
}

static uint32_t normalize(int32_t number, uint32_t scale) {
    return float_bits(MAX((float)number / (float)scale, -1.0F));
}

static uint32_t constant_for(const struct ir_texture *texture, unsigned component) {
    if (texture->swizzle[component] != IR_SWIZZLE_ONE) return 0;
    return ir_reads_as_integer(texture->kind) ? 1 : float_bits(1);
}

struct texel convert_channels(const struct ir_texture *texture, struct texel channels) {
    for (unsigned i = 0; i < 4; i++) {
        uint32_t *word = &channels.word[i];
        if (!is_stored(texture, i))
            *word = constant_for(texture, i);
        else if (is_srgb(texture, i))
            *word = float_bits((float)srgb_decode(*word));
        else if (texture->kind == IR_CHANNEL_UNORM || texture->kind == IR_CHANNEL_SNORM)
            *word = normalize((int32_t)*word, full_scale(texture));
        else if (texture->kind == IR_CHANNEL_FLOAT && texture->channel_bytes == 2)
            *word = widen_half(*word);
    }
    return channels;
}

static int64_t weighted_sum(const struct ir_texture *texture, const struct footprint *footprint,
                            const uint32_t *channels) {
    int64_t sum = 0;
    for (unsigned tap = 0; tap < footprint->taps; tap++)
        sum += footprint->weight[tap] * (is_signed(texture) ? (int64_t)(int32_t)channels[tap] : channels[tap]);
    return sum;
}

// A channel of 32 bits rounds down, and a narrower one to the nearest.
static uint32_t filter_integers(const struct ir_texture *texture, int64_t sum) {
    return (sum + (texture->channel_bytes < 4 ? FULL_WEIGHT / 2 : 0)) >> 8;
}

// The result has 16 bits, whatever the channel's.
static uint32_t filter_normalized(const struct ir_texture *texture, int64_t sum) {
    if (texture->channel_bytes > 1)
        sum = (sum + FULL_WEIGHT / 2) >> 8;
    else if (is_signed(texture)) // times 32767 / (127 * 256), nearly
        sum += ((sum >> 4) * 257 + 1024) >> 11;
    else
        sum += (sum + FULL_WEIGHT / 2) >> 8;
    return normalize((int32_t)sum, is_signed(texture) ? INT16_MAX : UINT16_MAX);
}

// A power of two with the value's exponent.
static double binade_of(double value) { return bits_double(double_bits(value) & F64_INFINITY); }

// Aligns a plane's taps to the largest that has any weight, and truncates them. `precision` is a last place, for 1.
static double add_taps(const double *values, const int32_t *weights, unsigned used, double precision) {
    double largest = 0, sum = -0.0;
    each_bit (tap, used)
        if (weights[tap] && isfinite(values[tap])) largest = MAX(largest, binade_of(values[tap]));
    double unit = largest * precision / (1 << GUARD_BITS);
    each_bit (tap, used)
        sum += !isfinite(values[tap]) ? values[tap]
                                      : weights[tap] * (unit ? trunc(values[tap] / unit) * unit : values[tap]);
    return sum / FULL_WEIGHT;
}

// The result has the channel's format, and ties round away from zero.
static uint32_t filter_floats(const struct ir_texture *texture, const struct footprint *footprint,
                              const uint32_t *channels) {
    bool is_half = texture->channel_bytes < 4;
    double values[MAX_TAPS] = {0}, precision = is_half ? 0x1p-10 : 0x1p-23;
    for (unsigned tap = 0; tap < footprint->taps; tap++)
        values[tap] = bits_float(is_half ? widen_half(channels[tap]) : flush_f32(channels[tap]));
    double sum = add_taps(values, footprint->weight, footprint->used % 16, precision) +
                 add_taps(values + 4, footprint->weight + 4, footprint->used / 16, precision);
    if (isnan(sum)) return is_half ? widen_half(0x7fff) : F32_NAN;
    double unit = MAX(binade_of(sum), is_half ? 0x1p-14 : 0x1p-126) * precision;
    return flush_f32(float_bits((float)(isinf(sum) ? sum : round(sum / unit) * unit)));
}

// Turns codes into halves, each truncated to the coarsest last place among those of its plane that have any weight.
static void decode_taps(const struct footprint *footprint, uint32_t *channels) {
    double units[MAX_TAPS / 4] = {0};
    for (unsigned tap = 0; tap < footprint->taps; tap++)
        if (footprint->weight[tap]) units[tap / 4] = MAX(units[tap / 4], srgb_last_place(channels[tap]));
    for (unsigned tap = 0; tap < footprint->taps; tap++) {
        double unit = units[tap / 4] ?: 1;
        channels[tap] = format_encode(IR_F16, trunc(srgb_decode(channels[tap]) / unit) * unit, ROUND_ZERO);
    }
}

struct texel filter_channels(const struct ir_texture *texture, const struct footprint *footprint,
                             const struct texel *taps) {
    struct texel result;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t channels[MAX_TAPS];
        for (unsigned tap = 0; tap < footprint->taps; tap++) channels[tap] = taps[tap].word[i];
        if (is_srgb(texture, i)) decode_taps(footprint, channels);
        bool is_float = texture->kind == IR_CHANNEL_FLOAT || is_srgb(texture, i);
        if (!is_stored(texture, i))
            result.word[i] = constant_for(texture, i);
        else if (is_float)
            result.word[i] = filter_floats(texture, footprint, channels);
        else if (texture->kind == IR_CHANNEL_UNORM || texture->kind == IR_CHANNEL_SNORM)
            result.word[i] = filter_normalized(texture, weighted_sum(texture, footprint, channels));
        else
            result.word[i] = filter_integers(texture, weighted_sum(texture, footprint, channels));
    }
    return result;
}

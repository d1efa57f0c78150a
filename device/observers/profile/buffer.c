// What a profile keeps of the bytes that a launch wrote to one allocation. A digest covers them and their offsets. So
// it depends neither on addresses nor on what else the allocation holds, and two programs' can be compared.
#include "base/hash.h"
#include "device/observers/profile/profile.h"
#include "ir/formats/numbers.h"

#include <math.h>

enum { SAMPLES = 16 };

// IR_UNTYPED unless they are all floating-point numbers of one type.
static enum ir_type float_type(enum number_kind kind) {
    return kind == HALVES    ? IR_F16
           : kind == BFLOATS ? IR_BF16
           : kind == FLOATS  ? IR_F32
           : kind == DOUBLES ? IR_F64
                             : IR_UNTYPED;
}

// Words at even steps through the written bytes, in hexadecimal.
static json_t *samples_value(const struct written_buffer *buffer, unsigned word_bytes) {
    char text[2 * sizeof(uint64_t) * SAMPLES + 1] = "", *end = text;
    uint64_t words = divide_up(buffer->bytes, word_bytes), count = MIN(words, SAMPLES), passed = 0;
    const struct stretch *stretch = buffer->stretches.items;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = (2 * i + 1) * words / (2 * count) * word_bytes, word = 0;
        while (position >= passed + stretch->bytes) passed += stretch++->bytes;
        memcpy(&word, buffer->backing + stretch->offset + position - passed,
               MIN(word_bytes, passed + stretch->bytes - position));
        end += snprintf(end, text + sizeof text - end, "%0*lx", 2 * (int)word_bytes, word);
    }
    return json_string(text);
}

static double number_at(enum ir_type type, const char *bytes) {
    union {
        uint16_t bits;
        float single;
        double wide;
    } number;
    if (type == IR_F32) return memcpy(&number, bytes, sizeof number.single), number.single;
    if (type == IR_F64) return memcpy(&number, bytes, sizeof number.wide), number.wide;
    memcpy(&number, bytes, sizeof number.bits);
    return format_decode(type, number.bits);
}

// The samples miss a few numbers that are far out, and these figures do not.
static json_t *totals_value(const struct written_buffer *buffer, enum ir_type type) {
    unsigned size = ir_bits(type) / 8;
    double magnitude = 0;
    json_int_t not_finite = 0;
    array_each (stretch, &buffer->stretches)
        for (uint64_t at = 0; at + size <= stretch->bytes; at += size) {
            double number = fabs(number_at(type, buffer->backing + stretch->offset + at));
            if (isfinite(number))
                magnitude += number;
            else
                not_finite++;
        }
    return json_pack("{ss so* so*}", "type", ir_types[type].text, "magnitude", json_real(magnitude), "not_finite",
                     not_finite ? json_integer(not_finite) : NULL);
}

json_t *buffer_value(const struct written_buffer *buffer) {
    uint64_t digest = 0;
    array_each (stretch, &buffer->stretches)
        digest = hash_bytes(hash_word(digest, stretch->offset), buffer->backing + stretch->offset, stretch->bytes);
    enum ir_type type = float_type(buffer->kind);
    json_t *value =
        json_pack("{sI so so}", "bytes", (json_int_t)buffer->bytes, "digest", json_sprintf("%016lx", digest), "samples",
                  samples_value(buffer, type == IR_F64 ? sizeof(double) : sizeof(float)));
    if (type != IR_UNTYPED) json_object_update_new(value, totals_value(buffer, type));
    return value;
}

// The operands of the cases: every pair of edge values, every triple of the first few, then seeded random values.
#include "tests/hardware/isa/isa.h"

#include <string.h>

enum { EDGES = 32, PAIRS = EDGES * EDGES, FIRST_EDGES = 8, TRIPLES = FIRST_EDGES * FIRST_EDGES * FIRST_EDGES };

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

static uint64_t integer_edge(unsigned bits, unsigned index) {
    uint64_t top = UINT64_C(1) << (bits - 1), root = UINT64_C(1) << bits / 2;
    const uint64_t edges[EDGES] = {
        0,       1,       -1,       top,      top - 1,  2,          root - 1,   -2,
        top + 1, top - 2, root,     root + 1, -root,    3,          7,          -7,
        0x7f,    0x80,    0xff,     0x100,    -0x80,    -0x81,      0x7fff,     0x8000,
        -0x8000, -0x8001, 0x7fffff, 0x800000, 0xffffff, 0x80808080, 0x7f7f7f7f, 0x5555555555555555};
    return edges[index];
}

static uint64_t count_edge(unsigned index) {
    static const uint32_t edges[EDGES] = {0,  1,   31,  32,  33,  64,     255,     256,     2,          3,         4,
                                          7,  8,   9,   15,  16,  17,     24,      30,      34,         48,        63,
                                          65, 127, 128, 257, 288, 0xffff, 0x10000, 0x10001, 0x80000000, 0xffffffff};
    return edges[index];
}

// The bits of 2^exponent, or of the nearest that the type has.
static uint64_t power(const struct value_type *type, int exponent) {
    int bias = (int)low_bits(type->element_bits - type->fraction_bits - 2);
    return (uint64_t)MAX(0, MIN(exponent, bias) + bias) << type->fraction_bits;
}

static uint64_t float_edge(const struct value_type *type, unsigned index) {
    uint64_t sign = UINT64_C(1) << (type->element_bits - 1), least = UINT64_C(1) << type->fraction_bits,
             half = least / 2;
    uint64_t infinity = sign - least, one = power(type, 0);
    uint64_t special_nan = type->element_bits == 16 ? 0x7ff7 : sign - 1; // fma.oob looks for this one
    const uint64_t edges[EDGES] = {0,
                                   sign,
                                   one,
                                   infinity,
                                   infinity | half | 5,
                                   sign | infinity | half / 2 | 3,
                                   sign | one,
                                   least - 1,
                                   sign | infinity,
                                   special_nan,
                                   infinity | 1,
                                   1,
                                   sign | 1,
                                   sign | half,
                                   least,
                                   sign | least,
                                   least + 1,
                                   infinity - 1,
                                   sign | (infinity - 1),
                                   one - 1,
                                   one - 2,
                                   one + 1,
                                   power(type, -1),
                                   sign | one | half,
                                   power(type, 1) | half / 2,
                                   power(type, 1),
                                   power(type, 31),
                                   sign | power(type, 31),
                                   power(type, 32),
                                   power(type, 63),
                                   power(type, 16) - 1,
                                   infinity - least};
    return edges[index];
}

// Favours the exponents at which results of this type or of a narrower one overflow, underflow or stop being whole,
// and short fractions, which give ties.
static uint64_t random_float(const struct value_type *type, uint64_t *state) {
    int bias = (int)(power(type, 0) >> type->fraction_bits);
    const int ranges[][2] = {
        {-2, 2},      {-2, 2},    {-12, 12},    {-27, 17}, {0, 65}, {-bias, 3 - bias}, {-bias / 2 - 6, 2 - bias / 2},
        {-152, -122}, {120, 129}, {-bias, bias}};
    const int *range = ranges[next_random(state) % COUNT_OF(ranges)];
    int exponent = range[0] + (int)(next_random(state) % (range[1] - range[0] + 1));
    uint64_t fraction = next_random(state) & low_bits(type->fraction_bits), style = next_random(state);
    uint64_t tail = low_bits(next_random(state) % (type->fraction_bits + 1));
    fraction = style % 8 < 3 ? fraction & ~tail : style % 8 == 3 ? fraction | tail : fraction;
    return style >> 63 << (type->element_bits - 1) | power(type, exponent) | fraction;
}

static uint64_t random_element(const struct value_type *type, uint64_t *state) {
    if (type->kind == KIND_FLOAT) return random_float(type, state);
    uint64_t bits = next_random(state), style = next_random(state);
    if (type->kind == KIND_COUNT) return bits % (style % 4 ? 33 : 70);
    if (style % 2) return bits;
    bits &= low_bits(next_random(state) % type->element_bits);
    return style & 2 ? -bits : bits;
}

// Which edge a source takes in a case, or -1 for a random value.
static int edge_index(unsigned source, unsigned number, bool is_alone, uint64_t *state) {
    if (is_alone) return number < EDGES ? (int)number : -1;
    unsigned axis = source == CELL_SOURCE ? 0 : source; // an atomic's cell stands in for a
    if (number < PAIRS) return (int)((axis == 0 ? number : axis == 1 ? number / EDGES : next_random(state)) % EDGES);
    if (number < PAIRS + TRIPLES && axis < 3) return (int)(number >> 3 * axis) % FIRST_EDGES;
    return next_random(state) % 16 ? -1 : (int)(next_random(state) % EDGES);
}

static void fill_column(uint64_t *column, const struct value_type *type, unsigned source, bool is_alone) {
    uint64_t state = source + 1;
    for (unsigned number = 0; number < CASES; number++) {
        int edge = edge_index(source, number, is_alone, &state);
        column[number] = 0;
        for (unsigned at = 0; at < 64; at += type->element_bits) {
            unsigned index = (edge + at / 8 * (source + 3)) % EDGES;
            uint64_t element = edge < 0                   ? random_element(type, &state)
                               : type->kind == KIND_FLOAT ? float_edge(type, index)
                               : type->kind == KIND_COUNT ? count_edge(index)
                                                          : integer_edge(type->element_bits, index);
            column[number] |= (element & low_bits(type->element_bits)) << at;
        }
        if (type->kind == KIND_PREDICATE) column[number] &= 1;
    }
}

static const uint64_t *column_of(const struct value_type *type, unsigned source, bool is_alone) {
    static struct column {
        const struct value_type *type;
        uint64_t values[CASES];
    } kept[SOURCES][2][32];
    struct column *column = kept[source][is_alone];
    while (column->type && column->type != type) column++;
    if (!column->type) fill_column(column->values, type, source, is_alone);
    column->type = type;
    return column->values;
}

void fill_sources(const struct form *form, struct table *table) {
    unsigned count = 0;
    for (unsigned i = 0; i < SOURCES; i++) count += form->sources[i] != NULL;
    for (unsigned i = 0; i < SOURCES; i++)
        if (form->sources[i])
            memcpy(table->sources[i], column_of(form->sources[i], i, count == 1), sizeof table->sources[i]);
    for (unsigned i = 0; i < RESULTS; i++)
        if (form->results[i]) memset(table->results[i], 0, sizeof table->results[i]);
}

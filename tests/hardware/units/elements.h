// Random elements for the trials of matrix products, and loops over lists of their types and shapes.
#pragma once

#include "base/words.h"
#include "tests/hardware/units/trial.h"

#include <string.h>

#define each_word(name, list)                                                                                          \
    for (char name[32], *name##_rest = (char *)(list); take_word((const char **)&name##_rest, name);)

static inline bool take_word(const char **list, char *copy) {
    struct word word;
    if (!next_word(list, &word)) return false;
    *(char *)mempcpy(copy, word.text, word.length) = 0;
    return true;
}

static const struct element {
    const char *name;
    unsigned bits, exponent_bits;
} elements[] = {
    {"f16", 16, 5}, {"bf16", 16, 8}, {"tf32", 32, 8}, {"f32", 32, 8}, {"f64", 64, 11}, {"e4m3", 8, 4}, {"e5m2", 8, 5},
    {"s32", 32, 0}, {"s8", 8, 0},    {"u8", 8, 0},    {"s4", 4, 0},   {"u4", 4, 0},    {"b1", 1, 0},
};

static inline struct element element_named(const char *name) {
    const struct element *element = elements;
    while (strcmp(element->name, name)) element++;
    return *element;
}

enum flavour { SHORT, NEAR_ONE, WIDE, TINY, HUGE, SPECIAL, MOSTLY_ZERO, POSITIVE_MAXIMA, FLAVOURS };

static inline uint64_t random_element(struct element type, enum flavour flavour, bool is_addend) {
    unsigned e = type.exponent_bits, f = type.bits - 1 - e, bias = low_bits(e) / 2, top = low_bits(e);
    if (!e && is_addend && flavour >= HUGE) return INT32_MAX + (uint64_t)((int32_t)random_word() >> (14 + flavour * 2));
    if (!e) return random_word();
    uint64_t sign = UINT64_C(1) << (type.bits - 1), near_one = random_float(e, f, bias - 2, bias + 2);
    bool is_narrow = e < 8 || is_addend; // otherwise it is the products that should reach the ends of the range
    switch (flavour) {
    case SHORT: return near_one & ~low_bits(f - 1);
    case WIDE: return random_float(e, f, bias - MIN(bias, 12), bias + MIN(bias - 1, 6));
    case TINY: return is_narrow ? random_float(e, f, 0, 4) : random_float(e, f, bias / 2 - 12, bias / 2 + 1);
    case HUGE:
        return is_addend ? random_float(e, f, top - 3, top - 1)
                         : random_float(e, f, bias + bias / 2 - 3, bias + bias / 2);
    case SPECIAL: {
        const uint64_t specials[] = {0, (uint64_t)top << f,       sign - 1,
                                     1, random_float(e, f, 0, 0), (uint64_t)top << f | 1};
        return random_word() % 16 ? near_one : specials[random_word() % COUNT_OF(specials)] | (near_one & sign);
    }
    case MOSTLY_ZERO: return random_word() % 4 ? near_one & sign : random_float(e, f, 0, bias + 4);
    case POSITIVE_MAXIMA: return (uint64_t)bias << f | (low_bits(f) - random_word() % 2);
    default: return near_one;
    }
}

static inline void fill_with_elements(uint8_t *to, unsigned bytes, const char *type, enum flavour flavour,
                                      bool is_addend) {
    struct element element = element_named(type);
    for (unsigned i = 0, step = divide_up(element.bits, 8); i < bytes; i += step) {
        uint64_t value = random_element(element, flavour, is_addend);
        memcpy(to + i, &value, step);
    }
}

// A word, which was zero, that says where a sparse matrix has its elements.
static inline void fill_with_metadata(uint8_t *to, bool is_tf32) {
    static const uint8_t pairs[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
    for (unsigned i = 0; i < 8; i++) to[i / 2] |= pairs[random_word() % (is_tf32 ? 2 : 6)] << 4 * (i % 2);
}

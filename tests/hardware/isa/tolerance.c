// How far an approximate instruction's result may be from the hardware's: the error that the PTX ISA allows it.
// Infinities, NaNs and the results for zeros, infinities and NaNs must be the hardware's own bits.
#include "base/bits.h"
#include "tests/hardware/isa/isa.h"

#include <math.h>
#include <string.h>

static const struct bound {
    const char *prefix;
    unsigned ulps;
    double absolute; // also allowed
} bounds[] = {
    {"rcp.approx.ftz.f64", 1, 0},
    {"rsqrt.approx.ftz.f64", 1, 0},
    {"rsqrt.approx.f64", 2, 0},
    {"tanh.approx.f32", 1 << 13, 0}, // a relative 2^-11
    {"tanh", 1, 0},
    {"ex2.approx.f16", 1, 0},
    {"ex2.approx.ftz.bf16", 1, 0},
    {"sin", 0, 0x1.6ap-21},
    {"cos", 0, 0x1.6ap-21},
    {"lg2", 4, 0x1p-22},
    {"rcp", 1, 0},
    {"sqrt", 1, 0},
    {"", 2, 0},
};

static uint64_t magnitude_of(const struct value_type *type, uint64_t bits) {
    return bits & low_bits(type->element_bits - 1);
}

static bool is_finite(const struct value_type *type, uint64_t bits) {
    return (magnitude_of(type, bits) | low_bits(type->fraction_bits)) != low_bits(type->element_bits - 1);
}

static bool is_special(const struct value_type *type, uint64_t bits) {
    return !magnitude_of(type, bits) || !is_finite(type, bits);
}

static bool is_within(const struct form *form, uint64_t a, uint64_t b) {
    const struct value_type *type = form->results[0];
    const struct bound *bound = bounds;
    while (strncmp(form->text, bound->prefix, strlen(bound->prefix)) != 0) bound++;
    if (!is_finite(type, a) || !is_finite(type, b)) return false;
    uint64_t unit = strstr(form->text, "ftz.f64") ? UINT64_C(1) << 32 : 1; // these compute the high word alone
    if (MAX(a, b) - MIN(a, b) <= bound->ulps * unit) return (a ^ b) % unit == 0;
    return bound->absolute > 0 && fabs((double)bits_float(a) - bits_float(b)) <= bound->absolute;
}

bool is_close(const struct form *form, const struct table *table, unsigned number, uint64_t expected) {
    const struct value_type *type = form->results[0];
    uint64_t mask = low_bits(type->element_bits);
    for (unsigned at = 0; at < type->register_bits; at += type->element_bits) {
        uint64_t ours = table->results[0][number] >> at & mask, theirs = expected >> at & mask;
        bool must_be_exact = false;
        for (unsigned i = 0; form->sources[i]; i++) must_be_exact |= is_special(type, table->sources[i][number] >> at);
        if (ours != theirs && (must_be_exact || !is_within(form, ours, theirs))) return false;
    }
    return true;
}

// Sobol's quasirandom sequences, in both C and OpenCL C.
#ifndef RAND_SOBOL_H
#define RAND_SOBOL_H

#ifndef __OPENCL_VERSION__
#include "libraries/rand/distributions.h"
#endif

// Numbers of 32 bits are in the upper half.
struct dimension {
    ulong scramble, directions[64];
};

// The points that one call gives. Its results are all of their first coordinates, then all second ones, and so on.
struct points {
    ulong first, count;
};

// The normal number below 0 that has this share under it. The guess is formula 26.2.22 of Abramowitz and Stegun, and
// each step of Halley's method triples its digits.
static inline double lower_quantile(double share) {
    double t = sqrt(-2 * log(share)), x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
    for (int step = 0; step < 2; step++) {
        double ratio = (erfc(-x * M_SQRT1_2) / 2 - share) * sqrt(2 * M_PI) * exp(x * x / 2);
        x -= ratio / (1 + x * ratio / 2);
    }
    return x;
}

static inline double normal_of(ulong bits, int width) {
    bool is_upper = bits > 1UL << (width - 1);
    ulong from_end = is_upper ? (1UL << width) - 1 - bits : bits;
    double quantile = lower_quantile(((double)from_end + 0.5) / (double)(1UL << width));
    return is_upper ? -quantile : quantile;
}

static inline void put_coordinate(bool is_long, enum distribution which, struct order order, struct points points,
                                  ulong at, GLOBAL const struct dimension *dimensions,
                                  GLOBAL const struct column *table, GLOBAL void *results) {
    GLOBAL const struct dimension *dimension = dimensions + at / points.count;
    ulong index = points.first + at % points.count, bits = dimension->scramble;
    if (!is_long) index = (uint)index;
    for (ulong gray = index ^ index >> 1, i = 0; gray; gray >>= 1, i++)
        if (gray & 1) bits ^= dimension->directions[i];
    if (which == LONG_BITS) {
        ((GLOBAL ulong *)results)[at] = bits;
        return;
    }
    uint word = bits >> 32;
    bool takes_53 = is_long && (is_double(which) || which == POISSON_BY_SEARCH);
    double value = which == BITS          ? word
                   : starts_normal(which) ? takes_53 ? normal_of(bits >> 11, 53) : normal_of(word, 32)
                   : which == UNIFORM ? float_fraction(word)
                   : takes_53             ? fraction_of_53_bits(bits >> 11)
                                          : word_fraction(word);
    put(which, order, table, results, at, value);
}

#endif

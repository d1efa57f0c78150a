// From random words to cuRAND's distributions. This is both C and OpenCL C, as a generator may be on either side.
#ifndef RAND_DISTRIBUTIONS_H
#define RAND_DISTRIBUTIONS_H

#ifndef __OPENCL_VERSION__
#include <stdbool.h>
#include <sys/types.h>
#include <tgmath.h>
#define GLOBAL
#define QUICK_SIN sinf
#define QUICK_COS cosf
#define SIN_PI(half_turns) sin(M_PI *(half_turns))
#define COS_PI(half_turns) cos(M_PI *(half_turns))
#else
#define GLOBAL global
#define QUICK_SIN native_sin
#define QUICK_COS native_cos
#define SIN_PI sinpi
#define COS_PI cospi
#endif

// X(NAME, its name in a kernel's, bytes of a number)
#define DISTRIBUTIONS(X)                                                                                               \
    X(BITS, "bits", 4)                                                                                                 \
    X(LONG_BITS, "long_bits", 8)                                                                                       \
    X(UNIFORM, "uniform", 4)                                                                                           \
    X(UNIFORM_DOUBLE, "uniform_double", 8)                                                                             \
    X(NORMAL, "normal", 4)                                                                                             \
    X(NORMAL_DOUBLE, "normal_double", 8)                                                                               \
    X(LOG_NORMAL, "log_normal", 4)                                                                                     \
    X(LOG_NORMAL_DOUBLE, "log_normal_double", 8)                                                                       \
    X(POISSON_BY_TABLE, "poisson", 4)                                                                                  \
    X(POISSON_BY_SEARCH, "poisson_by_search", 4)                                                                       \
    X(POISSON_AS_NORMAL, "poisson_as_normal", 4)
#define DISTRIBUTION_NAME(name, text, bytes) name,
enum distribution { DISTRIBUTIONS(DISTRIBUTION_NAME) };

// What one call asks for.
struct order {
    ulong count;
    double mean, deviation;
    uint least, columns; // of a table
};

// Walker's table has a column for each likely value. A fraction that falls in it takes that value if it is below the
// cut, and else the alias. Both count from the least. In a table that is searched instead, a cut is the chance of
// that value or less, and so the results keep the order of the fractions.
struct column {
    double cut;
    ulong alias;
};

static inline bool is_double(enum distribution which) {
    return which == UNIFORM_DOUBLE || which == NORMAL_DOUBLE || which == LOG_NORMAL_DOUBLE;
}

static inline bool starts_normal(enum distribution which) {
    return which == NORMAL || which == NORMAL_DOUBLE || which == LOG_NORMAL || which == LOG_NORMAL_DOUBLE ||
           which == POISSON_AS_NORMAL;
}

// Fractions lie above 0, and reach 1.
static inline float float_fraction(uint word) { return (float)word * 0x1p-32F + 0x1p-33F; }
static inline double word_fraction(uint word) { return word * 0x1p-32 + 0x1p-32; }
static inline double fraction_of_53_bits(ulong bits) { return (double)bits * 0x1p-53 + 0x1p-54; }

// Box and Muller's two normal numbers from two fractions.
static inline void float_normals(float size, float turn, double pair[2]) {
    float radius = sqrt(-2 * log(size)), angle = turn * (float)(2 * M_PI);
    pair[0] = radius * QUICK_SIN(angle);
    pair[1] = radius * QUICK_COS(angle);
}

static inline void double_normals(double size, double turn, double pair[2]) {
    double radius = sqrt(-2 * log(size));
    pair[0] = radius * SIN_PI(2 * turn);
    pair[1] = radius * COS_PI(2 * turn);
}

static inline uint look_up(struct order order, GLOBAL const struct column *table, double fraction) {
    uint column = (uint)(fraction * order.columns);
    if (column == order.columns) column--;
    return order.least + (fraction < table[column].cut ? column : (uint)table[column].alias);
}

static inline uint search(struct order order, GLOBAL const struct column *table, double fraction) {
    uint low = 0, high = order.columns - 1;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (table[middle].cut < fraction)
            low = middle + 1;
        else
            high = middle;
    }
    return order.least + low;
}

// Stores one result, from the word, the fraction or the standard normal number that it starts as.
static inline void put(enum distribution which, struct order order, GLOBAL const struct column *table,
                       GLOBAL void *results, ulong at, double value) {
    GLOBAL uint *wholes = (GLOBAL uint *)results;
    GLOBAL float *floats = (GLOBAL float *)results;
    GLOBAL double *doubles = (GLOBAL double *)results;
    float scaled_float = (float)order.mean + (float)order.deviation * (float)value;
    double scaled = order.mean + order.deviation * value;
    switch (which) {
    case UNIFORM: floats[at] = (float)value; break;
    case UNIFORM_DOUBLE: doubles[at] = value; break;
    case NORMAL: floats[at] = scaled_float; break;
    case NORMAL_DOUBLE: doubles[at] = scaled; break;
    case LOG_NORMAL: floats[at] = exp(scaled_float); break;
    case LOG_NORMAL_DOUBLE: doubles[at] = exp(scaled); break;
    case POISSON_BY_TABLE: wholes[at] = look_up(order, table, value); break;
    case POISSON_BY_SEARCH: wholes[at] = search(order, table, value); break;
    case POISSON_AS_NORMAL: wholes[at] = (uint)round(order.mean + order.deviation * (float)value); break;
    default: wholes[at] = (uint)value;
    }
}

#endif

// Tables of the Poisson distribution, for our kernels and for a program's own calls of curand_discrete.
#include "libraries/rand/rand.h"
#include "libraries/runtime.h"

#include <stddef.h>

enum { LARGEST_MEAN = 400000, NORMAL_FROM = 2000, SOBOL32_SEARCH_FROM = 10, SOBOL32_NORMAL_ABOVE = 8000 };

rand_status check_poisson_mean(double mean, const char *call) {
    if (mean > 0 && mean <= LARGEST_MEAN) return RAND_OK;
    return rand_refuse(call, RAND_OUT_OF_RANGE, "lambda must be above 0 and at most %d, not %g", LARGEST_MEAN, mean);
}

enum distribution poisson_method(const struct generator_type *type, double mean) {
    bool is_sobol32 = type->is_quasi && !type->is_long;
    if (is_sobol32 ? mean > SOBOL32_NORMAL_ABOVE : mean >= NORMAL_FROM) return POISSON_AS_NORMAL;
    return type->is_long || (is_sobol32 && mean >= SOBOL32_SEARCH_FROM) ? POISSON_BY_SEARCH : POISSON_BY_TABLE;
}

static double chance_of(unsigned value, double mean) {
    int sign;
    return exp(value * log(mean) - mean - lgamma_r(value + 1.0, &sign));
}

// Each column that is short is filled up from the last that has too much, until none can be. That order is cuRAND's.
static void level(struct column *table, double *chances, unsigned count) {
    double full = 1.0 / count;
    unsigned givers = count;
    for (bool has_filled = true; has_filled;) {
        has_filled = false;
        for (unsigned i = 0; i < count; i++) {
            while (givers && chances[givers - 1] < full) givers--;
            if (!givers || chances[i] >= full || table[i].alias != i) continue;
            table[i] = (struct column){i * full + chances[i], givers - 1};
            chances[givers - 1] -= full - chances[i];
            has_filled = true;
        }
    }
}

// It has every value whose chance is above 0 as a double.
struct column *make_poisson_table(enum distribution method, struct order *order) {
    unsigned least = (unsigned)order->mean, most = least;
    while (least && chance_of(least - 1, order->mean) > 0) least--;
    while (chance_of(most + 1, order->mean) > 0) most++;
    order->least = least;
    order->columns = most - least + 1;
    struct column *table = NEW_ARRAY(struct column, order->columns);
    double *chances = NEW_ARRAY(double, order->columns);
    double sum = 0;
    for (unsigned i = 0; i < order->columns; i++) {
        sum += chances[i] = chance_of(least + i, order->mean);
        table[i] = (struct column){method == POISSON_BY_SEARCH ? sum : (i + 1.0) / order->columns, i};
    }
    if (method == POISSON_BY_TABLE) level(table, chances, order->columns);
    free(chances);
    return table;
}

// The three structures of curand_discrete.h, which the program's kernels read, and their arrays, in one allocation.
// The fields that are for the host stay 0.
struct discrete {
    const void *on_host, *shifted_at, *shifted_on_host;
    double deviation, mean;
    enum { BY_TABLE = 5, AS_NORMAL = 7 } method;
    unsigned is_for_host;
    struct {
        const void *histogram_at, *histogram_on_host;
        unsigned least, columns, is_for_host;
    } shifted;
    struct {
        const void *cuts_at, *cuts_on_host, *aliases_at, *aliases_on_host;
        unsigned is_for_host;
    } histogram;
    double cuts[]; // and then the aliases
};

static void lay_out(struct discrete *discrete, const char *at, struct order order, const struct column *table) {
    *discrete = (struct discrete){
        .shifted_at = at + offsetof(struct discrete, shifted),
        .deviation = sqrt(order.mean),
        .mean = order.mean,
        .method = table ? BY_TABLE : AS_NORMAL,
        .shifted = {at + offsetof(struct discrete, histogram), .least = order.least, .columns = order.columns},
        .histogram = {at + offsetof(struct discrete, cuts),
                      .aliases_at = at + offsetof(struct discrete, cuts) + order.columns * sizeof(double)},
    };
    uint32_t *aliases = (uint32_t *)(discrete->cuts + order.columns);
    for (unsigned i = 0; table && i < order.columns; i++) discrete->cuts[i] = table[i].cut, aliases[i] = table[i].alias;
}

EXPORT rand_status curandCreatePoissonDistribution(double mean, void **result) {
    if (!result) return rand_refuse(__func__, RAND_NOT_INITIALIZED, "the pointer for the distribution is NULL");
    if (check_poisson_mean(mean, __func__)) return RAND_OUT_OF_RANGE;
    struct order order = {.mean = mean};
    struct column *table = mean < NORMAL_FROM ? make_poisson_table(POISSON_BY_TABLE, &order) : NULL;
    size_t bytes = sizeof(struct discrete) + order.columns * (sizeof(double) + sizeof(uint32_t));
    struct discrete *discrete = must_calloc(1, bytes);
    cuda_error error = cudaMalloc(result, bytes);
    if (!error) lay_out(discrete, *result, order, table);
    error = error ?: cudaMemcpyAsync(*result, discrete, bytes, ANY_DIRECTION, NULL) ?: cudaStreamSynchronize(NULL);
    free(discrete);
    free(table);
    return error ? RAND_ALLOCATION_FAILED : RAND_OK;
}

EXPORT rand_status curandDestroyDistribution(void *distribution) {
    return distribution && !cudaFree(distribution) ? RAND_OK : RAND_NOT_INITIALIZED;
}

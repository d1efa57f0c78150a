// Generators, and their settings.
#include "libraries/handles.h"
#include "libraries/rand/rand.h"
#include "libraries/runtime.h"

#include <stdarg.h>
#include <stdio.h>

enum { PSEUDO_DEFAULT = 100, MTGP32 = 141, MT19937, QUASI_DEFAULT = 200, MOST_DIMENSIONS = 20000 };

// The dynamic ordering depends on the GPU, and these are an H100's.
static const struct generator_type types[] = {
    {101, "xorwow", .algorithm = XORWOW, 4096, 4096, 2816},
    {121, "mrg32k3a", .algorithm = MRG32K3A, 81920, 4096, 270336},
    {161, "philox", .algorithm = PHILOX, 65536, 65536, 67584},
    {201, "sobol32", .is_quasi = true},
    {202, "scrambled_sobol32", .is_quasi = true, .is_scrambled = true},
    {203, "sobol64", .is_quasi = true, .is_long = true},
    {204, "scrambled_sobol64", .is_quasi = true, .is_long = true, .is_scrambled = true},
};

static struct handles generators = {.what = "a generator"};

rand_status rand_refuse(const char *call, rand_status status, const char *format, ...) {
    struct reason why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, sizeof why.text, format, arguments);
    va_end(arguments);
    say_error("%s: %s", call, why.text);
    return status;
}

bool rand_is_live(const struct generator *generator, const char *call) {
    return handles_have(&generators, generator, call);
}

void table_clear(struct table *table) {
    free(table->items);
    if (table->buffer) clReleaseMemObject(table->buffer);
    *table = (struct table){0};
}

static rand_status create(const char *call, struct generator **result, unsigned number, bool is_on_host) {
    if (!result) return rand_refuse(call, RAND_NOT_INITIALIZED, "the pointer for the generator is NULL");
    if (number == MTGP32 || number == MT19937)
        return rand_refuse(call, RAND_TYPE_ERROR, "twinwarp does not implement %s; use XORWOW, Philox or MRG32k3a",
                           number == MTGP32 ? "MTGP32" : "MT19937");
    if (number == PSEUDO_DEFAULT || number == QUASI_DEFAULT) number++;
    const struct generator_type *type = types;
    while (type->number != number)
        if (++type == types + COUNT_OF(types)) return rand_refuse(call, RAND_TYPE_ERROR, "%u is no type", number);
    if (!is_on_host && cudaFree(NULL)) return RAND_INITIALIZATION_FAILED;
    *result = NEW(struct generator);
    **result = (struct generator){type, is_on_host, .ordering = ORDER_DEFAULT, .dimensions = 1};
    handles_add(&generators, *result);
    return RAND_OK;
}

EXPORT rand_status curandCreateGenerator(struct generator **result, unsigned type) {
    return create(__func__, result, type, false);
}

EXPORT rand_status curandCreateGeneratorHost(struct generator **result, unsigned type) {
    return create(__func__, result, type, true);
}

EXPORT rand_status curandDestroyGenerator(struct generator *generator) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    handles_remove(&generators, generator);
    table_clear(&generator->state);
    table_clear(&generator->poisson);
    free(generator);
    return RAND_OK;
}

EXPORT rand_status curandSetStream(struct generator *generator, cuda_handle stream) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    generator->stream = stream;
    return RAND_OK;
}

// The next call that needs the state makes it. That takes no simulated time.
EXPORT rand_status curandGenerateSeeds(struct generator *generator) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    table_clear(&generator->state);
    return RAND_OK;
}

// As in cuRAND, the new sequence is entered as far on as the old one had got.
EXPORT rand_status curandSetPseudoRandomGeneratorSeed(struct generator *generator, uint64_t seed) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    if (generator->type->is_quasi) return rand_refuse(__func__, RAND_TYPE_ERROR, "the generator is quasirandom");
    generator->seed = seed;
    return curandGenerateSeeds(generator);
}

EXPORT rand_status curandSetGeneratorOffset(struct generator *generator, uint64_t offset) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    generator->offset = offset;
    generator->cursor = (struct cursor){0};
    return curandGenerateSeeds(generator);
}

static bool has_ordering(const struct generator *generator, enum ordering ordering) {
    if (generator->type->is_quasi) return ordering == ORDER_QUASI;
    if (ordering == ORDER_SEEDED) return generator->type->algorithm == XORWOW;
    if (ordering == ORDER_DYNAMIC) return !generator->is_on_host;
    return ordering == ORDER_BEST || ordering == ORDER_DEFAULT || ordering == ORDER_LEGACY;
}

EXPORT rand_status curandSetGeneratorOrdering(struct generator *generator, enum ordering ordering) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    if (!has_ordering(generator, ordering))
        return rand_refuse(__func__, RAND_OUT_OF_RANGE, "this generator has no ordering %u", ordering);
    generator->ordering = ordering;
    return curandGenerateSeeds(generator);
}

EXPORT rand_status curandSetQuasiRandomGeneratorDimensions(struct generator *generator, unsigned dimensions) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    if (!generator->type->is_quasi) return rand_refuse(__func__, RAND_TYPE_ERROR, "the generator is pseudorandom");
    if (!dimensions || dimensions > MOST_DIMENSIONS)
        return rand_refuse(__func__, RAND_OUT_OF_RANGE, "there can be 1 to %d, not %u", MOST_DIMENSIONS, dimensions);
    generator->dimensions = dimensions;
    return curandGenerateSeeds(generator);
}

// The calls that give numbers.
#include "base/embed.h"
#include "device/memory/memory.h"
#include "libraries/rand/rand.h"

#include <assert.h>

EMBED_TEXT(rand_distributions, "libraries/rand/distributions.h");
EMBED_TEXT(rand_pseudo, "libraries/rand/pseudo.h");
EMBED_TEXT(rand_sobol, "libraries/rand/sobol.h");
EMBED_TEXT(rand_kernel, "libraries/rand/generate.cl");
static const char *sources[] = {rand_distributions, rand_pseudo, rand_sobol, rand_kernel, NULL};
static struct stand_in stand_in = {"cuRAND", .sources = sources};

#define DISTRIBUTION_ROW(name, text, bytes) {text, bytes},
static const struct {
    const char *name;
    size_t bytes;
} distributions[] = {DISTRIBUTIONS(DISTRIBUTION_ROW)};

static struct points points_of(const struct generator *generator, struct order order) {
    return (struct points){generator->offset, order.count / generator->dimensions};
}

static void run_on_host(struct generator *generator, enum distribution which, struct order order, void *results) {
    const struct generator_type *type = generator->type;
    void *state = generator->state.items, *table = generator->poisson.items;
    if (type->is_quasi) {
        for (size_t at = 0; at < order.count; at++)
            put_coordinate(type->is_long, which, order, points_of(generator, order), at, state, table, results);
        return;
    }
    for (unsigned nth = 0; nth < busy_lanes(type->algorithm, which, order, generator->cursor); nth++)
        run_lane(type->algorithm, which, order, generator->cursor, nth, state, table, results);
}

static cl_mem on_gpu(struct call *call, struct table *table) {
    if (!table->items || call->outcome) return table->buffer;
    table->buffer = clCreateBuffer(call->context, CL_MEM_COPY_HOST_PTR, table->bytes, table->items, NULL);
    if (!call_check(call, table->buffer, CALL_FAILED, "the GPU has no room for %zu bytes", table->bytes)) return NULL;
    free(table->items);
    table->items = NULL;
    return table->buffer;
}

static enum outcome run_on_gpu(const char *call_name, struct generator *generator, enum distribution which,
                               struct order order, void *results) {
    const struct generator_type *type = generator->type;
    struct call call = call_begin(&stand_in, call_name, generator->stream, false);
    char *name = must_format("%s_%s", type->name, distributions[which].name);
    char *options =
        must_format("-DNAME=%s -DDISTRIBUTION=%d -D%s=%d", name, which, type->is_quasi ? "IS_LONG" : "ALGORITHM",
                    type->is_quasi ? type->is_long : type->algorithm);
    call.options = options;
    cl_mem output = call_borrow_array(&call, results, order.count, distributions[which].bytes);
    cl_mem state = on_gpu(&call, &generator->state), table = on_gpu(&call, &generator->poisson);
    if (type->is_quasi)
        LAUNCH(&call, name, order.count, ARGUMENT(struct order, order),
               ARGUMENT(struct points, points_of(generator, order)), ARGUMENT(cl_mem, state), ARGUMENT(cl_mem, table),
               ARGUMENT(cl_mem, output));
    else
        LAUNCH(&call, name, busy_lanes(type->algorithm, which, order, generator->cursor), ARGUMENT(struct order, order),
               ARGUMENT(struct cursor, generator->cursor), ARGUMENT(cl_mem, state), ARGUMENT(cl_mem, table),
               ARGUMENT(cl_mem, output));
    free(options);
    free(name);
    return call_end(&call);
}

static void advance(struct generator *generator, enum distribution which, struct order order) {
    if (generator->type->is_quasi) {
        generator->offset += points_of(generator, order).count;
        return;
    }
    struct cursor *cursor = &generator->cursor;
    assert(cursor->lanes);
    uint64_t each = results_per_turn(generator->type->algorithm, which), results = cursor->skipped + order.count;
    generator->offset += results / each;
    *cursor = (struct cursor){cursor->lanes, (cursor->lane + results / each) % cursor->lanes, results % each};
}

static rand_status check(const char *call, const struct generator *generator, enum distribution which, size_t count) {
    const struct generator_type *type = generator->type;
    if (which == (type->is_long ? BITS : LONG_BITS))
        return rand_refuse(call, RAND_TYPE_ERROR, "the generator's numbers have %d bits", type->is_long ? 64 : 32);
    unsigned multiple = type->is_quasi              ? generator->dimensions
                        : type->algorithm == PHILOX ? 1
                                                    : results_per_turn(type->algorithm, which);
    if (count % multiple)
        return rand_refuse(call, RAND_LENGTH_NOT_MULTIPLE, "the count must be a multiple of %u, not %zu", multiple,
                           count);
    return RAND_OK;
}

static rand_status make_state(struct generator *generator, const char *call) {
    if (generator->state.bytes) return RAND_OK;
    if (generator->type->is_quasi) return load_dimensions(generator, call);
    seed_lanes(generator);
    return RAND_OK;
}

static struct order with_poisson_table(struct generator *generator, enum distribution method, struct order order) {
    if (generator->poisson_order.mean != order.mean) {
        struct column *table = make_poisson_table(method, &order);
        table_clear(&generator->poisson);
        generator->poisson = (struct table){table, order.columns * sizeof *table, NULL};
        generator->poisson_order = order;
    }
    generator->poisson_order.count = order.count;
    return generator->poisson_order;
}

static rand_status generate(const char *call, struct generator *generator, enum distribution which, void *results,
                            struct order order) {
    if (!rand_is_live(generator, call)) return RAND_NOT_INITIALIZED;
    rand_status status = check(call, generator, which, order.count) ?: make_state(generator, call);
    if (status || !order.count) return status;
    if (which == POISSON_BY_TABLE || which == POISSON_BY_SEARCH) order = with_poisson_table(generator, which, order);
    if (!generator->is_on_host) {
        if (run_on_gpu(call, generator, which, order, results)) return RAND_LAUNCH_FAILURE;
    } else if (!results || tw_is_device_address((uintptr_t)results)) {
        return rand_refuse(call, RAND_LAUNCH_FAILURE, "the generator is the host's, and %p is not its memory", results);
    } else {
        run_on_host(generator, which, order, results);
    }
    advance(generator, which, order);
    return RAND_OK;
}

#define PLAIN(name, which)                                                                                             \
    EXPORT rand_status curand##name(struct generator *generator, void *results, size_t count) {                        \
        return generate(__func__, generator, which, results, (struct order){.count = count});                          \
    }
#define SCALED(name, which, real)                                                                                      \
    EXPORT rand_status curand##name(struct generator *generator, void *results, size_t count, real mean,               \
                                    real deviation) {                                                                  \
        return generate(__func__, generator, which, results, (struct order){count, mean, .deviation = deviation});     \
    }
PLAIN(Generate, BITS)
PLAIN(GenerateLongLong, LONG_BITS)
PLAIN(GenerateUniform, UNIFORM)
PLAIN(GenerateUniformDouble, UNIFORM_DOUBLE)
SCALED(GenerateNormal, NORMAL, float)
SCALED(GenerateNormalDouble, NORMAL_DOUBLE, double)
SCALED(GenerateLogNormal, LOG_NORMAL, float)
SCALED(GenerateLogNormalDouble, LOG_NORMAL_DOUBLE, double)

EXPORT rand_status curandGeneratePoisson(struct generator *generator, void *results, size_t count, double mean) {
    if (!rand_is_live(generator, __func__)) return RAND_NOT_INITIALIZED;
    if (check_poisson_mean(mean, __func__)) return RAND_OUT_OF_RANGE;
    return generate(__func__, generator, poisson_method(generator->type, mean), results,
                    (struct order){count, mean, .deviation = sqrt(mean)});
}

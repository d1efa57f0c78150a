// cuRAND's host API.
#pragma once

#include "libraries/call.h"
#include "libraries/rand/pseudo.h"
#include "libraries/rand/sobol.h"

typedef enum {
    RAND_OK,
    RAND_NOT_INITIALIZED = 101,
    RAND_ALLOCATION_FAILED,
    RAND_TYPE_ERROR,
    RAND_OUT_OF_RANGE,
    RAND_LENGTH_NOT_MULTIPLE,
    RAND_LAUNCH_FAILURE = 201,
    RAND_INITIALIZATION_FAILED = 203,
} rand_status;

enum ordering { ORDER_BEST = 100, ORDER_DEFAULT, ORDER_SEEDED, ORDER_LEGACY, ORDER_DYNAMIC, ORDER_QUASI = 201 };

struct generator_type {
    unsigned number; // cuRAND's
    const char *name;
    bool is_quasi;
    enum algorithm algorithm;
    unsigned lanes, legacy_lanes, dynamic_lanes; // by the ordering
    bool is_long, is_scrambled;                  // if it is quasirandom
};

// Made on the host. A generator for the GPU moves it there when it is first used, and the work that is queued or
// captured keeps it alive.
struct table {
    void *items;
    size_t bytes;
    cl_mem buffer;
};

struct generator {
    const struct generator_type *type;
    bool is_on_host;
    cuda_handle stream;
    enum ordering ordering;
    uint64_t seed;
    uint64_t offset; // where new lanes would start, or the next point; each turn or point adds 1
    unsigned dimensions;
    struct table state; // its lanes or dimensions; empty when they must be made afresh
    struct cursor cursor;
    struct table poisson; // for the last mean that needed one
    struct order poisson_order;
};

rand_status rand_refuse(const char *call, rand_status status, const char *format, ...) PRINTF_LIKE(3);
// Says so if it is not.
bool rand_is_live(const struct generator *generator, const char *call);
void table_clear(struct table *table);

// Each makes the generator's state.
void seed_lanes(struct generator *generator);
rand_status load_dimensions(struct generator *generator, const char *call);

rand_status check_poisson_mean(double mean, const char *call);
// How cuRAND would serve that mean.
enum distribution poisson_method(const struct generator_type *type, double mean);
// For either method that has one. The caller frees it, and the order gets its size.
struct column *make_poisson_table(enum distribution method, struct order *order);

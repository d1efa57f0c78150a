// The direction numbers of Sobol's sequences are a table of 20,000 dimensions. NVIDIA's library is loaded, and its
// functions that hand the table out need no GPU, so it is read from there.
#include "libraries/rand/rand.h"

#include <dlfcn.h>

enum { SET_32 = 101, SET_64 = 103 }; // each is followed by its scrambled form

static const void *ask(void *library, const char *function, bool is_long, unsigned set) {
    char *name = must_format("%s%d", function, is_long ? 64 : 32);
    rand_status (*give)(const void **table, unsigned set) = dlsym(library, name);
    free(name);
    const void *table = NULL;
    return give && give(&table, set) == RAND_OK ? table : NULL;
}

static uint64_t number_at(const void *table, bool is_long, size_t index) {
    return is_long ? ((const uint64_t *)table)[index] : (uint64_t)((const uint32_t *)table)[index] << 32;
}

rand_status load_dimensions(struct generator *generator, const char *call) {
    bool is_long = generator->type->is_long, is_scrambled = generator->type->is_scrambled;
    void *library = dlopen("libcurand.so.10", RTLD_LAZY | RTLD_NODELETE);
    unsigned set = (is_long ? SET_64 : SET_32) + is_scrambled, width = is_long ? 64 : 32;
    const void *directions = library ? ask(library, "curandGetDirectionVectors", is_long, set) : NULL;
    const void *scrambles = library ? ask(library, "curandGetScrambleConstants", is_long, set) : NULL;
    if (library) dlclose(library);
    if (!directions || !scrambles)
        return rand_refuse(
            call, RAND_INITIALIZATION_FAILED,
            "twinwarp reads Sobol's direction numbers from NVIDIA's libcurand.so.10, and cannot find it");
    struct dimension *dimensions = NEW_ARRAY(struct dimension, generator->dimensions);
    for (size_t i = 0; i < generator->dimensions; i++) {
        dimensions[i].scramble = is_scrambled ? number_at(scrambles, is_long, i) : 0;
        for (size_t bit = 0; bit < width; bit++)
            dimensions[i].directions[bit] = number_at(directions, is_long, i * width + bit);
    }
    generator->state = (struct table){dimensions, generator->dimensions * sizeof *dimensions, NULL};
    return RAND_OK;
}

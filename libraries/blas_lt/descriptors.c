// cuBLASLt's handles, descriptors and choice of algorithms. There is one algorithm, which picks its own kernel.
#include "libraries/blas_lt/lt.h"

#include <string.h>

struct attribute {
    unsigned number;
    size_t offset, bytes;
};

static blas_status find_attribute(const char *call, const struct attribute *attributes, unsigned number,
                                  const struct attribute **found) {
    for (*found = attributes; (*found)->bytes; ++*found)
        if ((*found)->number == number) return BLAS_SUCCESS;
    say_error("%s: twinwarp knows no attribute %u", call, number);
    return BLAS_INVALID_VALUE;
}

static blas_status refuse_size(const char *call, const struct attribute *attribute, size_t bytes) {
    say_error("%s: the attribute %u has %zu bytes, not %zu", call, attribute->number, attribute->bytes, bytes);
    return BLAS_INVALID_VALUE;
}

static blas_status set(const char *call, const struct attribute *attributes, void *object, unsigned number,
                       const void *value, size_t bytes) {
    const struct attribute *attribute;
    if (!object || !value || find_attribute(call, attributes, number, &attribute)) return BLAS_INVALID_VALUE;
    if (bytes != attribute->bytes) return refuse_size(call, attribute, bytes);
    memcpy((char *)object + attribute->offset, value, bytes);
    return BLAS_SUCCESS;
}

// A size of 0 asks for the size.
static blas_status get(const char *call, const struct attribute *attributes, const void *object, unsigned number,
                       void *value, size_t bytes, size_t *written) {
    const struct attribute *attribute;
    if (!object || (bytes ? !value : !written) || find_attribute(call, attributes, number, &attribute))
        return BLAS_INVALID_VALUE;
    if (bytes && bytes != attribute->bytes) return refuse_size(call, attribute, bytes);
    if (bytes) memcpy(value, (const char *)object + attribute->offset, bytes);
    if (written) *written = attribute->bytes;
    return BLAS_SUCCESS;
}

#define START(number, type, field, start) .field = (start),
#define ROW(number, type, field, start) {number, offsetof(described, field), sizeof(type)},
#define ATTRIBUTES(name, kind, list, room)                                                                             \
    _Static_assert(sizeof(struct kind) <= (room), "it must fit the program's own memory");                             \
    static const struct kind fresh_##kind = {list(START)};                                                             \
    static const struct attribute *attributes_of_##kind(void) {                                                        \
        typedef struct kind described;                                                                                 \
        static const struct attribute attributes[] = {list(ROW){0}};                                                   \
        return attributes;                                                                                             \
    }                                                                                                                  \
    EXPORT blas_status cublasLt##name##SetAttribute(void *object, unsigned number, const void *value, size_t bytes) {  \
        return set(__func__, attributes_of_##kind(), object, number, value, bytes);                                    \
    }                                                                                                                  \
    EXPORT blas_status cublasLt##name##GetAttribute(const void *object, unsigned number, void *value, size_t bytes,    \
                                                    size_t *written) {                                                 \
        return get(__func__, attributes_of_##kind(), object, number, value, bytes, written);                           \
    }
ATTRIBUTES(MatrixLayout, layout, LAYOUT_ATTRIBUTES, 64)
ATTRIBUTES(MatmulDesc, matmul, MATMUL_ATTRIBUTES, 256)
ATTRIBUTES(MatmulPreference, preference, PREFERENCE_ATTRIBUTES, 64)
ATTRIBUTES(MatmulAlgoConfig, algorithm, ALGORITHM_ATTRIBUTES, 64)

EXPORT blas_status cublasLtMatrixLayoutInit_internal(struct layout *layout, size_t room, enum data_type type,
                                                     int64_t rows, int64_t columns, int64_t pitch) {
    if (!layout || room < sizeof *layout) return BLAS_ALLOC_FAILED;
    *layout = fresh_layout;
    layout->type = type, layout->rows = rows, layout->columns = columns, layout->pitch = pitch;
    return BLAS_SUCCESS;
}

EXPORT blas_status cublasLtMatmulDescInit_internal(struct matmul *matmul, size_t room, unsigned compute,
                                                   enum data_type scalar_type) {
    if (!matmul || room < sizeof *matmul) return BLAS_ALLOC_FAILED;
    *matmul = fresh_matmul;
    matmul->compute = compute, matmul->scalar_type = scalar_type;
    return BLAS_SUCCESS;
}

EXPORT blas_status cublasLtMatmulPreferenceInit_internal(struct preference *preference, size_t room) {
    if (!preference || room < sizeof *preference) return BLAS_ALLOC_FAILED;
    *preference = fresh_preference;
    return BLAS_SUCCESS;
}

#define CREATE(name, made, ...)                                                                                        \
    ((made) ? cublasLt##name##Init_internal(*(made) = must_calloc(1, sizeof **(made)), sizeof **(made), ##__VA_ARGS__) \
            : BLAS_INVALID_VALUE)

EXPORT blas_status cublasLtMatrixLayoutCreate(struct layout **made, enum data_type type, int64_t rows, int64_t columns,
                                              int64_t pitch) {
    return CREATE(MatrixLayout, made, type, rows, columns, pitch);
}

EXPORT blas_status cublasLtMatmulDescCreate(struct matmul **made, unsigned compute, enum data_type scalar_type) {
    return CREATE(MatmulDesc, made, compute, scalar_type);
}

EXPORT blas_status cublasLtMatmulPreferenceCreate(struct preference **made) { return CREATE(MatmulPreference, made); }

// A handle holds nothing, since one of cuBLAS's may stand in its place.
EXPORT blas_status cublasLtCreate(void **handle) {
    if (handle) *handle = NEW(char);
    return handle ? BLAS_SUCCESS : BLAS_INVALID_VALUE;
}

#define DESTROY(name)                                                                                                  \
    EXPORT blas_status cublasLt##name##Destroy(void *object) {                                                         \
        free(object);                                                                                                  \
        return BLAS_SUCCESS;                                                                                           \
    }
DESTROY()
DESTROY(MatrixLayout)
DESTROY(MatmulDesc)
DESTROY(MatmulPreference)

struct heuristic {
    union {
        struct algorithm algorithm;
        uint64_t room[8];
    };
    size_t workspace_bytes;
    blas_status state;
    float waves;
    int reserved[4];
};

#define PROBLEM                                                                                                        \
    const void *handle, const struct matmul *matmul, const struct layout *a, const struct layout *b,                   \
        const struct layout *c, const struct layout *d

EXPORT blas_status cublasLtMatmulAlgoGetHeuristic(PROBLEM, const struct preference *preference, int wanted,
                                                  struct heuristic *results, int *count) {
    if (!preference || wanted <= 0 || !results || !count) return BLAS_INVALID_VALUE;
    blas_status status = check_problem(__func__, handle, (struct problem){matmul, a, b, c, d});
    *count = status == BLAS_SUCCESS;
    *results = (struct heuristic){.algorithm = fresh_algorithm, .state = status, .waves = 1};
    results->workspace_bytes = MIN(preference->workspace_bytes, MOST_SCRATCH_BYTES); // all that may speed it up
    return status;
}

EXPORT blas_status cublasLtMatmulAlgoCheck(PROBLEM, const struct algorithm *algorithm, struct heuristic *result) {
    if (!algorithm || !result) return BLAS_INVALID_VALUE;
    result->workspace_bytes = 0;
    result->waves = 1;
    return result->state = check_problem(__func__, handle, (struct problem){matmul, a, b, c, d});
}

#define TYPES                                                                                                          \
    const void *handle, unsigned compute, enum data_type scalar_type, enum data_type a, enum data_type b,              \
        enum data_type c, enum data_type d

EXPORT blas_status cublasLtMatmulAlgoGetIds(TYPES, int wanted, int *ids, int *count) {
    (void)scalar_type, (void)c;
    if (!handle) return BLAS_NOT_INITIALIZED;
    if (wanted <= 0 || !ids || !count) return BLAS_INVALID_VALUE;
    *ids = fresh_algorithm.id;
    *count = is_known_mixture(__func__, a, b, d, compute);
    return BLAS_SUCCESS;
}

EXPORT blas_status cublasLtMatmulAlgoInit(TYPES, int id, struct algorithm *algorithm) {
    (void)scalar_type, (void)c;
    if (!handle) return BLAS_NOT_INITIALIZED;
    if (!algorithm || id < 0) return BLAS_INVALID_VALUE;
    *algorithm = fresh_algorithm;
    algorithm->id = id;
    return is_known_mixture(__func__, a, b, d, compute) ? BLAS_SUCCESS : BLAS_NOT_SUPPORTED;
}

// cuBLAS's handles and helpers.
#include "libraries/blas/blas.h"
#include "libraries/handles.h"
#include "libraries/runtime.h"

enum { VERSION_MAJOR = 13, PROPERTIES = 3, MATH_MODES = 32 };

static struct handles contexts = {.what = "a handle from cublasCreate"};

bool blas_is_live(const struct blas_context *context, const char *call) {
    return handles_have(&contexts, context, call);
}

EXPORT blas_status cublasCreate_v2(struct blas_context **context) {
    if (!context) return BLAS_INVALID_VALUE;
    if (cudaFree(NULL)) return BLAS_NOT_INITIALIZED;
    handles_add(&contexts, *context = NEW(struct blas_context));
    return BLAS_SUCCESS;
}

EXPORT blas_status cublasDestroy_v2(struct blas_context *context) {
    if (!blas_is_live(context, __func__)) return BLAS_NOT_INITIALIZED;
    handles_remove(&contexts, context);
    free(context);
    return BLAS_SUCCESS;
}

// The mode of atomics only allows results that do not repeat, so it changes nothing.
#define SETTING(name, type, field, is_valid)                                                                           \
    EXPORT blas_status cublasSet##name(struct blas_context *context, type value) {                                     \
        if (!blas_is_live(context, __func__)) return BLAS_NOT_INITIALIZED;                                             \
        if (!(is_valid)) return BLAS_INVALID_VALUE;                                                                    \
        context->field = value;                                                                                        \
        return BLAS_SUCCESS;                                                                                           \
    }                                                                                                                  \
    EXPORT blas_status cublasGet##name(struct blas_context *context, type *value) {                                    \
        if (!blas_is_live(context, __func__)) return BLAS_NOT_INITIALIZED;                                             \
        if (value) *value = context->field;                                                                            \
        return value ? BLAS_SUCCESS : BLAS_INVALID_VALUE;                                                              \
    }
SETTING(Stream_v2, cuda_handle, stream, true)
SETTING(PointerMode_v2, unsigned, scalars_are_on_device, value <= 1)
SETTING(MathMode, unsigned, math_mode, value < MATH_MODES)
SETTING(AtomicsMode, unsigned, atomics_mode, value <= 1)

// Each call allocates what it needs.
EXPORT blas_status cublasSetWorkspace_v2(struct blas_context *context) {
    return blas_is_live(context, __func__) ? BLAS_SUCCESS : BLAS_NOT_INITIALIZED;
}

EXPORT blas_status cublasGetProperty(unsigned which, int *value) {
    if (!value || which >= PROPERTIES) return BLAS_INVALID_VALUE;
    *value = which ? 0 : VERSION_MAJOR;
    return BLAS_SUCCESS;
}

EXPORT blas_status cublasGetVersion_v2(const struct blas_context *context, int *version) {
    (void)context;
    if (version) *version = VERSION_MAJOR * 10000;
    return version ? BLAS_SUCCESS : BLAS_INVALID_VALUE;
}

#define STATUS_NAME(name, number, text) [number] = "CUBLAS_STATUS_" #name,
#define STATUS_TEXT(name, number, text) [number] = (text),
#define DESCRIPTION(function, row)                                                                                     \
    EXPORT const char *function(blas_status status) {                                                                  \
        static const char *const texts[] = {BLAS_STATUSES(row)};                                                       \
        return status < COUNT_OF(texts) && texts[status] ? texts[status] : "unrecognized status";                      \
    }
DESCRIPTION(cublasGetStatusName, STATUS_NAME)
DESCRIPTION(cublasGetStatusString, STATUS_TEXT)

static blas_status copy(int rows, int columns, size_t bytes, const void *from, int from_pitch, void *to, int to_pitch,
                        cuda_handle stream, bool waits) {
    if (rows < 0 || columns < 0 || (ssize_t)bytes <= 0 || from_pitch <= 0 || to_pitch <= 0) return BLAS_INVALID_VALUE;
    if (!rows || !columns) return BLAS_SUCCESS;
    bool is_packed = from_pitch == rows && to_pitch == rows;
    cuda_error error = is_packed ? cudaMemcpyAsync(to, from, bytes * rows * columns, ANY_DIRECTION, stream)
                                 : cudaMemcpy2DAsync(to, bytes * to_pitch, from, bytes * from_pitch, bytes * rows,
                                                     columns, ANY_DIRECTION, stream);
    return error || (waits && cudaStreamSynchronize(stream)) ? BLAS_MAPPING_ERROR : BLAS_SUCCESS;
}

#define COPIES(way, suffix, stream, waits, ...)                                                                        \
    EXPORT blas_status cublas##way##Vector##suffix(int count, int bytes, const void *from, int from_step, void *to,    \
                                                   int to_step, ##__VA_ARGS__) {                                       \
        return count < 0 ? BLAS_MAPPING_ERROR : copy(1, count, bytes, from, from_step, to, to_step, stream, waits);    \
    }                                                                                                                  \
    EXPORT blas_status cublas##way##Matrix##suffix(int rows, int columns, int bytes, const void *from, int from_pitch, \
                                                   void *to, int to_pitch, ##__VA_ARGS__) {                            \
        return copy(rows, columns, bytes, from, from_pitch, to, to_pitch, stream, waits);                              \
    }
COPIES(Set, , NULL, true)
COPIES(Get, , NULL, true)
COPIES(Set, Async, stream, false, cuda_handle stream)
COPIES(Get, Async, stream, false, cuda_handle stream)

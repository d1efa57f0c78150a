// What cuBLAS and cuBLASLt return.
#pragma once

#include "libraries/call.h"

#define BLAS_STATUSES(X)                                                                                               \
    X(SUCCESS, 0, "success")                                                                                           \
    X(NOT_INITIALIZED, 1, "there is no such handle")                                                                   \
    X(ALLOC_FAILED, 3, "out of memory")                                                                                \
    X(INVALID_VALUE, 7, "an argument is not valid")                                                                    \
    X(ARCH_MISMATCH, 8, "the GPU lacks a feature")                                                                     \
    X(MAPPING_ERROR, 11, "a copy failed")                                                                              \
    X(EXECUTION_FAILED, 13, "a kernel could not run")                                                                  \
    X(INTERNAL_ERROR, 14, "an internal error")                                                                         \
    X(NOT_SUPPORTED, 15, "not supported")                                                                              \
    X(LICENSE_ERROR, 16, "a licence is missing")
#define ENUMERATOR(name, number, text) BLAS_##name = (number),
typedef enum { BLAS_STATUSES(ENUMERATOR) } blas_status;
#undef ENUMERATOR

static inline blas_status blas_status_of(enum outcome outcome) {
    return outcome == CALL_OK ? BLAS_SUCCESS : outcome == CALL_INVALID ? BLAS_INVALID_VALUE : BLAS_EXECUTION_FAILED;
}

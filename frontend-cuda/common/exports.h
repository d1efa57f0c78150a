// Defines the runtime's entry points. One library serves programs built with CUDA 12 and with CUDA 13, so each name is
// exported under both symbol versions, and is listed in a table from which static runtimes are patched.
#pragma once

#include "base/util.h"
#include "frontend-cuda/common/abi.h"

struct entry_point {
    const char *name;
    uintptr_t major;
    void (*function)(void);
};

#define ENTRY_POINT(name, major, function, binding)                                                                    \
    __asm__(".symver " #function "," #name binding "libcudart.so." #major);                                            \
    __attribute__((used, section("cuda_entry_points"),                                                                 \
                   aligned(8))) static const struct entry_point entry_##major##_##name = {#name, major,                \
                                                                                          (void (*)(void))(function)}

// Exports `function`, which this file defines, as `name`.
#define EXPORT_12(name, function) ENTRY_POINT(name, 12, function, "@")
#define EXPORT_13(name, function) ENTRY_POINT(name, 13, function, "@@")
#define EXPORT_AS(name, function)                                                                                      \
    EXPORT_12(name, function);                                                                                         \
    EXPORT_13(name, function)

// These begin the definition of an entry point. Its C name has a prefix of four characters: api_, v12_ or v13_.
#define DEFINE_ENTRY(exporter, type, name, function, ...)                                                              \
    EXPORT type function(__VA_ARGS__);                                                                                 \
    exporter(name, function);                                                                                          \
    type function(__VA_ARGS__)
#define API_RETURNING(type, name, ...) DEFINE_ENTRY(EXPORT_AS, type, name, api_##name, __VA_ARGS__)
#define API(name, ...) API_RETURNING(cuda_error, name, __VA_ARGS__)
#define API_12(name, ...) DEFINE_ENTRY(EXPORT_12, cuda_error, name, v12_##name, __VA_ARGS__)
#define API_13(name, ...) DEFINE_ENTRY(EXPORT_13, cuda_error, name, v13_##name, __VA_ARGS__)

// Defines the twin that nvcc --default-stream per-thread calls, given the suffix of its name and the parameters' types.
#define PER_THREAD(name, suffix, ...) DEFINE_TWIN(EXPORT_AS, name##suffix, api_##name, api_##name##suffix, __VA_ARGS__)
#define PER_THREAD_12(name, ...) DEFINE_TWIN(EXPORT_12, name##_ptsz, v12_##name, v12_##name##_ptsz, __VA_ARGS__)
#define PER_THREAD_13(name, ...) DEFINE_TWIN(EXPORT_13, name##_ptsz, v13_##name, v13_##name##_ptsz, __VA_ARGS__)
#define DEFINE_TWIN(exporter, name, plain, twin, ...)                                                                  \
    DEFINE_ENTRY(exporter, cuda_error, name, twin, NUMBERED(TYPE_AND_NAME, __VA_ARGS__)) {                             \
        this_thread.has_own_default_stream = true;                                                                     \
        cuda_error error = plain(NUMBERED(NAME_ALONE, __VA_ARGS__));                                                   \
        this_thread.has_own_default_stream = false;                                                                    \
        return error;                                                                                                  \
    }                                                                                                                  \
    _Static_assert(true, "takes the semicolon")

#define TYPE_AND_NAME(type, name) type name
#define NAME_ALONE(type, name) name
#define NUMBERED(f, ...) TENTH(__VA_ARGS__, N9, N8, N7, N6, N5, N4, N3, N2, N1, )(f, __VA_ARGS__)
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define N1(f, type) f(type, p1)
#define N2(f, type, ...) f(type, p2), N1(f, __VA_ARGS__)
#define N3(f, type, ...) f(type, p3), N2(f, __VA_ARGS__)
#define N4(f, type, ...) f(type, p4), N3(f, __VA_ARGS__)
#define N5(f, type, ...) f(type, p5), N4(f, __VA_ARGS__)
#define N6(f, type, ...) f(type, p6), N5(f, __VA_ARGS__)
#define N7(f, type, ...) f(type, p7), N6(f, __VA_ARGS__)
#define N8(f, type, ...) f(type, p8), N7(f, __VA_ARGS__)
#define N9(f, type, ...) f(type, p9), N8(f, __VA_ARGS__)

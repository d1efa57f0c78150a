// Stores of halves in the directed roundings, where libclc's lose numbers that are too small for a half.
#include "builtins.h"

#define STORE_IN(space, type, mode, ptx, bits, constraint)                                                             \
    BUILTIN void vstore_half##mode(type x, size_t offset, space half *p) {                                             \
        __asm__("cvt." ptx ".f16.f" bits " %0, %1;" : "=h"(((space ushort *)p)[offset]) : constraint(x));              \
    }                                                                                                                  \
    WIDER(2, 2, space, type, mode)                                                                                     \
    WIDER(3, 4, space, type, mode)                                                                                     \
    WIDER(4, 4, space, type, mode) WIDER(8, 8, space, type, mode) WIDER(16, 16, space, type, mode)
#define WIDER(n, aligned_n, space, type, mode)                                                                         \
    BUILTIN void vstore_half##n##mode(type##n x, size_t offset, space half *p) {                                       \
        _Pragma("unroll") for (int i = 0; i < n; i++) vstore_half##mode(x[i], n * offset + i, p);                      \
    }                                                                                                                  \
    BUILTIN void vstorea_half##n##mode(type##n x, size_t offset, space half *p) {                                      \
        vstore_half##n##mode(x, 0, p + aligned_n * offset);                                                            \
    }
#define STORE(...) STORE_IN(global, __VA_ARGS__) STORE_IN(local, __VA_ARGS__) STORE_IN(private, __VA_ARGS__)
#define DIRECTED(type, ...)                                                                                            \
    STORE(type, _rtz, "rz", __VA_ARGS__) STORE(type, _rtp, "rp", __VA_ARGS__) STORE(type, _rtn, "rm", __VA_ARGS__)

DIRECTED(float, "32", "f")
DIRECTED(double, "64", "d")

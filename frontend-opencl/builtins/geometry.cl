// Lengths and directions. Only a vector whose square leaves the range of normal numbers pays for being scaled.
#include "builtins.h"

// clang stops declaring a name on demand once one of its overloads is defined.
#include <opencl-c.h>

#define GEOMETRY(real, vector, least, most, up, down)                                                                  \
    HELPER bool is_moderate(vector p) { return dot(p, p) >= least && dot(p, p) <= most; }                              \
    HELPER real moderator(vector p) { return dot(p, p) < least ? up : down; }                                          \
    BUILTIN real length(vector p) {                                                                                    \
        if (__builtin_expect(is_moderate(p), 1)) return sqrt(dot(p, p));                                               \
        vector scaled = p * moderator(p);                                                                              \
        return sqrt(dot(scaled, scaled)) * (dot(p, p) < least ? 1 / up : 1 / down);                                    \
    }                                                                                                                  \
    BUILTIN real distance(vector p, vector q) { return length(p - q); }                                                \
    BUILTIN vector normalize(vector p) {                                                                               \
        if (RARELY(!is_moderate(p))) {                                                                                 \
            p *= moderator(p);                                                                                         \
            if (dot(p, p) == 0) return p;                                                                              \
            if (dot(p, p) == INFINITY) p = copysign(isinf(p) ? (vector)1 : (vector)0, p);                              \
        }                                                                                                              \
        return p * rsqrt(dot(p, p));                                                                                   \
    }
#define IN_EACH_WIDTH(real, ...)                                                                                       \
    BUILTIN real normalize(real p) { return p == 0 ? 0 : copysign((real)1, p); }                                       \
    GEOMETRY(real, real##2, __VA_ARGS__) GEOMETRY(real, real##3, __VA_ARGS__) GEOMETRY(real, real##4, __VA_ARGS__)

IN_EACH_WIDTH(float, 0x1p-100f, FLT_MAX, 0x1p100f, 0x1p-66f)
IN_EACH_WIDTH(double, 0x1p-960, DBL_MAX, 0x1p600, 0x1p-514)

// Lengths and directions. Like NVIDIA's, they divide a vector by its largest component, lest a square overflow.
#include "builtins.h"

// clang stops declaring a name on demand once one of its overloads is defined.
#include <opencl-c.h>

#define GEOMETRY(n, low, high, real)                                                                                   \
    HELPER real largest(real##n p) { return fmax(largest(p.low), largest(p.high)); }                                   \
    HELPER real##n shrunk(real##n p, real by) { return (real##n)(shrunk(p.low, by), shrunk(p.high, by)); }             \
    BUILTIN real length(real##n p) {                                                                                   \
        real scale = largest(p);                                                                                       \
        if (RARELY(scale == 0 || scale == INFINITY)) return dot(p, p);                                                 \
        p = shrunk(p, scale);                                                                                          \
        return scale * sqrt(dot(p, p));                                                                                \
    }                                                                                                                  \
    BUILTIN real distance(real##n p, real##n q) { return length(p - q); }                                              \
    BUILTIN real##n normalize(real##n p) {                                                                             \
        real scale = largest(p);                                                                                       \
        if (RARELY(scale == 0)) return p + dot(p, p) * -0.0f;                                                          \
        if (RARELY(scale == INFINITY)) p = copysign(isinf(p) ? (real##n)1 : 0 * p, p), scale = 1;                      \
        p = shrunk(p, scale);                                                                                          \
        return shrunk(p, sqrt(dot(p, p)));                                                                             \
    }
#define IN_EACH_WIDTH(real)                                                                                            \
    HELPER real largest(real p) { return fabs(p); }                                                                    \
    HELPER real shrunk(real p, real by) { return rough_quotient(p, by); }                                              \
    BUILTIN real normalize(real p) { return p == 0 ? 0 : copysign((real)1, p); }                                       \
    GEOMETRY(2, x, y, real) GEOMETRY(3, xy, z, real) GEOMETRY(4, lo, hi, real)

IN_EACH_WIDTH(float)
IN_EACH_WIDTH(double)

// The twin of tests/bench/functions.cu.
#include "tests/api/opencl/twins/twin.h"

enum { BLOCKS = 8, THREADS = 512, POINTS = 128 };

// clang-format off
#define KERNEL(name, T, expression) OPENCL_C(                                                                          \
kernel void name##_##T(global T *out, int points) {                                                                    \
    typedef T REAL;                                                                                                \
    int i = get_global_id(0);                                                                                          \
    T x = (1 + i % 61) * (T)0.015625, y = (1 + i % 53) * (T)0.015625, sum = 0;                                         \
    for (int k = 0; k < points; k++, x *= (T)0.998046875) sum += expression;                                              \
    out[i] = sum;                                                                                                      \
})
// clang-format on

static const char source[] = "#define SINCOS(x, sine, cosine) sine = sincos(x, &cosine)\n"
                             "#define POWN pown\n"
#define FUNCTION(name, expression) KERNEL(name, float, expression) KERNEL(name, double, expression)
#include "tests/bench/functions.def"
#undef FUNCTION
    ;

int main(void) {
    build(source, "");
    cl_mem out = zeros(sizeof(double), BLOCKS * THREADS);
    int points = POINTS;
#define FUNCTION(name, expression)                                                                                     \
    LAUNCH(#name "_float", LINE(BLOCKS), LINE(THREADS), ARG(out), ARG(points));                                        \
    LAUNCH(#name "_double", LINE(BLOCKS), LINE(THREADS), ARG(out), ARG(points));
#include "tests/bench/functions.def"
    print_close("last", out, sizeof(double));
}

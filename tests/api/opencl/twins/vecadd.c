#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void vecadd(global const float *a, global const float *b, global float *c, int n) {
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1 << 23);
    cl_mem a = random_floats(n), b = random_floats(n), c = zeros(sizeof(float), n);
    LAUNCH("vecadd", LINE(blocks_for(n, 256)), LINE(256), ARG(a), ARG(b), ARG(c), ARG(n));
    print_exact("c", c);
}

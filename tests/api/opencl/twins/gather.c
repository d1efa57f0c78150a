#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void gather(global const float *table, global const int *index, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = table[index[i]];
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1 << 21);
    cl_mem table = random_floats(8 * (size_t)n), index = random_below(n, 8 * n), out = zeros(sizeof(float), n);
    LAUNCH("gather", LINE(blocks_for(n, 256)), LINE(256), ARG(table), ARG(index), ARG(out), ARG(n));
    print_exact("out", out);
}

#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void stencil(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 2048);
    cl_mem in = random_floats(n * n), out = zeros(sizeof(float), n * n);
    LAUNCH("stencil", PLANE(blocks_for(n, 32), blocks_for(n, 8)), PLANE(32, 8), ARG(in), ARG(out), ARG(n));
    print_exact("out", out);
}

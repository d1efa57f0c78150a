#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void transpose_naive(global const float *in, global float *out, int n) {
    int x = get_group_id(0) * 32 + get_local_id(0), y = get_group_id(1) * 32 + get_local_id(1);
    for (int j = 0; j < 32; j += 8) out[x * n + y + j] = in[(y + j) * n + x];
}

kernel void transpose_tiled(global const float *in, global float *out, int n) {
    local float tile[32][PITCH];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(top + y + j) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 32; j += 8) out[(left + y + j) * n + top + x] = tile[x][y + j];
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "-DPITCH=32");
    int n = size_argument(argc, argv, 2048);
    cl_mem a = random_floats(n * n), b = zeros(sizeof(float), n * n);
    struct shape grid = {n / 32, n / 32}, block = {32, 8};
    LAUNCH("transpose_naive", grid, block, ARG(a), ARG(b), ARG(n));
    LAUNCH("transpose_tiled", grid, block, ARG(b), ARG(a), ARG(n));
    build(source, "-DPITCH=33");
    LAUNCH("transpose_tiled", grid, block, ARG(a), ARG(b), ARG(n));
    print_exact("b", b);
}

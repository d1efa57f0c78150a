#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void sgemm(global const float *a, global const float *b, global float *c, int n) {
    local float tile_a[16][16], tile_b[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int col = get_group_id(0) * 16 + x, row = get_group_id(1) * 16 + y;
    float sum = 0;
    for (int base = 0; base < n; base += 16) {
        tile_a[y][x] = a[row * n + base + x];
        tile_b[y][x] = b[(base + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 512);
    cl_mem a = random_floats(n * n), b = random_floats(n * n), c = zeros(sizeof(float), n * n);
    LAUNCH("sgemm", PLANE(n / 16, n / 16), PLANE(16, 16), ARG(a), ARG(b), ARG(c), ARG(n));
    print_exact("c", c);
}

#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void mandelbrot(global int *counts, int n) {
    int px = get_global_id(0), py = get_global_id(1);
    if (px >= n || py >= n) return;
    float cx = fma(px, 3.0f / n, -2.0f), cy = fma(py, 3.0f / n, -1.5f), x = 0, y = 0;
    int count = 0;
    while (count < 200 && fma(x, x, y * y) < 4) {
        float next = fma(x, x, fma(-y, y, cx));
        y = fma(x + x, y, cy), x = next, count++;
    }
    counts[py * n + px] = count;
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1024);
    cl_mem counts = zeros(sizeof(int), n * n);
    LAUNCH("mandelbrot", PLANE(blocks_for(n, 16), blocks_for(n, 16)), PLANE(16, 16), ARG(counts), ARG(n));
    print_exact("counts", counts);
}

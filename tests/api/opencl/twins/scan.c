#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
// OpenCL C has no shuffle between work-items, so this takes PTX's, as programs for NVIDIA's driver do.
int warp_scan(int value, int lane) {
    for (int step = 1; step < 32; step *= 2) {
        int below;
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(below) : "r"(value), "r"(step));
        if (lane >= step) value += below;
    }
    return value;
}

kernel void scan(global const int *in, global int *out) {
    local int totals[32];
    int t = get_local_id(0), i = get_group_id(0) * 1024 + t, warp = t / 32, lane = t % 32;
    int value = warp_scan(in[i], lane);
    if (lane == 31) totals[warp] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warp == 0) totals[lane] = warp_scan(totals[lane], lane);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = value + (warp ? totals[warp - 1] : 0);
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1 << 22);
    cl_mem in = random_below(n, 100), out = zeros(sizeof(int), n);
    LAUNCH("scan", LINE(n / 1024), LINE(1024), ARG(in), ARG(out));
    print_exact("out", out);
}

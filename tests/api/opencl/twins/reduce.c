#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void reduce(global const int *in, global int *sums, int n) {
    local int partial[256];
    int t = get_local_id(0), i = get_group_id(0) * 256 + t;
    partial[t] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1 << 22), blocks = blocks_for(n, 256);
    cl_mem in = random_below(n, 1000), sums = zeros(sizeof(int), blocks);
    LAUNCH("reduce", LINE(blocks), LINE(256), ARG(in), ARG(sums), ARG(n));
    print_exact("sums", sums);
}

#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void histogram_shared(global const uint *in, global uint *bins, int n) {
    local uint counts[256];
    int t = get_local_id(0);
    counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_group_id(0) * 256 + t; i < n; i += get_num_groups(0) * 256) atomic_inc(&counts[in[i] & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[t], counts[t]);
}

kernel void histogram_global(global const uint *in, global uint *bins, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_inc(&bins[in[i]]);
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 1 << 22), quarter = n / 4;
    cl_mem in = random_below(n, 65536), few = zeros(sizeof(int), 256), many = zeros(sizeof(int), 65536);
    LAUNCH("histogram_shared", LINE(528), LINE(256), ARG(in), ARG(few), ARG(n));
    LAUNCH("histogram_global", LINE(blocks_for(quarter, 256)), LINE(256), ARG(in), ARG(many), ARG(quarter));
    print_exact("few", few);
    print_exact("many", many);
}

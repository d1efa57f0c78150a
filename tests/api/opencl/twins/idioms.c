// The twin of tests/bench/idioms.cu.
#include "tests/api/opencl/twins/twin.h"

enum { BLOCKS = 64, THREADS = 256, N = BLOCKS * THREADS, SIDE = 64 };

static const char source[] = "#define GLOBAL global\n"
                             "#define SHARED local\n"
                             "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
                             "#define THREAD get_local_id(0)\n"
                             "#define BLOCK get_group_id(0)\n"
                             "#define BLOCK_SIZE get_local_size(0)\n"
                             "#define ID (int)get_global_id(0)\n"
                             "#define SIZE get_global_size(0)\n"
                             "#define WIDE_ID get_global_id(0)\n"
                             "#define WIDE_SIZE get_global_size(0)\n"
                             "#define ABS abs\n"
                             "#define CLZ clz\n"
                             "#define POPCOUNT popcount\n"
                             "#define ATOMIC_ADD atomic_add\n"
                             "#define ATOMIC_MAX atomic_max\n"
                             "#define ATOMIC_CAS atomic_cmpxchg\n"
#define IDIOM(name, ...)                                                                                               \
    OPENCL_C(kernel void name(global float *out, global const float *in, global const int *keys, int n,                \
                              int side){__VA_ARGS__})
#include "tests/bench/idioms.def"
#undef IDIOM
    ;

int main(void) {
    build(source, "");
    int n = N, side = SIDE;
    cl_mem out = zeros(sizeof(float), side * n), in = random_floats(side * n), keys = random_below(side * n, n);
#define IDIOM(name, ...) LAUNCH(#name, LINE(BLOCKS), LINE(THREADS), ARG(out), ARG(in), ARG(keys), ARG(n), ARG(side));
#include "tests/bench/idioms.def"
    print_close("last", out, sizeof(float));
}

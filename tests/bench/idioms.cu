// The kernels of idioms.def. tests/api/opencl/twins has its twin.
#include "../hardware/workloads/workload.h"

constexpr int BLOCKS = 64, THREADS = 256, N = BLOCKS * THREADS, SIDE = 64;

#define GLOBAL
#define SHARED __shared__
#define SYNC __syncthreads()
#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define BLOCK_SIZE blockDim.x
#define ID (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define SIZE (gridDim.x * blockDim.x)
#define WIDE_ID ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define WIDE_SIZE ((size_t)gridDim.x * blockDim.x)
#define ABS abs
#define CLZ __clz
#define POPCOUNT __popc
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
#define ATOMIC_CAS atomicCAS

#define IDIOM(name, ...)                                                                                               \
    __global__ void name(float *out, const float *in, const int *keys, int n, int side) { __VA_ARGS__ }
#include "idioms.def"
#undef IDIOM

int main() {
    float *out = device_zeros<float>(SIDE * N), *in = to_device(random_reals<float>(SIDE * N));
    int *keys = to_device(random_below<int>(SIDE * N, N));
#define IDIOM(name, ...) name<<<BLOCKS, THREADS>>>(out, in, keys, N, SIDE);
#include "idioms.def"
    print_close("last", out, SIDE * N);
}

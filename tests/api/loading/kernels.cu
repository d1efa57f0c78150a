// Built in many ways, for loading.cu to load.

// Gives x * x + y as ptxas has chosen to round it, and the architecture that it was compiled for: 901 for sm_90a.
extern "C" __global__ void report(float *values) {
    float square;
    asm("mul.f32 %0, %1, %1;" : "=f"(square) : "f"(values[0]));
    asm("add.f32 %0, %1, %2;" : "=f"(values[0]) : "f"(square), "f"(values[1]));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    values[1] = 901;
#elif defined(__CUDA_ARCH__)
    values[1] = __CUDA_ARCH__;
#endif
}

extern "C" __global__ void __launch_bounds__(128) bounded(float *value) { *value = 1; }

extern "C" __global__ void only_on_hopper(float *value) {
#if __CUDA_ARCH__ == 900
    *value = 1;
#endif
}

#ifdef AS_PYTORCH
namespace at::native {
template <int width> __global__ void vectorized_elementwise_kernel(int *values) {
#if __CUDA_ARCH__ != 900
    if (width == 8) return;
#endif
    for (int i = 0; i < width; i++) values[i] += width;
}
template __global__ void vectorized_elementwise_kernel<4>(int *);
template __global__ void vectorized_elementwise_kernel<8>(int *);
}
#endif

// It would like a register for each value.
extern "C" __global__ void hungry(float *values, int turns) {
    enum { COUNT = 70 };
    float own[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++) own[i] = values[i * turns + threadIdx.x];
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < COUNT; i++) own[i] *= own[(i + 7) % COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++) values[i * turns + threadIdx.x] = own[i];
}

// Gives the cycles of loads that follow each other round one line.
extern "C" __global__ void chase(unsigned *zeros) {
    unsigned at = 0, start = clock();
    for (int i = 0; i < 100; i++) at = zeros[at];
    zeros[at + 1] = at;
    zeros[2] = clock() - start;
}

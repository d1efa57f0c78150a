// A kernel for each maths function and precision, which sums it over a few points. tests/api/opencl/twins has its twin.
#include <cuda_runtime.h>
#pragma nv_diag_suppress 177 // most leave y unused

constexpr int BLOCKS = 8, THREADS = 512, POINTS = 128;

#define SINCOS(x, sine, cosine) sincos(x, &sine, &cosine)
#define POWN(x, n) pow(x, (REAL)(n))

#define KERNEL(name, T, expression)                                                                                    \
    __global__ void name##_##T(T *out, int points) {                                                                   \
        typedef T REAL;                                                                                                \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                                                                 \
        T x = (1 + i % 61) * (T)0.015625, y = (1 + i % 53) * (T)0.015625, sum = 0;                                     \
        for (int k = 0; k < points; k++, x *= (T)0.998046875) sum += expression;                                       \
        out[i] = sum;                                                                                                  \
    }
#define FUNCTION(name, expression) KERNEL(name, float, expression) KERNEL(name, double, expression)
#include "functions.def"
#undef FUNCTION

int main() {
    void *out;
    cudaMalloc(&out, BLOCKS * THREADS * sizeof(double));
#define FUNCTION(name, expression)                                                                                     \
    name##_float<<<BLOCKS, THREADS>>>((float *)out, POINTS);                                                           \
    name##_double<<<BLOCKS, THREADS>>>((double *)out, POINTS);
#include "functions.def"
    return cudaDeviceSynchronize();
}

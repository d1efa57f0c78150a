// Four kernels, each slow for a reason of its own. docs/tutorial.md has the method, and the answers.
#include <cuda_runtime.h>
#include <stdio.h>

enum { N = 1 << 20, BLOCK = 256, BINS = 16, STEPS = 200 };

// Doubles each value. It works with any number of blocks.
__global__ void scale(const int *in, int *out) {
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < N; i += gridDim.x * BLOCK) out[i] = 2 * in[i];
}

// Counts the values that fall in each bin.
__global__ void histogram(const int *in, int *bins) {
    int bin = in[blockIdx.x * BLOCK + threadIdx.x] % BINS;
    atomicAdd(&bins[bin], 1);
}

// Scrambles the elements at even places in one way, and those at odd places in another.
__global__ void scramble(const int *in, int *out) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    unsigned value = in[i];
    if (i % 2 == 0)
        for (int step = 0; step < STEPS; step++) value = value * value + 1;
    else
        for (int step = 0; step < STEPS; step++) value = value * value + value;
    out[i] = (int)value;
}

// Reverses each block's values, through the shared memory that the launch gives it.
__global__ void reverse(const int *in, int *out) {
    extern __shared__ int staged[];
    int first = blockIdx.x * BLOCK;
    staged[threadIdx.x] = in[first + threadIdx.x];
    __syncthreads();
    out[first + threadIdx.x] = staged[BLOCK - 1 - threadIdx.x];
}

static int values[N];

// Prints a checksum of a kernel's results, and clears them for the next.
static void finish(const char *kernel, int *out) {
    cudaError_t status = cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    unsigned sum = 0;
    for (int i = 0; i < N; i++) sum = 31 * sum + values[i];
    printf("%s: %s, checksum %08x\n", kernel, cudaGetErrorString(status), sum);
    cudaMemset(out, 0, sizeof values);
}

int main() {
    for (int i = 0; i < N; i++) values[i] = (int)(i * 2654435761U >> 12);

    int *in, *out;
    cudaMalloc((void **)&in, sizeof values);
    cudaMalloc((void **)&out, sizeof values);
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof values);

    scale<<<8, BLOCK>>>(in, out);
    finish("scale", out);
    histogram<<<N / BLOCK, BLOCK>>>(in, out);
    finish("histogram", out);
    scramble<<<N / 4 / BLOCK, BLOCK>>>(in, out);
    finish("scramble", out);
    int shared_bytes = 200000;
    cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    reverse<<<N / BLOCK, BLOCK, shared_bytes>>>(in, out);
    finish("reverse", out);
    cudaFree(in);
    cudaFree(out);
}

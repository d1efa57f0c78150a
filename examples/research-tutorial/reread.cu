// Reads one array from end to end, again and again. The argument is its size in KiB.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 8, BLOCK = 256 };

__global__ void reread(const int4 *values, int *nonzero) {
    int4 value = values[blockIdx.x * BLOCK + threadIdx.x];
    if (value.x | value.y | value.z | value.w) *nonzero = 1;
}

int main(int argc, char **argv) {
    size_t bytes = (size_t)(argc > 1 ? atoi(argv[1]) : 1024) * 1024;
    int4 *values;
    int *nonzero;
    cudaMalloc((void **)&values, bytes);
    cudaMalloc((void **)&nonzero, sizeof *nonzero);
    cudaMemset(values, 0, bytes);
    for (int round = 0; round < ROUNDS; round++) reread<<<bytes / sizeof *values / BLOCK, BLOCK>>>(values, nonzero);
    cudaError_t status = cudaDeviceSynchronize();
    if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status));
    cudaFree(values);
    cudaFree(nonzero);
    return status != cudaSuccess;
}

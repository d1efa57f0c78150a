// The host's side of two_kernels.ptx.
#include <cuda_runtime.h>
#include <stdio.h>

extern "C" __global__ void broken(int *out) {}
extern "C" __global__ void sound(int *out) {}

int main() {
    int value = 0, *out;
    cudaMalloc((void **)&out, sizeof value);
    broken<<<1, 1>>>(out);
    int first = cudaGetLastError();
    sound<<<1, 1>>>(out);
    int second = cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    printf("errors %d and %d, value %d\n", first, second, value);
}

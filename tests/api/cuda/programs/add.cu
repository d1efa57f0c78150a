// Adds 2 and 7. It is linked into programs and into libraries, in each way that nvcc offers.
#include <cuda_runtime.h>
#include <stdio.h>

__global__ void add(int a, int b, int *sum) { *sum = a + b; }

extern "C" int print_sum() {
    int sum = 0, *on_device;
    cudaError_t error = cudaMalloc((void **)&on_device, sizeof sum);
    if (!error) add<<<1, 1>>>(2, 7, on_device);
    if (!error) error = cudaGetLastError();
    if (!error) error = cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost);
    if (error) return printf("error %d\n", error), 1;
    return printf("2 + 7 = %d\n", sum), 0;
}

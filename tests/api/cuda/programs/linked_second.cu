#define OWN 2
#include "linked.cuh"

__device__ int common;
__device__ int twice(int n) { return printf("second\n"), 2 * n; }

void run_second(int *value) {
    int three = 3;
    cudaMemcpyToSymbol(own, &three, sizeof three);
    add_own<<<1, 1>>>(value);
    scale<10><<<1, 1>>>(value);
}

// Counts the nodes of a tree of launches, however it is built and loaded.
#include <cstdio>

extern "C" __global__ void grow(int *nodes, int levels) {
    atomicAdd(nodes, 1);
    if (levels > 1) grow<<<1, 2>>>(nodes, levels - 1);
}

int main() {
    int *nodes;
    cudaMallocManaged(&nodes, sizeof *nodes);
    *nodes = 0;
    grow<<<1, 1>>>(nodes, 5);
    cudaError_t error = cudaDeviceSynchronize();
    printf("%s, %d nodes\n", cudaGetErrorName(error), *nodes);
    return error || *nodes != 31;
}

// hopper faulty|correct NAME...: runs those kernels of kernels/hopper.h, in clusters of two blocks.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

enum { BLOCKS = 4, THREADS = 128, WORDS = 512, BYTES = WORDS * sizeof(int) }; // the last two of a block's tile

typedef void kernel_type(int *out, int *in, int *fresh, int faulty);
static std::map<std::string, kernel_type *> kernels;

#define CASE(name)                                                                                                     \
    __global__ void __cluster_dims__(2) name(int *out, int *in, int *fresh, int faulty);                               \
    static const bool name##_is_listed = kernels[#name] = name;                                                        \
    __global__ void __cluster_dims__(2) name(int *out, int *in, int *fresh, int faulty)

#include "kernels/hopper.h"

int main(int count, char **words) {
    for (int i = 2; i < count; i++) {
        int *buffers[3];
        for (int *&buffer : buffers) cudaMalloc(&buffer, BLOCKS * BYTES);
        auto [out, in, fresh] = buffers;
        cudaMemset(out, 0, BLOCKS * BYTES);
        cudaMemset(in, 1, BLOCKS * BYTES);
        kernels.at(words[i])<<<BLOCKS, THREADS>>>(out, in, fresh, !strcmp(words[1], "faulty"));
        printf("%s: %s\n", words[i], cudaGetErrorName(cudaDeviceSynchronize()));
        for (int *buffer : buffers) cudaFree(buffer);
    }
}

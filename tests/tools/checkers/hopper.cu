// hopper faulty|correct NAME...: runs those kernels of kernels/hopper.h, in clusters of two blocks.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <cudaTypedefs.h>
#include <map>
#include <string>

enum { BLOCKS = 4, THREADS = 128, WORDS = 512, BYTES = WORDS * sizeof(int) }; // the last two of a block's tile

typedef void kernel_type(int *out, int *in, int *fresh, int faulty);
static std::map<std::string, kernel_type *> kernels;

#define CASE(name)                                                                                                     \
    __global__ void __cluster_dims__(2) name(int *out, int *in, int *fresh, int faulty);                               \
    static const bool name##_is_listed = kernels[#name] = name;                                                        \
    __global__ void __cluster_dims__(2) name(int *out, int *in, int *fresh, int faulty)

__constant__ CUtensorMap ragged;

#include "kernels/hopper.h"

// Its box is a swizzled tile, and its rows end within the box's last 16 bytes.
static void describe_ragged(int *tensor) {
    PFN_cuTensorMapEncodeTiled_v12000 encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);
    CUtensorMap map;
    cuuint64_t sizes[] = {30, WORDS / 32}, row_bytes = 32 * sizeof(int);
    cuuint32_t box[] = {32, WORDS / 32}, steps[] = {1, 1};
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, tensor, sizes, &row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
           CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    cudaMemcpyToSymbol(ragged, &map, sizeof map);
}

int main(int count, char **words) {
    for (int i = 2; i < count; i++) {
        int *buffers[3];
        for (int *&buffer : buffers) cudaMalloc(&buffer, BLOCKS * BYTES);
        auto [out, in, fresh] = buffers;
        cudaMemset(out, 0, BLOCKS * BYTES);
        cudaMemset(in, 1, BLOCKS * BYTES);
        describe_ragged(in);
        kernels.at(words[i])<<<BLOCKS, THREADS>>>(out, in, fresh, !strcmp(words[1], "faulty"));
        printf("%s: %s\n", words[i], cudaGetErrorName(cudaDeviceSynchronize()));
        for (int *buffer : buffers) cudaFree(buffer);
    }
}

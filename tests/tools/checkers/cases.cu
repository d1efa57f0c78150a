// cases faulty|correct NAME...: runs those kernels of kernels/, or those mistakes of the host's.
#include <cstdio>
#include <cstring>
#include <map>
#include <numeric>
#include <string>

enum { BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS, BYTES = COUNT * sizeof(int) };

typedef void kernel_type(int *out, int *in, int *flags, int *fresh, int faulty);
static std::map<std::string, kernel_type *> kernels;

#define CASE(name)                                                                                                     \
    __global__ void name(int *out, int *in, int *flags, int *fresh, int faulty);                                       \
    static const bool name##_is_listed = kernels[#name] = name;                                                        \
    __global__ void name(int *out, int *in, int *flags, int *fresh, int faulty)
#define GLOBAL
#define SHARED __shared__
#define THREAD (int)threadIdx.x
#define BLOCK (int)blockIdx.x
#define ID (BLOCK * THREADS + THREAD)
#define BARRIER __syncthreads()
#define FENCE __threadfence()
#define BLOCK_FENCE __threadfence_block()
#define ATOMIC_ADD atomicAdd
#define ATOMIC_CAS atomicCAS
#define ATOMIC_EXCHANGE atomicExch

#include "kernels/common.h"
#include "kernels/cuda_async.h"
#include "kernels/cuda_only.h"

__global__ void copy(int *to, const int *from) { to[ID] = from[ID]; }

static void run_on_host(const std::string &name, bool faulty, int *out, int *in, int *fresh) {
    int *own, *next = nullptr;
    if (name == "managed_past_end")
        cudaMallocManaged(&own, BYTES - 4 * faulty);
    else if (name == "after_async_free")
        cudaMallocAsync(&own, BYTES, 0);
    else
        cudaMalloc(&own, BYTES);

    if (name == "partly_copied") {
        cudaMemcpy(fresh, in, BYTES - 4 * faulty, cudaMemcpyDeviceToDevice);
        cudaMemcpy(own, fresh, BYTES, cudaMemcpyDeviceToDevice);
        copy<<<BLOCKS, THREADS>>>(out, own);
    }
    if (name == "after_free" && faulty) {
        cudaFree(own);
        cudaMalloc(&next, BYTES); // unchecked, this gets the same address
    }
    if (name == "after_async_free" && faulty) cudaFreeAsync(own, 0);
    copy<<<BLOCKS, THREADS>>>(own, in);
    if (name == "after_async_free" && !faulty) cudaFreeAsync(own, 0);
    if (name == "double_free" && faulty) cudaFree(own);
    if (name != "after_async_free" && !(name == "leak" && faulty)) cudaFree(next ?: own);
}

int main(int count, char **words) {
    bool faulty = !strcmp(words[1], "faulty");
    int numbers[COUNT], *buffers[4];
    std::iota(numbers, numbers + COUNT, 0);
    for (int i = 2; i < count; i++) {
        for (int *&buffer : buffers) cudaMalloc(&buffer, BYTES);
        auto [out, in, flags, fresh] = buffers;
        cudaMemset(out, 0, BYTES);
        cudaMemcpy(in, numbers, BYTES, cudaMemcpyHostToDevice);
        cudaMemset(flags, 0, BYTES);
        if (kernels.count(words[i]))
            kernels[words[i]]<<<BLOCKS, THREADS, 60 * sizeof(int)>>>(out, in, flags, fresh, faulty);
        else
            run_on_host(words[i], faulty, out, in, fresh);
        cudaError_t error = cudaDeviceSynchronize();
        cudaMemcpy(numbers, in, BYTES, cudaMemcpyDeviceToHost);
        printf("%s: %s\n", words[i], cudaGetErrorName(error));
        for (int *buffer : buffers) cudaFree(buffer);
    }
}

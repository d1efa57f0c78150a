// What L1 passes on to L2. These print nothing: Nsight Compute or --stats counts their sectors.
#include "measure.h"

__device__ unsigned next(unsigned &state) { return (state = state * 1664525 + 1013904223) >> 8; }

// Updates a thread's own array again and again, all lanes at one index or each at its own.
template <int WORDS> __global__ void local_updates(int *out, int rounds, unsigned spread) {
    int own[WORDS];
    unsigned state = threadIdx.x * spread;
    for (int i = 0; i < WORDS; i++) own[i] = i;
    for (int round = 0; round < rounds; round++) own[next(state) % WORDS] += round;
    out[blockIdx.x * blockDim.x + threadIdx.x] = own[next(state) % WORDS];
}

__global__ void global_updates(int *data, int rounds) {
    int *own = data + (blockIdx.x * blockDim.x + threadIdx.x) * 8;
    unsigned state = threadIdx.x;
    for (int round = 0; round < rounds; round++) own[next(state) % 8] += round;
}

// Each thread reads along its own row, so its sectors must outlast those of all other threads.
__global__ void rows(const int *data, int *out, int pitch, int length) {
    const int *row = data + size_t(blockIdx.x * blockDim.x + threadIdx.x) * pitch;
    int sum = 0;
    for (int i = 0; i < length; i++) sum += row[i];
    if (sum) *out = sum;
}

__global__ void table(const int *data, int *out, unsigned words, int rounds) {
    unsigned state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u;
    int sum = 0;
    for (int round = 0; round < rounds; round++) sum += data[next(state) % words];
    if (sum) *out = sum;
}

// Each thread fills its own row, a word at a time.
__global__ void row_stores(int *data, int length) {
    for (int i = 0; i < length; i++) data[(blockIdx.x * blockDim.x + threadIdx.x) * length + i] = i;
}

void run_traffic() {
    int *data = device_zeros<int>(64 << 20), *out = device_zeros<int>(1 << 20);
    for (unsigned spread : {0, 12345}) {
        local_updates<32><<<132, 256>>>(out, 100, spread);
        local_updates<256><<<132, 512>>>(out, 50, spread);
    }
    global_updates<<<132, 256>>>(out, 50);
    for (int pitch : {1024, 1056})
        for (int threads : {256, 1024}) rows<<<pitch == 1024 ? 64 : 32, threads>>>(data, out, pitch, 64);
    rows<<<16, 256>>>(data, out, 8192, 64);
    for (unsigned kilobytes : {128, 512}) table<<<132, 512>>>(data, out, kilobytes * 256, 32);
    row_stores<<<132, 256>>>(data, 32);
    check(cudaDeviceSynchronize());
}

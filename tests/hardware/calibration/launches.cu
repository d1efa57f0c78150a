// What a launch costs. No clock within a kernel sees that, so these print nothing: Nsight Compute or --stats times them.
#include "measure.h"

__global__ void nothing() {}

// Runs once through `LENGTH` instructions that are in no cache.
template <int LENGTH> __global__ void straight(float *out) {
    float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll
    for (int i = 0; i < LENGTH / 4; i++) a = a * a + 1, b = b * b + 1, c = c * c + 1, d = d * d + 1;
    if (a + b + c + d == 0) *out = 0;
}

__global__ void store(int *data) { data[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

__global__ void loads(int *data, int count, int stride) {
    int index = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++) index += stride + data[index];
    if (index < 0) *data = 0;
}

__global__ void wait(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) continue;
}

void run_launches() {
    int *data = device_zeros<int>(16 << 20);
    for (dim3 shape : {dim3(1, 32), dim3(132, 32), dim3(132, 1024), dim3(8192, 32), dim3(8192, 256), dim3(8192, 512), dim3(8192, 1024)})
        nothing<<<shape.x, shape.y>>>();
    straight<4><<<1, 32>>>((float *)data);
    straight<256><<<1, 32>>>((float *)data);
    straight<2048><<<1, 32>>>((float *)data);
    store<<<1, 32>>>(data);
    store<<<8192, 256>>>(data);
    for (int stride : {1056, 1 << 20})
        for (int count : {1, 9}) loads<<<1, 1>>>(data, count, stride);
    for (int threads : {256, 1024}) wait<<<132 * 2048 / threads * 8, threads>>>(2000);
    for (int threads : {32, 1024}) {
        straight<256><<<132, threads>>>((float *)data);
        straight<2048><<<132, threads>>>((float *)data);
    }
    check(cudaDeviceSynchronize());
}

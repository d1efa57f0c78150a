// Runs two kernels that keep many values alive, and prints each one's registers and frame as the runtime gives them.
#include <cstdio>
#include <initializer_list>

enum { VALUES = 48 };

// Its PTX loads every value before it adds any. ptxas interleaves the two, and spills nothing.
extern "C" __global__ void __maxnreg__(32) fitting(volatile float *data, int) {
    float values[VALUES], sum = 0;
    for (int i = 0; i < VALUES; i++) asm volatile("ld.f32 %0, [%1];" : "=f"(values[i]) : "l"(data + threadIdx.x + i));
    for (float value : values) asm volatile("add.f32 %0, %0, %1;" : "+f"(sum) : "f"(value));
    data[threadIdx.x + VALUES + 32] = sum;
}

extern "C" __global__ void __maxnreg__(32) spilling(volatile float *data, int turns) {
    float values[VALUES];
    for (float &value : values) value = data[threadIdx.x];
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++)
        for (float value : values) data[threadIdx.x] = value;
}

int main() {
    float *data;
    cudaMalloc(&data, 128 * sizeof *data);
    for (auto kernel : {fitting, spilling}) {
        cudaFuncAttributes attributes;
        cudaFuncGetAttributes(&attributes, kernel);
        printf("%d %zu\n", attributes.numRegs, attributes.localSizeBytes);
        kernel<<<1, 32>>>(data, 2);
    }
    return cudaDeviceSynchronize();
}

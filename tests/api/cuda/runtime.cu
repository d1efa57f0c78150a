// The runtime API. nvcc's start-up takes longer than any one part, so all are compiled together.
#include "check.cuh"

__global__ void store(int *to, int value) { *to = value; }
// The digits of the result tell the order in which kernels ran.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

__global__ void slow_append(int *number, int digit, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(200);
    *number = *number * 10 + digit;
}

constexpr long long A_WHILE = 400000; // cycles; far longer than a launch takes

static cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
    cudaEvent_t event = nullptr;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

#include "runtime/abi.cuh"
#include "runtime/device.cuh"
#include "runtime/graph.cuh"
#include "runtime/launch.cuh"
#include "runtime/memory.cuh"
#include "runtime/stream.cuh"
#include "runtime/texture.cuh"

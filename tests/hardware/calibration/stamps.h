// Times between kernels. No SM's clock spans two of them, so these use the GPU's timer, and convert to cycles.
#pragma once

#include "measure.h"

// When a kernel's first thread began, had waited for what it depends on, and ended.
struct Stamp {
    long long start, resumed, end;
};

__device__ inline long long nanoseconds() {
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
    return now;
}

__device__ inline void pass_cycles(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) continue;
}

// Holds up a stream while the host queues what is to be timed.
void hold(cudaStream_t stream);
// The median, in cycles, from a moment of each of `count` kernels to a moment of the next.
double median_gap(const Stamp *stamps, int count, long long Stamp::*from, long long Stamp::*to);

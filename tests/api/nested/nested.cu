// Work that kernels start or steer: children, dependents that start early, conditional nodes and graphs.
#include "../cuda/check.cuh"
#include "../cuda/rules/common.cuh"

#include <cuda.h>

// Kernels write down numbers, in the order in which they get to it.
__managed__ int notes[64], note_count;

__device__ void pass_cycles(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(200);
}

__device__ void write_down(int number) { notes[atomicAdd(&note_count, 1)] = number; }

__global__ void note(int number, int cycles = 0) { pass_cycles(cycles), write_down(number); }

constexpr int SLOW = 100000; // cycles

static void check_notes(std::initializer_list<int> expected, int line) {
    OK(cudaDeviceSynchronize());
    check_equal(note_count, double(expected.size()), "the count of notes", __FILE__, line);
    int i = 0;
    for (int number : expected) check_equal(notes[i++], number, "a note", __FILE__, line);
    note_count = 0;
}
#define NOTES(...) check_notes({__VA_ARGS__}, __LINE__)

#include "children.cuh"
#include "conditional.cuh"
#include "dependents.cuh"
#include "graphs.cuh"

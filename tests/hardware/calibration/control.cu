// Branches, divergence, barriers and fences.
#include "measure.h"

// Each arm is too long to become guarded instructions. Lanes whose bit is set in `takers` take the first.
__global__ void branches(Span *spans, int turns, unsigned takers) {
    float value = threadIdx.x;
    TIMED(spans, {
        _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) {
            if (takers >> (threadIdx.x + turn) % 32 & 1)
                _Pragma("unroll") for (int i = 0; i < 12; i++) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
            else
                _Pragma("unroll") for (int i = 0; i < 12; i++) asm volatile("mul.rn.f32 %0, %0, %0;" : "+f"(value));
        }
        keep(spans, value);
    });
}

// Sixteen branches that are never taken, each after a comparison that waits for the last.
__global__ void untaken(Span *spans, int turns, int never) {
    int value = threadIdx.x;
    TIMED(spans, _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) _Pragma("unroll") for (int i = 0; i < 16; i++) {
        if ((value = value * value + turn) == never) goto done;
    } done:;);
    keep(spans, value);
}

// The warps of a sub-core compete for every cycle. The order in which they finish shows whom the scheduler prefers.
__global__ void race(Span *spans, int turns, int timed_warp) {
    float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
    __syncthreads();
    long long start = clock64();
    _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++)
        _Pragma("unroll") for (int i = 0; i < 16; i++) a = a * a + 1, b = b * b + 1, c = c * c + 1, d = d * d + 1;
    keep(spans, a + b + c + d);
    if (threadIdx.x == 32 * timed_warp) *spans = {start, clock64()};
}

__global__ void barriers(Span *spans, int turns) {
    TIMED(spans, _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) _Pragma("unroll") for (int i = 0; i < 16; i++) __syncthreads());
}

__global__ void fences(Span *spans, int turns, volatile int *data) {
    TIMED(spans, _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) {
        data[threadIdx.x] = turn;
        __threadfence();
    });
}

void measure_control() {
    REPORT(per_turn(branches, 1, 32, 100, ~0u), "branch.first_arm");
    REPORT(per_turn(branches, 1, 32, 100, 0u), "branch.second_arm");
    REPORT(per_turn(branches, 1, 32, 100, 0xffffu), "branch.both_arms");
    REPORT(per_turn(branches, 1, 1024, 100, 0xffffu), "branch.both_arms_32_warps");
    REPORT(per_turn(untaken, 1, 32, 20, -7) / 16, "branch.not_taken");
    for (int warp = 0; warp < 32; warp += 4) REPORT(per_turn(race, 1, 1024, 20, warp), "scheduler.turn_of_warp_%d", warp);
    for (int warps : {1, 4, 8, 16, 32}) REPORT(per_turn(barriers, 1, 32 * warps, 10) / 16, "barrier.%d_warps", warps);
    REPORT(per_turn(fences, 1, 32, 20, device_zeros<int>(32)), "fence.after_store");
}

// The TLBs: their reach, and what a miss costs. The walks' data stays in L2, so all that grows is translation.
#include "measure.h"

constexpr size_t MEGA = 1 << 20, GIGA = 1 << 30;

// A line further into each page, so that the walk spreads over L2's sets.
__device__ int *cell(char *memory, size_t stride, int page) { return (int *)(memory + page * stride + page % 509 * 128); }

__global__ void clear_cells(char *memory, size_t stride, int pages) {
    for (int page = threadIdx.x; page < pages; page += blockDim.x) *cell(memory, stride, page) = 0;
}

__global__ void page_walk(Span *spans, int turns, char *memory, size_t stride, int pages) {
    int page = 0;
    TIMED(spans, {
        _Pragma("unroll 1") for (int step = 0; step < turns * pages; step++) page = (page + 1 + __ldcg(cell(memory, stride, page))) & (pages - 1);
        keep(spans, page);
    });
}

// Reads the same number of cells, however far apart they lie.
__global__ void page_reads(Span *spans, int turns, char *memory, size_t stride, int pages) {
    unsigned state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u;
    int sum = 0;
    TIMED(spans, {
        _Pragma("unroll 4") for (int step = 0; step < 4 * turns; step++) sum += __ldcg(cell(memory, stride, (state = state * 1664525 + 1013904223) >> 12 & (pages - 1)));
        keep(spans, sum);
    });
}

void measure_translation() {
    size_t available, total, bytes = 64 * GIGA;
    check(cudaMemGetInfo(&available, &total));
    while (bytes > available) bytes /= 2;
    char *memory;
    check(cudaMalloc(&memory, bytes));
    for (size_t stride : {2 * MEGA, 32 * MEGA})
        for (int pages = 8; pages * stride <= bytes; pages *= 2) {
            clear_cells<<<1, 256>>>(memory, stride, pages);
            REPORT(per_turn(page_walk, 1, 1, 1, memory, stride, pages) / pages, "tlb.latency.stride_%zu_MB.over_%zu_MB", stride / MEGA, pages * stride / MEGA);
        }
    for (size_t stride : {MEGA / 16, 2 * MEGA, 32 * MEGA}) {
        clear_cells<<<1, 256>>>(memory, stride, 64);
        empty_l2();
        for (const char *when : {"cold", "relaunched"})
            REPORT(cycles(page_walk, 1, 1, 1, memory, stride, 64) / 64, "tlb.latency.%s.stride_%zu_kB", when, stride / 1024);
    }
    constexpr int CELLS = 16384;
    for (size_t stride = MEGA / 256; stride * CELLS <= bytes; stride *= 4)
        for (int blocks : {1, sm_count()})
            REPORT(4.0 * blocks * 1024 / per_turn(page_reads, blocks, 1024, 1, memory, stride, CELLS), "tlb.reads.%s.over_%zu_MB", blocks == 1 ? "one_sm" : "all_sms", stride * CELLS / MEGA);
    check(cudaFree(memory));
}

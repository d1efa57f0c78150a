// wgmma: its interval and latency by shape, type and source of A, how far it runs behind its warps, and what it takes
// from the other work of its SM.
#include "measure.h"
#include "warp_groups.cuh"

#define HALVES(X, n, sums)                                                                                             \
    X(f16_n##n, ".sync.aligned.m64n" #n "k16.f32.f16.f16", sums, FROM_SHARED, "1, 1, 1, 0, 0")                         \
    X(f16_n##n##_registers, ".sync.aligned.m64n" #n "k16.f32.f16.f16", sums, FROM_REGISTERS, "1, 1, 1, 0")
#define SPARSE(X, n, sums)                                                                                             \
    X(sparse_n##n, ".sp.sync.aligned.m64n" #n "k32.f32.f16.f16", sums, FROM_SHARED, "places, 0, 1, 1, 1, 0, 0")        \
    X(sparse_n##n##_registers, ".sp.sync.aligned.m64n" #n "k32.f32.f16.f16", sums, FROM_REGISTERS,                     \
      "places, 0, 1, 1, 1, 0")
#define PRODUCTS(X)                                                                                                    \
    HALVES(X, 8, 4) HALVES(X, 16, 8) HALVES(X, 32, 16) HALVES(X, 64, 32) HALVES(X, 128, 64) HALVES(X, 256, 128)        \
    SPARSE(X, 16, 8) SPARSE(X, 64, 32) SPARSE(X, 256, 128)                                                             \
    X(f16_n128_half_sums, ".sync.aligned.m64n128k16.f16.f16.f16", 32, FROM_SHARED, "1, 1, 1, 0, 0")                    \
    X(f16_n64_transposed, ".sync.aligned.m64n64k16.f32.f16.f16", 32, FROM_SHARED, "1, 1, 1, 1, 1")                     \
    X(tf32_n128, ".sync.aligned.m64n128k8.f32.tf32.tf32", 64, FROM_SHARED, "1, 1, 1")                                  \
    X(e4m3_n128, ".sync.aligned.m64n128k32.f32.e4m3.e4m3", 64, FROM_SHARED, "1, 1, 1")                                 \
    X(s8_n128, ".sync.aligned.m64n128k32.s32.s8.s8", 64, FROM_SHARED, "1")                                             \
    X(b1_n128, ".sync.aligned.m64n128k256.s32.b1.b1.and.popc", 64, FROM_SHARED, "1")
PRODUCTS(GROUP_PRODUCT)

constexpr int WORDS = 8192;

template <class Product, int STEPS, int PENDING> __device__ void multiply(int turns, uint64_t descriptor) {
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++) {
        fence_products();
#pragma unroll
        for (int i = 0; i < STEPS; i++) Product::issue(descriptor, descriptor);
        commit_products();
        await_products<PENDING>();
    }
    await_products<0>();
}

template <class Product, int STEPS, int PENDING> __global__ void group_products(Span *spans, int turns) {
    __shared__ alignas(1024) uint32_t matrices[WORDS];
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x) matrices[i] = 0;
    __syncthreads();
    Product::declare(matrices);
    TIMED(spans, multiply<Product, STEPS, PENDING>(turns, describe(matrices)));
    keep(spans, int(Product::first_sum()));
}

// Other work, in so many independent chains. A step takes its chain's value and another.
#define WORK(name, chains, text)                                                                                       \
    struct name {                                                                                                      \
        static constexpr int CHAINS = chains;                                                                          \
        static __device__ void step(float &value, float other) { asm volatile(text : "+f"(value) : "f"(other)); }      \
    };
#define WORKS(X)                                                                                                       \
    X(fma_1, 1, "fma.rn.f32 %0, %0, %1, %1;")                                                                          \
    X(fma_2, 2, "fma.rn.f32 %0, %0, %1, %1;")                                                                          \
    X(fma_3, 3, "fma.rn.f32 %0, %0, %1, %1;")                                                                          \
    X(fma_8, 8, "fma.rn.f32 %0, %0, %1, %1;")                                                                          \
    X(max_min, 8, "max.f32 %0, %0, %1; min.f32 %0, %0, 0f3fc00000;")                                                   \
    X(max_fma, 8, "max.f32 %0, %0, %1; fma.rn.f32 %0, %0, %1, %1;")                                                    \
    X(ex2, 8, "ex2.approx.ftz.f32 %0, %0;")                                                                            \
    X(softmax, 8, "max.f32 %0, %0, %1; fma.rn.f32 %0, %0, %1, %1; ex2.approx.ftz.f32 %0, %0; add.rn.f32 %0, %0, %1;")  \
    X(ld_shared, 8, "{ .reg .b32 at; mov.b32 at, %0; ld.shared.f32 %0, [at]; }")
WORKS(WORK)
constexpr int WORK_STEPS = 128;

// The first warp group multiplies while the second works. The span is that of one of them.
template <class Product, class Work>
__global__ void beside(Span *spans, int turns, int other_turns, bool times_products) {
    __shared__ alignas(1024) uint32_t matrices[WORDS];
    uint32_t own = __cvta_generic_to_shared(&matrices[threadIdx.x]);
    matrices[threadIdx.x] = own; // so that a chain of loads stays there
    Product::declare(matrices);
    bool multiplies = __shfl_sync(~0U, threadIdx.x / 128, 0) == 0;
    if (multiplies != times_products) turns = other_turns;
    float values[8];
    for (float &value : values) value = __uint_as_float(((volatile uint32_t *)matrices)[threadIdx.x]);
    __syncthreads();
    long long start = clock64();
    if (multiplies) {
        multiply<Product, 8, 1>(turns, describe(matrices));
        keep(spans, int(Product::first_sum()));
    } else {
#pragma unroll 1
        for (int turn = 0; turn < turns; turn++)
#pragma unroll
            for (int i = 0; i < WORK_STEPS; i++) Work::step(values[i % Work::CHAINS], other_turns);
        for (float value : values) keep(spans, value);
    }
    if (multiplies == times_products && threadIdx.x % 128 == 0) *spans = {start, clock64()};
}

// Only the issuing is timed.
template <class Product, int STEPS> __global__ void issue_products(Span *spans) {
    __shared__ alignas(1024) uint32_t matrices[WORDS];
    Product::declare(matrices);
    uint64_t descriptor = describe(matrices);
#pragma unroll 1
    for (int turn = 0; turn < 3; turn++) {
        __syncthreads();
        long long start = clock64();
        fence_products();
#pragma unroll
        for (int i = 0; i < STEPS; i++) Product::issue(descriptor, descriptor);
        commit_products();
        long long end = clock64();
        await_products<0>();
        if (threadIdx.x == 0) *spans = {start, end};
    }
    keep(spans, int(Product::first_sum()));
}

__global__ void __launch_bounds__(384, 1) trade_registers(Span *spans, int turns) {
    TIMED(spans, _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++)
                     asm volatile("setmaxnreg.dec.sync.aligned.u32 40; setmaxnreg.inc.sync.aligned.u32 168;"));
}

template <class Product> void measure_issue(const char *name) {
    REPORT(cycles(issue_products<Product, 4>, 1, 128), "wgmma.issue_4.%s", name);
    REPORT(cycles(issue_products<Product, 8>, 1, 128), "wgmma.issue_8.%s", name);
    REPORT(cycles(issue_products<Product, 16>, 1, 128), "wgmma.issue_16.%s", name);
    REPORT(per_turn(group_products<Product, 4, 0>, 1, 128, 4), "wgmma.latency_of_4.%s", name);
}

template <class Product> void measure_beside(const char *name) {
#define MEASURE_BESIDE(work, ...)                                                                                      \
    REPORT(per_turn(beside<Product, work>, 1, 256, 4, 256, true) / 8, "wgmma.beside_" #work ".%s", name);              \
    REPORT(per_turn(beside<Product, work>, 1, 256, 4, 128, false) / WORK_STEPS, #work ".beside_wgmma.%s", name);
    WORKS(MEASURE_BESIDE)
}

void measure_warp_groups() {
#define MEASURE(name, ...)                                                                                             \
    REPORT(per_turn(group_products<name, 1, 0>, 1, 128, 8), "wgmma.latency." #name);                                   \
    REPORT(per_turn(group_products<name, 8, 1>, 1, 128, 4) / 8, "wgmma.interval." #name);
    PRODUCTS(MEASURE)
    measure_issue<f16_n64>("f16_n64");
    measure_issue<f16_n128_registers>("f16_n128_registers");
    measure_issue<f16_n256>("f16_n256");
    measure_beside<f16_n128>("f16_n128");
    measure_beside<f16_n128_half_sums>("f16_n128_half_sums");
    measure_beside<f16_n256_registers>("f16_n256_registers");
    REPORT(per_turn(trade_registers, 1, 128, 8) / 2, "setmaxnreg");
}

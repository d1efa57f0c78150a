// The shapes and types of mma: the latency in one warp's chain, and the interval on a full sub-core.
#include "measure.h"

constexpr int STEPS = 16;

template <class Product, int CHAINS> __global__ void products(Span *spans, int turns, int seed) {
    int sums[CHAINS][8], factor = seed * threadIdx.x;
    for (int i = 0; i < 8 * CHAINS; i++) sums[i / 8][i % 8] = factor + i;
    TIMED(spans, {
        _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++)
            _Pragma("unroll") for (int i = 0; i < STEPS; i++) Product::apply(sums[i % CHAINS], factor);
        for (int i = 0; i < 8 * CHAINS; i++) keep(spans, sums[i / 8][i % 8]);
    });
}

#define ONE "{%8}"
#define TWO "{%8,%8}"
#define FOUR "{%8,%8,%8,%8}"
#define TWO_SUMS "{%0,%1}"
#define FOUR_SUMS "{%0,%1,%2,%3}"
#define PRODUCT(name, form, sums, a, b)                                                                                \
    struct name {                                                                                                      \
        static __device__ void apply(int (&d)[8], int factor) {                                                        \
            asm volatile("mma.sync.aligned." form " " sums "," a "," b "," sums ";"                                    \
                         : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]) \
                         : "r"(factor));                                                                               \
        }                                                                                                              \
    };
#define PRODUCTS(X)                                                                                                    \
    X(f16_k16, "m16n8k16.row.col.f32.f16.f16.f32", FOUR_SUMS, FOUR, TWO)                                               \
    X(f16_k8, "m16n8k8.row.col.f32.f16.f16.f32", FOUR_SUMS, TWO, ONE)                                                  \
    X(f16_m8n8k4, "m8n8k4.row.col.f32.f16.f16.f32", "{%0,%1,%2,%3,%4,%5,%6,%7}", TWO, TWO)                             \
    X(tf32_k8, "m16n8k8.row.col.f32.tf32.tf32.f32", FOUR_SUMS, FOUR, TWO)                                              \
    X(e4m3_k32, "m16n8k32.row.col.f32.e4m3.e4m3.f32", FOUR_SUMS, FOUR, TWO)                                            \
    X(s8_k32, "m16n8k32.row.col.s32.s8.s8.s32", FOUR_SUMS, FOUR, TWO)                                                  \
    X(s4_k64, "m16n8k64.row.col.s32.s4.s4.s32", FOUR_SUMS, FOUR, TWO)                                                  \
    X(s4_m8n8k32, "m8n8k32.row.col.s32.s4.s4.s32", TWO_SUMS, ONE, ONE)                                                 \
    X(b1_and_k256, "m16n8k256.row.col.s32.b1.b1.s32.and.popc", FOUR_SUMS, FOUR, TWO)                                   \
    X(b1_xor_k256, "m16n8k256.row.col.s32.b1.b1.s32.xor.popc", FOUR_SUMS, FOUR, TWO)
PRODUCTS(PRODUCT)

void measure_tensor() {
#define MEASURE(name, ...)                                                                                             \
    REPORT(per_turn(products<name, 1>, 1, 32, 4, 0) / STEPS, "mma.latency." #name);                                    \
    REPORT(per_turn(products<name, 2>, 1, 512, 4, 0) / STEPS / 4, "mma.interval." #name);
    PRODUCTS(MEASURE)
}

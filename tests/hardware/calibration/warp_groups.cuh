// Forms of wgmma, for the microbenchmarks of time and of power. Their sums are registers of PTX that C++ never sees.
#pragma once

#include <cstdint>

#define SUMS_4(name) name "0," name "1," name "2," name "3"
#define SUMS_8(name) SUMS_4(name "a") "," SUMS_4(name "b")
#define SUMS_16(name) SUMS_8(name "a") "," SUMS_8(name "b")
#define SUMS_32(name) SUMS_16(name "a") "," SUMS_16(name "b")
#define SUMS_64(name) SUMS_32(name "a") "," SUMS_32(name "b")
#define SUMS_128(name) SUMS_64(name "a") "," SUMS_64(name "b")

#define FROM_SHARED "%0"
#define FROM_REGISTERS "{factor0,factor1,factor2,factor3}"
#define GROUP_PRODUCT(name, form, sums, a, rest)                                                                       \
    struct name {                                                                                                      \
        static __device__ void declare(const uint32_t *factors) {                                                      \
            asm volatile(".reg .b32 factor<4>, places, " SUMS_##sums("sum") "; mov.b32 places, 0x44444444;"       \
                         "ld.v4.b32 " FROM_REGISTERS ", [%0];" ::"l"(factors));                                        \
        }                                                                                                              \
        static __device__ void issue(uint64_t a_descriptor, uint64_t b_descriptor) {                                   \
            asm volatile("wgmma.mma_async" form " {" SUMS_##sums("sum") "}, " a ", %1, " rest ";" ::"l"(a_descriptor), \
                         "l"(b_descriptor));                                                                           \
        }                                                                                                              \
        static __device__ uint32_t first_sum() {                                                                       \
            uint32_t word;                                                                                             \
            asm volatile("mov.b32 %0, sum" FIRST_OF_##sums "0;" : "=r"(word));                                         \
            return word;                                                                                               \
        }                                                                                                              \
    };
#define FIRST_OF_4 ""
#define FIRST_OF_8 "a"
#define FIRST_OF_16 "aa"
#define FIRST_OF_32 "aaa"
#define FIRST_OF_64 "aaaa"
#define FIRST_OF_128 "aaaaa"

__device__ inline void fence_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int PENDING> __device__ void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Of a matrix whose rows are 128 bytes, swizzled.
__device__ inline uint64_t describe(const void *matrix) {
    return __cvta_generic_to_shared(matrix) / 16 | uint64_t(1024 / 16) << 16 | uint64_t(1024 / 16) << 32 |
           uint64_t(1) << 62;
}

// Prints what the functions of `twinwarp cc`'s headers give. nvcc's build of it must print the same.
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cuda_runtime.h>

#define NEAR(...) printf("%s %.4g\n", #__VA_ARGS__, double(__VA_ARGS__));
#define EXACT(...) printf("%s %a\n", #__VA_ARGS__, double(__VA_ARGS__));
#define WHOLE(...) printf("%s %llx\n", #__VA_ARGS__, (unsigned long long)(__VA_ARGS__));
#define UNARY(name) NEAR(name##f(x)) NEAR(name(d))
#define BINARY(name) NEAR(name##f(y, x)) NEAR(name(d + 2, d))

__global__ void maths(float x, float y, double d, int n) {
    UNARY(sin) UNARY(cos) UNARY(tan) UNARY(sinpi) UNARY(cospi) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
    UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(atanh) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log)
    UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(sqrt) UNARY(rsqrt) UNARY(cbrt) UNARY(rcbrt) UNARY(erf)
    UNARY(erfc) UNARY(tgamma) UNARY(lgamma) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint)
    UNARY(nearbyint) UNARY(lrint) UNARY(llround) UNARY(ilogb) UNARY(normcdf)
    BINARY(atan2) BINARY(hypot) BINARY(rhypot) BINARY(pow) BINARY(fmin) BINARY(fmax) BINARY(fdim) BINARY(fmod)
    BINARY(remainder) BINARY(copysign) BINARY(nextafter)
    NEAR(acoshf(y)) NEAR(std::sin(x)) NEAR(std::exp(d)) NEAR(pow(x, n)) NEAR(pow(x, d)) NEAR(std::pow(y, 2))
    NEAR(std::abs(-x)) NEAR(abs(-n)) NEAR(ldexpf(x, n)) NEAR(scalbn(d, n)) NEAR(fma(d, d, d)) NEAR(min(x, d))
    NEAR(max(n, 7)) NEAR(min(-n, 3U)) NEAR(isnan(logf(-x))) NEAR(std::isinf(y / (x - x))) NEAR(signbit(-d))
    float a, b;
    double whole;
    sincosf(x, &a, &b);
    NEAR(a) NEAR(b) NEAR(modf(d + 2, &whole)) NEAR(whole) NEAR(frexpf(y, &n)) NEAR(n)
    NEAR(__sinf(x)) NEAR(__cosf(x)) NEAR(__tanf(x)) NEAR(__expf(x)) NEAR(__exp10f(x)) NEAR(__logf(x)) NEAR(__log2f(x))
    NEAR(__log10f(x)) NEAR(__powf(y, x)) NEAR(__fdividef(x, y)) NEAR(__saturatef(y)) EXACT(__frsqrt_rn(y))
#define ROUNDED(mode)                                                                                                  \
    EXACT(__fadd_##mode(x, y)) EXACT(__fsub_##mode(x, y)) EXACT(__fmul_##mode(x, y)) EXACT(__fdiv_##mode(x, y))        \
    EXACT(__frcp_##mode(y)) EXACT(__fsqrt_##mode(y)) EXACT(__fmaf_##mode(x, y, x)) EXACT(__dmul_##mode(d, d))          \
    EXACT(__float2int_##mode(-y)) EXACT(__double2float_##mode(d)) EXACT(__int2float_##mode(n << 25 | 3))
    ROUNDED(rn) ROUNDED(rz) ROUNDED(ru) ROUNDED(rd)
    EXACT(__fadd_rn(__fmul_rn(x, x), -(x * x)))
}

// At the ends of the ranges.
__global__ void edges(float most, double wide_most, float zero) {
#define CLOSE(digits, ...) printf("%s %.*g\n", #__VA_ARGS__, digits, double(__VA_ARGS__));
    NEAR(ilogbf(zero)) NEAR(ilogbf(zero / zero)) NEAR(ilogb(wide_most * 2)) NEAR(ilogbf(1 / most / 1024))
    NEAR(rhypotf(most, most)) NEAR(rhypot(wide_most, wide_most)) NEAR(rhypotf(1 / most, 1 / most)) NEAR(rhypotf(zero, zero))
    NEAR(pow(zero - 1, 16777217)) NEAR(pow(most, -3)) NEAR(lrintf(most)) NEAR(llround(-wide_most)) NEAR(lgammaf(-most * 2))
    CLOSE(6, normcdff(zero - 12.3f)) CLOSE(14, normcdf(zero - 36.3)) NEAR(normcdff(-most)) NEAR(normcdf(wide_most))
}

__global__ void bits(int a, unsigned b, long long c, int zero) {
    WHOLE(__popc(b)) WHOLE(__popcll(c)) WHOLE(__clz(b)) WHOLE(__clz(zero)) WHOLE(__clzll(b)) WHOLE(__ffs(b))
    WHOLE(__ffsll(c)) WHOLE(__brev(b)) WHOLE(__brevll(c)) WHOLE(__mul24(a, b)) WHOLE(__umul24(a, b))
    WHOLE(__mulhi(a, b)) WHOLE(__umulhi(a, b)) WHOLE(__mul64hi(c, c)) WHOLE(__umul64hi(c, c)) WHOLE(__sad(a, b, 1))
    WHOLE(__usad(a, b, 1)) WHOLE(__byte_perm(a, b, 0x74b1)) WHOLE(__funnelshift_l(a, b, 37))
    WHOLE(__funnelshift_r(a, b, 5)) WHOLE(__float_as_uint(__int_as_float(b) * 2)) WHOLE(__double2hiint(a))
    WHOLE(__double_as_longlong(__hiloint2double(b, a)))
    WHOLE(alignof(char4)) WHOLE(alignof(short4)) WHOLE(alignof(float2)) WHOLE(sizeof(float3)) WHOLE(alignof(double2))
    WHOLE(make_int4(1, 2, a, 4).z) WHOLE(dim3(blockDim).y)
    int *own = new int(a);
    assert(*own == a);
    delete own;
}

// Each lane's value is folded into a digest, which lane 0 prints.
#define LANES(...)                                                                                                     \
    digest[lane] = (unsigned long long)(__VA_ARGS__) * (2 * lane + 1);                                                 \
    __syncthreads();                                                                                                   \
    for (int i = 1; !lane && i < 32; i++) digest[0] += digest[i];                                                      \
    if (!lane) printf("%s %llx\n", #__VA_ARGS__, digest[0]);                                                           \
    __syncthreads();
// The order of lanes is free, so only the outcome counts.
#define ATOMIC(type, call, ...)                                                                                        \
    *(type *)place = 5;                                                                                                \
    __syncthreads();                                                                                                   \
    call((type *)place, __VA_ARGS__);                                                                                  \
    __syncthreads();                                                                                                   \
    LANES(#call #type[0] + *(volatile type *)place)
typedef unsigned long long wide;

__global__ void together(void *place) {
    __shared__ wide digest[32];
    int lane = threadIdx.x, agree;
    LANES(__shfl_sync(~0U, lane, 3, 8)) LANES(__shfl_up_sync(~0U, lane * 1.5, 2, 16)) LANES(__shfl_down_sync(~0U, 1LL << lane, 3))
    LANES(__shfl_xor_sync(~0U, lane + 0.5f, 9)) LANES(__ballot_sync(~0U, lane % 3)) LANES(__all_sync(~0U, lane))
    LANES(__any_sync(~0U, lane)) LANES(__activemask()) LANES(__match_any_sync(~0U, lane / 5))
    LANES(__match_all_sync(~0U, 7, &agree) + 0) LANES(agree) LANES(__reduce_add_sync(~0U, lane))
    LANES(__reduce_min_sync(~0U, lane - 4)) LANES(__reduce_max_sync(~0U, lane - 4U)) LANES(__reduce_xor_sync(~0U, lane * 7U))
    LANES(__syncthreads_count(lane % 4)) LANES(__syncthreads_and(lane)) LANES(__syncthreads_or(lane))
    ATOMIC(int, atomicAdd, lane) ATOMIC(int, atomicSub, lane) ATOMIC(int, atomicMin, lane - 9) ATOMIC(unsigned, atomicMax, lane - 9)
    ATOMIC(unsigned, atomicInc, 20) ATOMIC(unsigned, atomicDec, 20) ATOMIC(int, atomicAnd, ~4) ATOMIC(wide, atomicOr, 4ULL << lane)
    ATOMIC(int, atomicXor, lane * 7) ATOMIC(float, atomicExch, 3) ATOMIC(float, atomicAdd, lane) ATOMIC(double, atomicAdd_block, lane)
    ATOMIC(long long, atomicMin, -lane) ATOMIC(int, atomicCAS, 5, 8) ATOMIC(wide, atomicCAS_system, 4, 8)
}

__global__ void empty() {}

__constant__ int table[2];

int main() {
    maths<<<1, 1>>>(0.7f, 2.6f, 0.6, 3);
    edges<<<1, 1>>>(3e38f, 1.7e308, 0);
    bits<<<1, 1>>>(-123456789, 0x12345678, -0x123456789abcde0, 0);
    wide *place;
    cudaMallocManaged(&place, sizeof *place);
    together<<<1, 32>>>(place);
    WHOLE(cudaDeviceSynchronize())

    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    WHOLE(p.totalGlobalMem) WHOLE(p.maxThreadsDim[2]) WHOLE(p.major) WHOLE(p.multiProcessorCount) WHOLE(p.l2CacheSize)
    WHOLE(p.memoryBusWidth) WHOLE(p.sharedMemPerMultiprocessor) WHOLE(p.cooperativeLaunch) WHOLE(p.sharedMemPerBlockOptin)
    WHOLE(p.maxBlocksPerMultiProcessor) WHOLE(p.reservedSharedMemPerBlock)
    int numbers[2] = {4, 9}, grid, block;
    WHOLE(cudaMemcpyToSymbol(table, numbers, sizeof numbers)) WHOLE(cudaMemcpyFromSymbol(numbers, table, 4, 4)) WHOLE(*numbers)
    WHOLE(cudaOccupancyMaxPotentialBlockSize(&grid, &block, empty)) WHOLE(grid) WHOLE(block)
    WHOLE(cudaFuncSetAttribute(together, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30)) WHOLE(cudaErrorNotReady)
}

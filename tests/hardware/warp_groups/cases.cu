// What programs rely on in wgmma and setmaxnreg. The argument names a case, which prints the same on a real GPU, or hangs there.
#include "../calibration/warp_groups.cu"

#include <cstring>

constexpr int LATE = 4000; // cycles

__device__ void be_late() {
    for (long long start = clock64(); clock64() - start < LATE;) {}
    __syncwarp();
}

// Once one warp's wait has ended, the others have read the tile too, so it may be overwritten.
__global__ void overwrite_after_wait(int *out) {
    __shared__ alignas(1024) uint8_t ones[8192];
    for (int i = threadIdx.x; i < sizeof ones; i += blockDim.x) ones[i] = 1;
    asm volatile("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x / 32 == 3) be_late();
    int sums[4] = {1, 1, 1, 1};
    fence_products();
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %4, 1;"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "l"(describe(ones)));
    commit_products();
    await_products<0>();
    for (int i = threadIdx.x; threadIdx.x < 32 && i < sizeof ones; i += 32) ((volatile uint8_t *)ones)[i] = 0;
    asm volatile("" : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])::"memory");
    atomicAdd(out, sums[0] + sums[1] + sums[2] + sums[3]);
}

// Counts the warps that had to wait for their registers. Only the first gives its own up late, in its sub-core.
template <bool GIVES_UP> __global__ void __launch_bounds__(384, 1) wait_for_registers(int *out) {
    long long start = clock64();
    if (threadIdx.x < 128) {
        if (threadIdx.x < 32) be_late();
        if (GIVES_UP) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        if (threadIdx.x % 32 == 0) atomicAdd(out, clock64() - start > LATE / 2);
    }
}

__global__ void __launch_bounds__(384, 1) decrease_upwards(int *out) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    *out = 1;
    asm volatile("setmaxnreg.dec.sync.aligned.u32 80;");
}

// With no bound, ptxas ignores it.
__global__ void increase_without_bound(int *out) {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    *out = 1;
}

__global__ void describe_in_bytes(int *out) {
    __shared__ alignas(1024) uint32_t matrices[WORDS];
    f16_n64::declare(matrices);
    multiply<f16_n64, 1, 0>(1, describe(matrices) + (uint64_t(1024 - 64) << 32));
    *out = f16_n64::first_sum();
}

// Something for each key to change.
static void run_products() {
    cycles(group_products<f16_n256, 8, 1>, 1, 128, 8);
    cycles(group_products<sparse_n64, 8, 1>, 1, 128, 8);
    cycles(group_products<f16_n8_registers, 8, 0>, 1, 256, 8);
    cycles(beside<f16_n128, fma_2>, 1, 256, 2, 2, true);
    cycles(trade_registers, 1, 128, 8);
}

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*kernel)(int *);
        int threads;
    } cases[] = {{"overwrite", overwrite_after_wait, 128},   {"wait", wait_for_registers<true>, 384},
                 {"starve", wait_for_registers<false>, 384}, {"upwards", decrease_upwards, 384},
                 {"unbounded", increase_without_bound, 128}, {"descriptor", describe_in_bytes, 128},
                 {"three-warps", overwrite_after_wait, 96}};
    if (!strcmp(argv[1], "times")) measure_warp_groups();
    if (!strcmp(argv[1], "products")) run_products();
    for (auto each : cases) {
        if (strcmp(argv[1], each.name)) continue;
        int *out = device_zeros<int>(1), result = 0;
        each.kernel<<<1, each.threads>>>(out);
        cudaError_t status = cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
        printf("%s %d\n", cudaGetErrorName(status), result);
    }
}

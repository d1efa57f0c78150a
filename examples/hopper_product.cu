// A half-precision matrix product, C = A * transpose(B), written as Hopper's libraries write it. One warp group copies
// tiles into a ring of buffers with the tensor memory accelerator (TMA), and two others multiply them with wgmma.
//
//     nvcc -O2 -gencode arch=compute_90a,code=[sm_90a,compute_90a] hopper_product.cu -o hopper-product
//     twinwarp run ./hopper-product [SIZE]
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cudaTypedefs.h>
#include <cuda_fp16.h>
#include <random>
#include <vector>

constexpr int GROUP = 128, CONSUMERS = 2, STAGES = 4;
constexpr int ROWS = 256, COLUMNS = 128, DEPTH = 64; // of a block's tile; DEPTH halves fill a swizzled row

struct alignas(1024) Ring {
    half a[STAGES][ROWS][DEPTH], b[STAGES][COLUMNS][DEPTH];
    uint64_t full[STAGES], empty[STAGES]; // mbarriers
};

__device__ uint32_t shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void await(uint64_t *barrier, int phase) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }"
                 :: "r"(shared(barrier)), "r"(phase & 1) : "memory");
}

__device__ void copy_tile(void *to, const CUtensorMap *from, int k, int row, uint64_t *barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 :: "r"(shared(to)), "l"(from), "r"(k), "r"(row), "r"(shared(barrier)) : "memory");
}

__device__ void produce(Ring &ring, const CUtensorMap *a, const CUtensorMap *b, int steps) {
    for (int step = 0; step < steps; step++) {
        int stage = step % STAGES;
        await(&ring.empty[stage], step / STAGES + 1);
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     :: "r"(shared(&ring.full[stage])), "n"(sizeof ring.a[0] + sizeof ring.b[0]));
        copy_tile(ring.a[stage], a, step * DEPTH, blockIdx.y * ROWS, &ring.full[stage]);
        copy_tile(ring.b[stage], b, step * DEPTH, blockIdx.x * COLUMNS, &ring.full[stage]);
    }
}

// The start, the bytes from one eight rows to the next, and a swizzle of 128 bytes.
__device__ uint64_t describe(const half *matrix) {
    return shared(matrix) / 16 | uint64_t(8 * DEPTH * sizeof(half) / 16) << 32 | uint64_t(1) << 62;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)

// Adds the product of 64 by 16 and 16 by 128 halves to a warp group's sums.
__device__ void multiply(float (&d)[64], const half *a, const half *b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21,"
                 "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41,"
                 "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61,"
                 "%62, %63}, %64, %65, 1, 1, 1, 0, 0;"
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48) : "l"(describe(a)), "l"(describe(b)));
}

__device__ void consume(Ring &ring, float *c, int size, int steps) {
    int first_row = threadIdx.x / GROUP * 128, thread = threadIdx.x % GROUP;
    float sums[2][64] = {};
    for (int step = 0; step < steps; step++) {
        int stage = step % STAGES;
        await(&ring.full[stage], step / STAGES);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        for (int k = 0; k < DEPTH; k += 16)
            for (int part = 0; part < 2; part++)
                multiply(sums[part], &ring.a[stage][first_row + 64 * part][k], &ring.b[stage][0][k]);
        // These products stay in flight. Those of the step before have ended, so its buffer is free.
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step && !thread)
            asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(shared(&ring.empty[(step - 1) % STAGES])));
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    c += size_t(blockIdx.y * ROWS + first_row + thread / 32 * 16 + thread % 32 / 4) * size + blockIdx.x * COLUMNS +
         thread % 4 * 2;
#pragma unroll
    for (int part = 0; part < 2; part++)
#pragma unroll
        for (int i = 0; i < 64; i += 2) {
            asm volatile("" : "+f"(sums[part][i]), "+f"(sums[part][i + 1])); // keeps their use after the wait
            *(float2 *)&c[(64 * part + i % 4 * 4) * size + i / 4 * 8] = {sums[part][i], sums[part][i + 1]};
        }
}

__global__ void __launch_bounds__((CONSUMERS + 1) * GROUP, 1)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float *c, int size) {
    extern __shared__ Ring ring[];
    if (threadIdx.x < STAGES)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2; fence.proxy.async;"
                     :: "r"(shared(&ring->full[threadIdx.x])), "r"(shared(&ring->empty[threadIdx.x])), "n"(CONSUMERS));
    __syncthreads();
    if (threadIdx.x >= CONSUMERS * GROUP) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == CONSUMERS * GROUP) produce(*ring, &a, &b, size / DEPTH);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume(*ring, c, size, size / DEPTH);
    }
}

static void check(int status) {
    if (!status) return;
    fprintf(stderr, "CUDA error %d\n", status);
    exit(1);
}

static CUtensorMap upload(const std::vector<half> &matrix, cuuint64_t size, cuuint32_t tile_rows) {
    void *copy;
    check(cudaMalloc(&copy, size * size * sizeof(half)));
    check(cudaMemcpy(copy, matrix.data(), size * size * sizeof(half), cudaMemcpyHostToDevice));
    PFN_cuTensorMapEncodeTiled_v12000 encode;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault));
    CUtensorMap map;
    cuuint64_t sizes[] = {size, size}, row_bytes = size * sizeof(half);
    cuuint32_t tile[] = {DEPTH, tile_rows}, steps[] = {1, 1};
    check(encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, copy, sizes, &row_bytes, tile, steps,
                 CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 512;
    if (size <= 0 || size % ROWS || size > 16384) {
        fprintf(stderr, "the size must be a multiple of %d, up to 16384\n", ROWS);
        return 2;
    }
    std::minstd_rand random;
    std::vector<half> a(size * size), b(size * size), choices(4096);
    for (half &choice : choices) choice = float(random() % 65536) / 32768 - 1;
    for (int i = 0; i < size * size; i++) a[i] = choices[random() % 4096], b[i] = choices[random() % 4096];

    std::vector<float> c(size * size);
    float *result;
    check(cudaMalloc(&result, c.size() * sizeof(float)));
    check(cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Ring)));
    product<<<dim3(size / COLUMNS, size / ROWS), (CONSUMERS + 1) * GROUP, sizeof(Ring)>>>(
        upload(a, size, ROWS), upload(b, size, COLUMNS), result, size);
    check(cudaMemcpy(c.data(), result, c.size() * sizeof(float), cudaMemcpyDeviceToHost));

    double worst = 0, total = 0;
    for (int sample = 0; sample < 256; sample++) {
        int row = random() % size, column = random() % size;
        double exact = 0;
        for (int k = 0; k < size; k++) exact += double(float(a[row * size + k])) * float(b[column * size + k]);
        worst = fmax(fabs(c[row * size + column] - exact), worst);
    }
    for (float element : c) total += element;
    printf("sum %.17g, largest error %.2g\n", total, worst);
    return !(worst < 0.01 && std::isfinite(total));
}

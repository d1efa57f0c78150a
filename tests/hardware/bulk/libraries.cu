// Pipelines of bulk copies, written with libcu++ as its guide shows. It also passes on a GPU.
#include <cuda.h>
#include <cuda/barrier>
#include <cuda/ptx>

#include <cstdio>
#include <numeric>
#include <vector>

namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int SIDE = 32, WIDTH = 200, HEIGHT = 100, WORDS = WIDTH * HEIGHT, THREADS = 128, CHUNK = 500, STAGES = 2;
constexpr int BLOCKS = 8, TURNS = WORDS / CHUNK / BLOCKS;
#pragma nv_diag_suppress static_var_with_dynamic_init

// With enough alignment, memcpy_async is a bulk copy.
__global__ void by_memcpy_async(const int *in, int *out) {
    __shared__ alignas(16) int tile[CHUNK];
    __shared__ Barrier barrier;
    if (!threadIdx.x) init(&barrier, THREADS), ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (!threadIdx.x) cuda::memcpy_async(tile, in + blockIdx.x * CHUNK, cuda::aligned_size_t<16>(sizeof tile), barrier);
    barrier.arrive_and_wait();
    for (int i = threadIdx.x; i < CHUNK; i += THREADS) out[blockIdx.x * CHUNK + i] = tile[i] + 1;
}

// The last warp keeps the others supplied. In clusters, each block fetches a part of every chunk for all of them.
template <int CLUSTER> __device__ void run_pipeline(const int *in, int *out) {
    __shared__ alignas(16) int tiles[STAGES][CLUSTER][CHUNK];
    __shared__ uint64_t full[STAGES], empty[STAGES];
    constexpr int CONSUMERS = THREADS - 32;
    int rank = blockIdx.x % CLUSTER;
    auto meet = [] { CLUSTER > 1 ? (ptx::barrier_cluster_arrive(), ptx::barrier_cluster_wait()) : __syncthreads(); };
    if (threadIdx.x < STAGES) {
        ptx::mbarrier_init(&full[threadIdx.x], 1);
        ptx::mbarrier_init(&empty[threadIdx.x], CLUSTER * CONSUMERS);
        ptx::fence_proxy_async(ptx::space_shared);
    }
    meet();
    for (int turn = 0; turn < TURNS; turn++) {
        int stage = turn % STAGES, phase = turn / STAGES % 2, first = turn * BLOCKS + blockIdx.x - rank;
        if (threadIdx.x == CONSUMERS) {
            while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &empty[stage], phase ^ 1)) {
            }
            ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[stage],
                                           sizeof tiles[0]);
            const int *part = in + (first + rank) * CHUNK;
            if (CLUSTER > 1)
                ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tiles[stage][rank], part, 4 * CHUNK,
                                   &full[stage], uint16_t((1 << CLUSTER) - 1));
            else
                ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tiles[stage][rank], part, 4 * CHUNK,
                                   &full[stage]);
        }
        if (threadIdx.x >= CONSUMERS) continue;
        while (!ptx::mbarrier_try_wait_parity(&full[stage], phase)) {
        }
        int other = (rank + 1) % CLUSTER;
        for (int i = threadIdx.x; i < CHUNK; i += CONSUMERS)
            out[(first + other) * CHUNK + i] = tiles[stage][other][i] + 1;
        if (CLUSTER == 1) ptx::mbarrier_arrive(&empty[stage]);
        for (int to = 0; CLUSTER > 1 && to < CLUSTER; to++)
            ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
                                 static_cast<uint64_t *>(__cluster_map_shared_rank(&empty[stage], to)));
    }
    meet();
}

__global__ void by_pipeline(const int *in, int *out) { run_pipeline<1>(in, out); }
__global__ void __cluster_dims__(2) by_multicast(const int *in, int *out) { run_pipeline<2>(in, out); }

// The boxes at the edges reach past the tensor.
static __device__ void add_one_to_box(const CUtensorMap *from, const CUtensorMap *to, bool reduces) {
    __shared__ alignas(1024) int tile[SIDE * SIDE];
    __shared__ Barrier barrier;
    int32_t at[] = {int(blockIdx.x * SIDE), int(blockIdx.y * SIDE)};
    if (!threadIdx.x) init(&barrier, THREADS), ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (!threadIdx.x)
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, from, at,
                                  cuda::device::barrier_native_handle(barrier));
    barrier.wait(threadIdx.x ? barrier.arrive() : cuda::device::barrier_arrive_tx(barrier, 1, sizeof tile));
    for (int i = threadIdx.x; i < SIDE * SIDE; i += THREADS) tile[i]++;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (threadIdx.x) return;
    if (reduces)
        ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, to, at, tile);
    else
        ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, to, at, tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

__constant__ CUtensorMap constant_map;

__global__ void by_boxes(const __grid_constant__ CUtensorMap to, bool reduces) {
    add_one_to_box(&constant_map, &to, reduces);
}

// Each block makes its own map of the output from that of the input.
__global__ void by_edited_map(const __grid_constant__ CUtensorMap from, CUtensorMap *maps, int *out) {
    __shared__ alignas(128) CUtensorMap edited;
    CUtensorMap *own = &maps[blockIdx.y * gridDim.x + blockIdx.x];
    if (!threadIdx.x) {
        edited = from;
        ptx::tensormap_replace_global_address(ptx::space_shared, &edited, out);
    }
    __syncwarp();
    if (threadIdx.x < 32)
        ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, own, &edited, ptx::n32_t<128>());
    __syncwarp();
    if (!threadIdx.x) ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, own, ptx::n32_t<128>());
    add_one_to_box(&from, own, false);
}

static CUtensorMap map_of(int *words) {
    CUtensorMap map;
    cuuint64_t sizes[] = {WIDTH, HEIGHT}, stride = 4 * WIDTH;
    cuuint32_t box[] = {SIDE, SIDE}, steps[] = {1, 1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, words, sizes, &stride, box, steps,
                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int main() {
    std::vector<int> words(WORDS), expected(WORDS);
    std::iota(words.begin(), words.end(), 0);
    std::iota(expected.begin(), expected.end(), 1);
    int *in, failures = 0;
    CUtensorMap *maps;
    dim3 boxes((WIDTH + SIDE - 1) / SIDE, (HEIGHT + SIDE - 1) / SIDE);
    cudaMalloc(&in, 4 * WORDS), cudaMalloc(&maps, boxes.x * boxes.y * sizeof *maps);
    cudaMemcpy(in, words.data(), 4 * WORDS, cudaMemcpyHostToDevice);
    CUtensorMap from = map_of(in);
    cudaMemcpyToSymbol(constant_map, &from, sizeof from);
    auto check = [&](const char *name, auto launch) {
        int *out;
        cudaMalloc(&out, 4 * WORDS);
        launch(out);
        bool is_right = !cudaMemcpy(words.data(), out, 4 * WORDS, cudaMemcpyDeviceToHost) && words == expected;
        printf("%s %s\n", is_right ? "ok" : "FAILED", name);
        failures += !is_right;
        cudaFree(out);
    };
    check("memcpy_async", [&](int *out) { by_memcpy_async<<<WORDS / CHUNK, THREADS>>>(in, out); });
    check("pipeline", [&](int *out) { by_pipeline<<<BLOCKS, THREADS>>>(in, out); });
    check("multicast", [&](int *out) { by_multicast<<<BLOCKS, THREADS>>>(in, out); });
    check("boxes", [&](int *out) { by_boxes<<<boxes, THREADS>>>(map_of(out), false); });
    check("reduction",
          [&](int *out) { cudaMemset(out, 0, 4 * WORDS), by_boxes<<<boxes, THREADS>>>(map_of(out), true); });
    check("edited map", [&](int *out) { by_edited_map<<<boxes, THREADS>>>(from, maps, out); });
    cudaFree(in), cudaFree(maps);
    return failures;
}

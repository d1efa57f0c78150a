// pipelines faulty|correct: CUDA's own asynchronous copies. Each faulty kernel reads one wait too early.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cstring>
#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
enum { THREADS = 128, TURNS = 7, STAGES = 2, BYTES = THREADS * sizeof(int) };

__device__ int in[TURNS][THREADS], out[THREADS];

__global__ void by_group(bool faulty) {
    __shared__ int tile[THREADS];
    for (int turn = 0; turn < TURNS; turn++) {
        cg::memcpy_async(cg::this_thread_block(), tile, in[turn], sizeof tile);
        if (faulty) __syncthreads();
        if (!faulty) cg::wait(cg::this_thread_block());
        out[threadIdx.x] += tile[THREADS - 1 - threadIdx.x];
        __syncthreads();
    }
}

__global__ void by_barrier(bool faulty) {
    __shared__ int tile[THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (!threadIdx.x) init(&barrier, THREADS);
    __syncthreads();
    for (int turn = 0; turn < TURNS; turn++) {
        cuda::memcpy_async(cg::this_thread_block(), tile, in[turn], cuda::aligned_size_t<4>(BYTES), barrier);
        if (faulty) __syncthreads();
        if (!faulty) barrier.arrive_and_wait();
        out[threadIdx.x] += tile[THREADS - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
}

__global__ void by_thread_pipeline(bool faulty) {
    __shared__ int tiles[STAGES][THREADS];
    auto pipeline = cuda::make_pipeline();
    for (int turn = 0, fetched = 0; turn < TURNS; turn++) {
        for (; fetched < min(TURNS, turn + STAGES); fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&tiles[fetched % STAGES][threadIdx.x], &in[fetched][threadIdx.x], sizeof(int), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[threadIdx.x] += tiles[(turn + faulty) % STAGES][threadIdx.x];
        pipeline.consumer_release();
    }
}

// Half of the block produces, and the other half consumes.
__global__ void by_block_pipeline(bool faulty) {
    __shared__ int tiles[STAGES][THREADS / 2];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, THREADS / 2);
    for (int turn = 0; turn < TURNS; turn++) {
        int *own = &tiles[turn % STAGES][threadIdx.x % (THREADS / 2)];
        if (threadIdx.x < THREADS / 2) {
            pipeline.producer_acquire();
            cuda::memcpy_async(own, &in[turn][threadIdx.x], sizeof(int), pipeline);
            pipeline.producer_commit();
            if (faulty) out[threadIdx.x] += *own;
        } else {
            pipeline.consumer_wait();
            out[threadIdx.x] += *own;
            pipeline.consumer_release();
        }
    }
}

int main(int, char **words) {
    for (auto kernel : {by_group, by_barrier, by_thread_pipeline, by_block_pipeline})
        kernel<<<1, THREADS>>>(!strcmp(words[1], "faulty"));
    return cudaDeviceSynchronize();
}

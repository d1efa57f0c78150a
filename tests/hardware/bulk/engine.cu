// A little of all that the keys of the sections "tma" and "mbarrier" time.
#include <cuda.h>

#include <cstdint>

enum { COPIES = 8, BYTES = 1024 };

// One lane loads rows through two maps in turn, and stores one again. Then the other warp waits for it, whole.
__global__ void bulk(const __grid_constant__ CUtensorMap parameter, const CUtensorMap *global) {
    __shared__ alignas(128) char tile[BYTES];
    __shared__ uint64_t mbarriers[2];
    unsigned rows = __cvta_generic_to_shared(tile), loaded = __cvta_generic_to_shared(mbarriers), stored = loaded + 8;
    auto await = [](unsigned barrier) {
        asm volatile(
            "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier));
    };
    if (threadIdx.x < 2) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(loaded + 8 * threadIdx.x));
    __syncthreads();
    if (!threadIdx.x) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(loaded), "r"(COPIES * BYTES));
        for (int i = 0; i < COPIES; i++)
            asm volatile(
                "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%2];" ::
                    "r"(rows),
                "l"(i % 2 ? global : &parameter), "r"(loaded));
        await(loaded);
        asm volatile(
            "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1]; cp.async.bulk.commit_group;"
            "cp.async.bulk.wait_group 0; mbarrier.arrive.shared.b64 _, [%2];" ::"l"(&parameter),
            "r"(rows), "r"(stored));
    }
    __syncwarp();
    await(stored);
}

int main() {
    int *data;
    CUtensorMap map, *global;
    cuuint64_t size = BYTES / 4;
    cuuint32_t box = BYTES / 4, step = 1;
    cudaMalloc(&data, BYTES), cudaMalloc(&global, sizeof map);
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, data, &size, &size, &box, &step, {}, {}, {}, {});
    cudaMemcpy(global, &map, sizeof map, cudaMemcpyDefault);
    bulk<<<1, 64>>>(map, global);
    return cudaDeviceSynchronize();
}

// usage: clusters BLOCKS STEPS [LAUNCHES]
// In clusters of four, each block takes a row from the one before it in each step, in three ways. It prints a sum of
// the results, one that depends on the order in which threads took tickets, and the largest cluster that would fit.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>

namespace cg = cooperative_groups;
enum { SIZE = 4, THREADS = 64 };

__device__ unsigned shared_address(const void *generic) { return __cvta_generic_to_shared(generic); }

__global__ void __cluster_dims__(SIZE, 1, 1) exchange(unsigned *rows, unsigned *sums, int steps) {
    __shared__ __align__(128) unsigned pulled[THREADS], pushed[THREADS], tickets;
    __shared__ uint64_t mbarrier;
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = cluster.block_rank(), next = (rank + 1) % SIZE, last = (rank + SIZE - 1) % SIZE;
    unsigned value = blockIdx.x * THREADS + threadIdx.x, order = 0, *row = rows + (blockIdx.x - rank) * THREADS + threadIdx.x;
    if (!threadIdx.x) {
        tickets = 0;
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&mbarrier)), "n"(int(THREADS)) : "memory");
    }
    for (int step = 0; step < steps; step++) {
        pulled[threadIdx.x] = value;
        row[rank * THREADS] = value + 1;
        cluster.sync();
        value = 3 * cluster.map_shared_rank(pulled, last)[threadIdx.x] + row[last * THREADS];
        order += value * atomicAdd(cluster.map_shared_rank(&tickets, 0), 1);
        asm volatile("st.async.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];"
                     "{ .reg .pred done; mbarrier.arrive.expect_tx.shared.b64 _, [%3], 4;"
                     "again: mbarrier.try_wait.parity.shared.b64 done, [%3], %4; @!done bra again; }"
                     ::"l"(cluster.map_shared_rank(&pushed[threadIdx.x], next)), "r"(value),
                     "l"(cluster.map_shared_rank(&mbarrier, next)), "r"(shared_address(&mbarrier)), "r"(step % 2) : "memory");
        value += pushed[threadIdx.x];
        cluster.sync();
    }
    atomicAdd(&sums[0], value * (threadIdx.x + blockIdx.x));
    atomicAdd(&sums[1], order);
}

int main(int count, char **words) {
    int blocks = atoi(words[1]), steps = atoi(words[2]), launches = count > 3 ? atoi(words[3]) : 1;
    unsigned *rows, *sums, host[2];
    cudaMalloc(&rows, blocks * THREADS * sizeof *rows), cudaMalloc(&sums, sizeof host);
    cudaMemset(sums, 0, sizeof host);
    cudaFuncSetAttribute(exchange, cudaFuncAttributeClusterSchedulingPolicyPreference, cudaClusterSchedulingPolicyLoadBalancing);
    cudaFuncSetAttribute(exchange, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    while (launches--) exchange<<<blocks, THREADS>>>(rows, sums, steps);
    cudaError_t error = cudaGetLastError() ?: cudaMemcpy(host, sums, sizeof host, cudaMemcpyDeviceToHost);
    int largest = 0;
    cudaLaunchConfig_t config = {SIZE, THREADS};
    error = error ?: cudaOccupancyMaxPotentialClusterSize(&largest, exchange, &config);
    if (!error) printf("%u %u %d\n", host[0], host[1], largest);
    return error != cudaSuccess;
}

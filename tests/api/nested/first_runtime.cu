// The first version of the device runtime, in which a kernel can wait for its children. Hopper has only the second.
#include "../cuda/check.cuh"

static bool has_first_runtime() {
    int major;
    OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    return major < 9;
}

// Each thread's child is awaited, and its results used. Counts the levels whose wait or launch has failed.
__global__ void sum_tree(int *sum, int levels, int *errors) {
    int *own = new int(0);
    if (levels > 1) sum_tree<<<1, 2>>>(own, levels - 1, errors);
    if (levels > 1 && cudaDeviceSynchronize() == cudaErrorSyncDepthExceeded) return (void)atomicAdd(errors, 1);
    atomicAdd(sum, *own + 1);
    delete own;
}

__global__ void descend(int *depth) {
    ++*depth;
    descend<<<1, 1>>>(depth);
}

CASE(a_kernel_waits_for_its_children) {
    int *results = managed_array<int>(2);
    sum_tree<<<1, 2>>>(results, 3, results + 1);
    if (!has_first_runtime()) {
        EQUAL(cudaGetLastError(), cudaErrorUnsupportedDevSideSync);
        return SAID("cudaStreamTailLaunch");
    }
    OK(cudaDeviceSynchronize());
    EQUAL(results[0], 2 + 4 + 8), EQUAL(results[1], 0);
    sum_tree<<<1, 2>>>(results, 4, results + 1);
    OK(cudaDeviceSynchronize());
    EQUAL(results[1], 8);
    results[0] = results[1] = 0;
    OK(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 3));
    sum_tree<<<1, 2>>>(results, 4, results + 1);
    OK(cudaDeviceSynchronize());
    EQUAL(results[0], 2 + 4 + 8 + 16), EQUAL(results[1], 0);

    results[0] = 0;
    descend<<<1, 1>>>(results);
    OK(cudaDeviceSynchronize());
    EQUAL(results[0], 24);
}

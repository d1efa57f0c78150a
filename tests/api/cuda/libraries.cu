// Thrust, CUB and cooperative groups, against the standard library on the host.
#include "check.cuh"

#include <algorithm>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <numeric>
#include <random>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <vector>

namespace cg = cooperative_groups;

static std::vector<int> random_numbers(size_t count, int limit) {
    std::mt19937 random(1);
    std::vector<int> numbers(count);
    for (int &number : numbers) number = random() % limit;
    return numbers;
}

static std::vector<int> to_host(const thrust::device_vector<int> &device) {
    std::vector<int> host(device.size());
    thrust::copy(device.begin(), device.end(), host.begin());
    return host;
}

struct IsOdd {
    __host__ __device__ bool operator()(int n) const { return n % 2; }
};

struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

CASE(thrust_algorithms) {
    std::vector<int> host = random_numbers(50000, 1000);
    thrust::device_vector<int> device(host.begin(), host.end()), result(host.size());
    EQUAL(thrust::reduce(device.begin(), device.end()), std::accumulate(host.begin(), host.end(), 0));

    std::vector<int> expected(host.size());
    thrust::inclusive_scan(device.begin(), device.end(), result.begin());
    std::partial_sum(host.begin(), host.end(), expected.begin());
    HOLDS(to_host(result) == expected);

    thrust::transform(device.begin(), device.end(), result.begin(), IsOdd());
    std::transform(host.begin(), host.end(), expected.begin(), IsOdd());
    HOLDS(to_host(result) == expected);

    result.erase(thrust::copy_if(device.begin(), device.end(), result.begin(), IsOdd()), result.end());
    expected.erase(std::copy_if(host.begin(), host.end(), expected.begin(), IsOdd()), expected.end());
    HOLDS(to_host(result) == expected);

    thrust::stable_sort(device.begin(), device.end(), ByLastDigit());
    std::stable_sort(host.begin(), host.end(), ByLastDigit());
    HOLDS(to_host(device) == host);
}

__global__ void sort_block(int *keys) {
    using Sort = cub::BlockRadixSort<int, 128, 4>;
    __shared__ Sort::TempStorage storage;
    int own[4];
    memcpy(own, keys + 4 * threadIdx.x, sizeof own);
    Sort(storage).Sort(own);
    memcpy(keys + 4 * threadIdx.x, own, sizeof own);
}

template <class Algorithm> static void with_scratch(Algorithm algorithm) {
    size_t bytes = 0;
    OK(algorithm(nullptr, bytes));
    OK(algorithm(device_array<char>(bytes), bytes));
}

CASE(cub_algorithms) {
    std::vector<int> host = random_numbers(30000, 1 << 20), counts(64);
    thrust::device_vector<int> device(host.begin(), host.end()), sorted(host.size()), bins(counts.size());
    int *in = device.data().get(), count = host.size();
    with_scratch([&](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, bins.data().get(), 65, 0, 1 << 20, count);
    });
    for (int number : host) counts[number >> 14]++;
    HOLDS(to_host(bins) == counts);

    sort_block<<<1, 128>>>(in);
    std::sort(host.begin(), host.begin() + 512);
    HOLDS(to_host(device) == host);

    with_scratch([&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, sorted.data().get(), count);
    });
    std::sort(host.begin(), host.end());
    HOLDS(to_host(sorted) == host);
}

__global__ void use_groups(const int *in, int4 *out) {
    __shared__ int staged[128];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, staged, in, sizeof staged);
    cg::wait(block);
    int value = staged[127 - block.thread_rank()];
    int4 &result = out[block.thread_rank()];
    result.x = cg::reduce(cg::tiled_partition<64>(block), value, cg::plus<int>());
    result.y = cg::inclusive_scan(cg::tiled_partition<8>(block), value);
    result.z = cg::labeled_partition(cg::tiled_partition<32>(block), value % 3).size();
    if (value % 4 == 0) result.w = cg::reduce(cg::coalesced_threads(), value, cg::greater<int>());
}

CASE(groups_within_a_block) {
    int *in = managed_array<int>(128);
    int4 *out = managed_array<int4>(128);
    std::iota(std::reverse_iterator(in + 128), std::reverse_iterator(in), 0);
    use_groups<<<1, 128>>>(in, out);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_groups));
    EQUAL(attributes.sharedSizeBytes, 512); // the groups' own scratch space is not the kernel's
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 128; i++) {
        EQUAL(out[i].x, i < 64 ? 2016 : 6112);
        EQUAL(out[i].y, (i / 8 * 8 + i) * (i % 8 + 1) / 2);
        EQUAL(out[i].z, i % 32 % 3 == 2 ? 10 : 11);
        EQUAL(out[i].w, i % 4 ? 0 : i / 32 * 32 + 28);
    }
}

// Each round, every block takes its neighbour's number.
__global__ void pass_around(int *numbers, int rounds) {
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < rounds; round++) {
        int next = numbers[(blockIdx.x + 1) % gridDim.x];
        grid.sync();
        if (!threadIdx.x) numbers[blockIdx.x] = next;
        grid.sync();
    }
}

CASE(groups_across_the_grid) {
    int blocks = 300, rounds = 5, *numbers = managed_array<int>(blocks);
    std::iota(numbers, numbers + blocks, 0);
    void *arguments[] = {&numbers, &rounds};
    OK(cudaLaunchCooperativeKernel((void *)pass_around, blocks, 64, arguments));
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < blocks; i++) EQUAL(numbers[i], (i + rounds) % blocks);
}

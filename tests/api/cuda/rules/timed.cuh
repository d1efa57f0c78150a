// Requests that change only when things happen. These cases need timing mode, and a GPU of few SMs is enough.

static int sm_count() {
    int count = 0;
    OK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

__device__ void idle(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(200);
}

__global__ void count_residents(int *counts, int *most) {
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    atomicMax(most, atomicAdd(counts + sm, 1) + 1);
    idle(20000);
    atomicSub(counts + sm, 1);
}

// `carveout` is the launch's own, or -1.
static int residents(size_t shared_bytes, int carveout = -1) {
    int *counts = device_array<int>(256), *most = device_array<int>(1);
    cudaLaunchAttribute attribute =
        attribute_of(cudaLaunchAttributePreferredSharedMemoryCarveout, number_value(carveout));
    cudaLaunchConfig_t configuration = {unsigned(33 * sm_count()), 1, shared_bytes, nullptr, &attribute, carveout >= 0};
    OK(cudaLaunchKernelEx(&configuration, count_residents, counts, most));
    return fetch(most);
}

CASE(timed_carveout_limits_the_resident_blocks) {
    EQUAL(residents(8192), 25);
    EQUAL(residents(8192, 25), 7);
    EQUAL(residents(0, 0), 32);
    OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    EQUAL(residents(8192), 3);
    OK(cudaFuncSetCacheConfig(count_residents, cudaFuncCachePreferEqual));
    EQUAL(residents(8192), 14);
    OK(cudaFuncSetAttribute(count_residents, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
    EQUAL(residents(20000), 3);
    EQUAL(residents(8192, 0), 1);
}

// Gives the cycles of a load in the second of two walks through zeros.
__global__ void walk_twice(const int *zeros, int lines, int *cycles) {
    int offset = 0;
    for (int i = 0; i < lines; i++) offset = zeros[32 * i + offset];
    long long start = clock64();
    for (int i = 0; i < lines; i++) offset = zeros[32 * i + offset];
    *cycles = (clock64() - start) / lines + offset;
}

CASE(timed_carveout_sizes_l1) {
    int *zeros = device_array<int>(MIB), *cycles = device_array<int>(1);
    auto latency = [&](int carveout, int kib) {
        OK(cudaFuncSetAttribute(walk_twice, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
        walk_twice<<<1, 1>>>(zeros, 8 * kib, cycles);
        return fetch(cycles);
    };
    HOLDS(latency(-1, 72) < 100);
    HOLDS(latency(100, 72) > 200);
    HOLDS(latency(50, 72) < 100);
    HOLDS(latency(50, 200) > 200);
}

__global__ void read_lines(const int *zeros, size_t lines, int *sum) {
    size_t line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line < lines && __ldcg(zeros + 32 * line)) ++*sum;
}

static void read_all(const int *zeros, size_t bytes, cudaStream_t stream = nullptr) {
    static int *sum = device_array<int>(1);
    read_lines<<<bytes / 128 / 256, 256, 0, stream>>>(zeros, bytes / 128, sum);
    OK(cudaDeviceSynchronize());
}

__global__ void time_loads(const int *zeros, int *cycles) {
    int offset = 0;
    long long start = clock64();
    for (int line = 0; line < 256; line++) offset = __ldcg(zeros + 32 * line + offset);
    *cycles = (clock64() - start) / 256 + offset;
}

// Of a load from each of the first lines.
static int cycles_to_load(const int *zeros) {
    static int *cycles = device_array<int>(1);
    time_loads<<<1, 1>>>(zeros, cycles);
    return fetch(cycles);
}

struct L2 {
    static constexpr size_t DATA_BYTES = 64 << 10;
    size_t flood_bytes = [] {
        int bytes = 0;
        OK(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, 0));
        return size_t(3) * bytes;
    }();
    int *data = device_array<int>(DATA_BYTES / 4), *other = device_array<int>(flood_bytes / 4);
    int miss = (flood(), cycles_to_load(data)), hit = cycles_to_load(data);
    void flood(cudaStream_t stream = nullptr) { read_all(other, flood_bytes, stream); }
    bool has(int offset_bytes = 0) { return cycles_to_load(data + offset_bytes / 4) < (hit + 2 * miss) / 3; }
};

CASE(timed_l2_fetch_granularity) {
    L2 l2;
    for (int bytes : {32, 64, 128})
        for (int offset : {32, 64}) {
            OK(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, bytes));
            l2.flood();
            cycles_to_load(l2.data);
            EQUAL(l2.has(offset), offset < bytes);
        }
}

static cudaStream_t stream_with_window(void *start, size_t bytes, float ratio, cudaAccessProperty hit) {
    cudaStream_t stream = new_stream();
    cudaLaunchAttributeValue value = {};
    value.accessPolicyWindow = {start, bytes, ratio, hit, cudaAccessPropertyStreaming};
    OK(cudaStreamSetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &value));
    return stream;
}

CASE(timed_lines_persist_in_l2) {
    L2 l2;
    auto survives = [&](float ratio, bool resets) {
        OK(cudaCtxResetPersistingL2Cache());
        read_all(l2.data, L2::DATA_BYTES,
                 stream_with_window(l2.data, L2::DATA_BYTES, ratio, cudaAccessPropertyPersisting));
        if (resets) OK(cudaCtxResetPersistingL2Cache());
        l2.flood();
        return l2.has();
    };
    HOLDS(survives(1, false));
    HOLDS(!survives(1, true));
    HOLDS(!survives(0, false));
    if (!simulated()) return;
    l2.flood(stream_with_window(l2.other, l2.flood_bytes, 1, cudaAccessPropertyStreaming));
    HOLDS(l2.has());
}

__global__ void take_a_while(int *order, int digit) {
    idle(20000);
    if (!threadIdx.x && blockIdx.x == gridDim.x - 1) atomicExch(order, digit);
}

CASE(timed_priorities_of_launches_and_nodes) {
    int *last = device_array<int>(1);
    auto launch = [&](cudaStream_t stream, int digit, int priority) {
        cudaLaunchAttribute attribute = attribute_of(cudaLaunchAttributePriority, number_value(priority));
        cudaLaunchConfig_t configuration = {unsigned(16 * sm_count()), 1024, 0, stream, &attribute, priority != 0};
        OK(cudaLaunchKernelEx(&configuration, take_a_while, last, digit));
    };
    auto last_to_end = [&] { return OK(cudaDeviceSynchronize()), fetch(last); };
    cudaStream_t first = new_stream(), second = new_stream();
    launch(first, 1, 0), launch(second, 2, 0);
    EQUAL(last_to_end(), 2);
    launch(first, 1, 0), launch(second, 2, -1);
    EQUAL(last_to_end(), 1);

    cudaGraph_t graph = capture([&](cudaStream_t stream) {
        launch(stream, 1, 0);
        OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
        launch(stream, 2, -1);
    });
    OK(cudaGraphLaunch(instantiate(graph), first));
    EQUAL(last_to_end(), 2);
    OK(cudaGraphLaunch(instantiate(graph, cudaGraphInstantiateFlagUseNodePriority), first));
    EQUAL(last_to_end(), 1);

    cudaLaunchAttributeValue urgent = number_value(-1);
    OK(cudaStreamSetAttribute(second, cudaLaunchAttributePriority, &urgent));
    launch(first, 1, 0), launch(second, 2, 0);
    EQUAL(last_to_end(), 1);
}

// The blocks of one grid arrive at the barrier while the other grid's first block waits there.
__global__ void meet(int *arrived, int *seen) {
    idle(30000 * blockIdx.x);
    atomicAdd(arrived, 1);
    cooperative_groups::this_grid().sync();
    atomicAdd(seen, *(volatile int *)arrived);
}

CASE(timed_cooperative_nodes_have_barriers_of_their_own) {
    int *numbers = device_array<int>(4);
    cudaGraph_t graph = capture([&](cudaStream_t stream) {
        for (int *arrived : {numbers, numbers + 2}) {
            int *seen = arrived + 1;
            void *arguments[] = {&arrived, &seen};
            OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
            OK(cudaLaunchCooperativeKernel((void *)meet, 2, 1, arguments, 0, stream));
        }
    });
    OK(cudaGraphLaunch(instantiate(graph), nullptr));
    EQUAL(fetch(numbers + 1), 4);
    EQUAL(fetch(numbers + 3), 4);
}

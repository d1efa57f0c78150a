// The device runtime.

// In a kernel: writes down the line if a call gives anything else.
#define GIVES(call, value) ((call) == (value) ? (void)0 : write_down(__LINE__))
#define LAUNCH_GIVES(error, ...) (__VA_ARGS__, GIVES(cudaGetLastError(), error))

struct Wide {
    char small;
    double large[20];
};

__global__ void scale(int *data, Wide by) {
    data[blockIdx.x * blockDim.x + threadIdx.x] *= by.small * int(by.large[19]);
}

__global__ void sum_up(const int *data, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += data[i];
    write_down(sum);
}

__global__ void fill_and_launch(int *data) {
    int *own = data + (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    for (int i = 0; i < 4; i++) own[i] = 1;
    Wide by = {char(blockIdx.x + 1)};
    by.large[19] = threadIdx.x;
    scale<<<2, 2>>>(own, by);
    if (own == data) sum_up<<<1, 1, 0, cudaStreamTailLaunch>>>(data, 4 * gridDim.x * blockDim.x);
}

CASE(child_sees_its_parent_and_a_tail_sees_all) {
    fill_and_launch<<<2, 40>>>(device_array<int>(320));
    NOTES(4 * 3 * (39 * 40 / 2));
}

__global__ void with_tail(int number) {
    note<<<1, 1, 0, cudaStreamTailLaunch>>>(number + 1, SLOW / 4);
    note<<<1, 1, 0, cudaStreamFireAndForget>>>(number, SLOW / 2);
}

__global__ void with_tails() {
    note<<<1, 1, 0, cudaStreamTailLaunch>>>(4);
    with_tail<<<1, 1, 0, cudaStreamTailLaunch>>>(5);
    note<<<1, 1, 0, cudaStreamTailLaunch>>>(7);
    with_tail<<<1, 1>>>(1);
    note<<<1, 1>>>(3);
}

CASE(child_ends_with_its_descendants) {
    with_tails<<<1, 1>>>();
    note<<<1, 1>>>(8);
    NOTES(1, 2, 3, 4, 5, 6, 7, 8);
}

// It would never end if the kernels that write those waited for it.
__global__ void note_after(int number, int earlier_notes) {
    while (atomicAdd(&note_count, 0) < earlier_notes) __nanosleep(1000);
    pass_cycles(SLOW), write_down(number);
}

__global__ void with_streams() {
    __shared__ cudaStream_t free_running;
    cudaStream_t waiting;
    cudaEvent_t event;
    GIVES(cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking), cudaSuccess);
    GIVES(cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking), cudaSuccess);
    GIVES(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), cudaSuccess);
    note_after<<<1, 1>>>(3, 2);
    GIVES(cudaEventRecord(event, 0), cudaSuccess);
    GIVES(cudaStreamWaitEvent(waiting, event, 0), cudaSuccess);
    note<<<1, 1, 0, waiting>>>(4);
    note_after<<<1, 1, 0, cudaStreamPerThread>>>(2, 1);
    note<<<1, 1, 0, free_running>>>(1);
    GIVES(cudaEventDestroy(event), cudaSuccess);
    GIVES(cudaStreamDestroy(waiting), cudaSuccess);
}

CASE(child_streams_and_events) {
    with_streams<<<1, 1>>>();
    NOTES(1, 2, 3, 4);
}

__global__ void raise_flag(int *flag) { atomicExch(flag, 1); }

__global__ void await_child(int *flag) {
    raise_flag<<<1, 1>>>(flag);
    while (!atomicAdd(flag, 0)) __nanosleep(1000);
    write_down(1);
}

CASE(child_runs_beside_its_parent) {
    await_child<<<1, 1>>>(device_array<int>(1));
    NOTES(1);
}

__global__ void move_bytes(char *bytes) {
    GIVES(cudaMemsetAsync(bytes, 1, 64, 0), cudaSuccess);
    GIVES(cudaMemset2DAsync(bytes, 8, 2, 2, 2, 0), cudaSuccess);
    GIVES(cudaMemset3DAsync({bytes + 16, 4, 4, 2}, 3, {1, 2, 2}, 0), cudaSuccess);
    GIVES(cudaMemcpy2DAsync(bytes + 32, 2, bytes + 1, 8, 2, 2, cudaMemcpyDeviceToDevice, 0), cudaSuccess);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {bytes, 4, 4, 2}, copy.srcPos = {0, 1, 2}, copy.dstPtr = {bytes + 40, 2, 2, 1};
    copy.extent = {2, 1, 2}, copy.kind = cudaMemcpyDeviceToDevice;
    GIVES(cudaMemcpy3DAsync(&copy, 0), cudaSuccess);
    GIVES(cudaMemcpyAsync(bytes + 48, bytes + 32, 4, cudaMemcpyDefault, cudaStreamTailLaunch), cudaSuccess);
    GIVES(cudaMemcpyAsync(bytes, bytes + 8, 0, cudaMemcpyDeviceToDevice, 0), cudaSuccess);
    GIVES(cudaMemcpyAsync(bytes, bytes + 8, 4, cudaMemcpyHostToDevice, 0), cudaErrorInvalidMemcpyDirection);
    GIVES(cudaMemcpy2DAsync(bytes, 2, bytes + 8, 8, 4, 2, cudaMemcpyDeviceToDevice, 0), cudaErrorInvalidPitchValue);
    GIVES(cudaMemset2DAsync(bytes, 2, 0, 4, 2, 0), cudaErrorInvalidValue);
}

CASE(child_copies_and_fills) {
    char *bytes = managed_array<char>(65);
    move_bytes<<<1, 1>>>(bytes);
    NOTES();
    for (int i = 0; i < 64; i++) bytes[i] += '0';
    HOLDS(!strcmp(bytes, "2211111122111111311131113111311121211111313111112121111111111111"));
    if (failures) puts(bytes);
}

__global__ void read_and_free(int *block) { write_down(*block), GIVES(cudaFree(block), cudaSuccess); }

__global__ void use_heap() {
    int *block = nullptr;
    GIVES(cudaMalloc(&block, 0), cudaErrorInvalidValue);
    GIVES(cudaMalloc(&block, size_t(1) << 30), cudaErrorMemoryAllocation);
    GIVES(block, nullptr);
    GIVES(cudaMalloc(&block, sizeof *block), cudaSuccess);
    GIVES(cudaFree(nullptr), cudaSuccess);
    *block = 7;
    read_and_free<<<1, 1>>>(block);
}

CASE(child_heap) {
    use_heap<<<1, 1>>>();
    NOTES(7);
}

__global__ void __launch_bounds__(64) narrow() {}
__global__ void roomy() {}
__global__ void use_stream(cudaStream_t stream) { LAUNCH_GIVES(cudaErrorInvalidValue, narrow<<<1, 1, 0, stream>>>()); }

__device__ bool is_same(const char *text, const char *other) {
    while (*text && *text == *other) text++, other++;
    return *text == *other;
}

__global__ void make_mistakes() {
    if (threadIdx.x) narrow<<<0, 1>>>();
    narrow<<<1, 1>>>();
    __syncwarp();
    GIVES(cudaPeekAtLastError(), threadIdx.x ? cudaErrorInvalidConfiguration : cudaSuccess);
    GIVES(cudaGetLastError(), threadIdx.x ? cudaErrorInvalidConfiguration : cudaSuccess);
    GIVES(cudaGetLastError(), cudaSuccess);
    if (threadIdx.x) return;
    LAUNCH_GIVES(cudaErrorInvalidConfiguration, narrow<<<1, 65>>>());
    LAUNCH_GIVES(cudaErrorInvalidConfiguration, narrow<<<dim3(1, 65536), 1>>>());
    LAUNCH_GIVES(cudaErrorInvalidConfiguration, narrow<<<1, 1, 60000>>>());
    LAUNCH_GIVES(cudaSuccess, roomy<<<1, 1, 60000>>>());
    cudaStream_t stream;
    cudaEvent_t event;
    GIVES(cudaStreamCreateWithFlags(&stream, 2), cudaErrorInvalidValue);
    GIVES(cudaEventCreateWithFlags(&event, 0), cudaErrorInvalidValue);
    GIVES(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), cudaSuccess);
    GIVES(cudaEventRecord(event, cudaStreamTailLaunch), cudaErrorInvalidValue);
    GIVES(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0), cudaErrorInvalidValue);
    GIVES(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    use_stream<<<1, 1>>>(stream);
    GIVES(is_same(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"), true);
    GIVES(is_same(cudaGetErrorString(cudaSuccess), "no error"), true);
}

CASE(child_errors_belong_to_threads) {
    OK(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    make_mistakes<<<1, 2>>>();
    NOTES();
    SAID("cudaErrorInvalidConfiguration: the kernel");
}

__global__ void ask(int sms, cudaFuncAttributes expected, int blocks) {
    int number = -1;
    size_t limit = 0;
    cudaFuncCache cache;
    cudaFuncAttributes attributes;
    GIVES(cudaGetDevice(&number) + number, 0);
    GIVES(cudaGetDeviceCount(&number) + (number > 0), 1);
    GIVES(cudaRuntimeGetVersion(&number) + number, 6000);
    GIVES(cudaDeviceGetAttribute(&number, cudaDevAttrMultiProcessorCount, 0) + number, sms);
    GIVES(cudaDeviceGetAttribute(&number, cudaDeviceAttr(1000), 0), cudaErrorInvalidValue);
    GIVES(cudaDeviceGetLimit(&limit, cudaLimitDevRuntimePendingLaunchCount) + limit, 2048);
    GIVES(cudaDeviceGetLimit(&limit, cudaLimitDevRuntimeSyncDepth), cudaErrorUnsupportedLimit);
    GIVES(cudaDeviceGetCacheConfig(&cache) + cache, cudaFuncCachePreferNone);
    GIVES(cudaFuncGetAttributes(&attributes, narrow) + attributes.maxThreadsPerBlock, 64);
    GIVES(attributes.numRegs, expected.numRegs);
    GIVES(attributes.binaryVersion, expected.binaryVersion);
    GIVES(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, roomy, 256, 0) + number, blocks);
}

CASE(child_queries) {
    int sms, blocks;
    cudaFuncAttributes attributes;
    OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaFuncGetAttributes(&attributes, narrow));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, roomy, 256, 0));
    ask<<<1, 1>>>(sms, attributes, blocks);
    NOTES();
}

__device__ void (*kernel_pointer)(int, int) = note;

__global__ void launch_by_hand() {
    int *arguments = (int *)cudaGetParameterBuffer(alignof(int), 2 * sizeof(int));
    arguments[0] = 1, arguments[1] = 0;
    GIVES(cudaLaunchDevice((void *)note, arguments, 1, 1, 0, 0), cudaSuccess);
    kernel_pointer<<<1, 1>>>(2, 0);
}

CASE(child_from_a_buffer_or_a_pointer) {
    launch_by_hand<<<1, 1>>>();
    NOTES(1, 2);
}

__global__ void count_one(int *count) { atomicAdd(count, 1); }

__global__ void flood(int *count, int launches, bool are_tails) {
    int refused = 0;
    for (int i = 0; i < launches; i++) {
        count_one<<<1, 1, 0, are_tails ? cudaStreamTailLaunch : nullptr>>>(count);
        refused += cudaGetLastError() == cudaErrorLaunchPendingCountExceeded;
    }
    write_down(refused);
}

__global__ void recurse(int *count, int left, bool are_tails) {
    ++*count;
    if (left) recurse<<<1, 1, 0, are_tails ? cudaStreamTailLaunch : nullptr>>>(count, left - 1, are_tails);
}

CASE(child_pending_launches_are_limited) {
    OK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 40));
    int *counts = managed_array<int>(4);
    flood<<<1, 1>>>(counts, 100, true);
    flood<<<1, 1>>>(counts + 1, 100, false);
    recurse<<<1, 1>>>(counts + 2, 100, false);
    recurse<<<1, 1>>>(counts + 3, 100, true);
    NOTES(60, 0);
    EQUAL(counts[0], 40), EQUAL(counts[1], 100), EQUAL(counts[2], 41), EQUAL(counts[3], 101);
    SAID("raise cudaLimitDevRuntimePendingLaunchCount");
}

__global__ void launch_wild(int *nowhere) {
    store<<<1, 1>>>(nowhere, 1);
    note<<<1, 1, 0, cudaStreamTailLaunch>>>(1);
}

CASE(child_fault_reaches_the_host) {
    launch_wild<<<1, 1>>>(nullptr);
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    SAID("kernel store");
}

CASE(child_of_a_graphs_node) {
    cudaStream_t stream = new_stream();
    cudaGraphExec_t executable = instantiate(capture([](cudaStream_t own) {
        with_tail<<<1, 1, 0, own>>>(1);
        note<<<1, 1, 0, own>>>(3);
    }));
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(executable, stream));
    NOTES(1, 2, 3, 1, 2, 3);
}

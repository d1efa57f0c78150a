// Which calls make the host wait, and what goes on while it makes none.
#include "check.cuh"

#include <atomic>
#include <semaphore.h>
#include <thread>

constexpr long long A_WHILE = 400000; // cycles

__global__ void set_late(volatile int *flag, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
    *flag = 1;
}

__global__ void await(volatile int *flag) {
    while (!*flag) continue;
}

__global__ void say() { printf("kernel\n"); }

static cudaStream_t stream, other;
static char *pageable, *pinned, *managed, *device;
static volatile int *flag;

static void prepare() {
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    static char on_host[64];
    pageable = on_host;
    OK(cudaMallocHost(&pinned, 64));
    OK(cudaMallocHost((void **)&flag, sizeof *flag));
    managed = managed_array<char>(64);
    device = device_array<char>(64);
    // Hardware loads a kernel at its first use, and waits for the whole device to do so.
    set_late<<<1, 1, 0, other>>>(flag, 0);
    await<<<1, 1, 0, other>>>(flag);
    OK(cudaDeviceSynchronize());
}

#define WAITS(call)                                                                                                    \
    do {                                                                                                               \
        *flag = 0;                                                                                                     \
        set_late<<<1, 1, 0, stream>>>(flag, A_WHILE);                                                                  \
        OK(call);                                                                                                      \
        check_equal(*flag, 1, "the flag after " #call, __FILE__, __LINE__);                                            \
        OK(cudaDeviceSynchronize());                                                                                   \
    } while (0)

// A call that waited would never return.
#define GOES_ON(call)                                                                                                  \
    do {                                                                                                               \
        *flag = 0;                                                                                                     \
        await<<<1, 1, 0, stream>>>(flag);                                                                              \
        OK(call);                                                                                                      \
        *flag = 1;                                                                                                     \
        OK(cudaDeviceSynchronize());                                                                                   \
    } while (0)

static cudaError_t copy(char *to, const char *from, cudaMemcpyKind kind = cudaMemcpyDefault) {
    return cudaMemcpyAsync(to, from + 32, 4, kind, stream);
}

CASE(asynchronous_copies) {
    prepare();
    for (char *from : {pageable, pinned, managed, device}) WAITS(copy(pageable, from));
    for (char *from : {pageable, pinned}) WAITS(copy(pinned, from));
    WAITS(copy(pinned, pinned, cudaMemcpyDeviceToDevice));
    WAITS(copy(managed, managed, cudaMemcpyHostToHost));
    WAITS(cudaMemcpy2DAsync(pinned, 8, pinned + 32, 8, 4, 4, cudaMemcpyDefault, stream));
    for (char *from : {managed, device}) GOES_ON(copy(pinned, from));
    for (char *to : {managed, device})
        for (char *from : {pageable, pinned, managed, device}) GOES_ON(copy(to, from));
    GOES_ON(cudaMemsetAsync(pinned, 0, 4, stream));
}

static cudaError_t batch(void *to, const char *from, int order, cudaStream_t in = stream, size_t bytes = 1) {
    cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrder(order)};
    const void *source = from + 32;
    size_t start = 0;
    return cudaMemcpyBatchAsync(&to, &source, &bytes, 1, &attributes, &start, 1, in);
}

CASE(batched_copies) {
    prepare();
    WAITS(batch(device, pageable, cudaMemcpySrcAccessOrderStream));
    for (char *from : {pinned, managed, device}) WAITS(batch(device, from, cudaMemcpySrcAccessOrderDuringApiCall));
    GOES_ON(batch(pageable, device, cudaMemcpySrcAccessOrderStream));
    GOES_ON(batch(pinned, pinned, cudaMemcpySrcAccessOrderStream));
    pageable[32] = 1;
    GOES_ON((batch(device, pageable, cudaMemcpySrcAccessOrderDuringApiCall), pageable[32] = 2, cudaGetLastError()));
    EQUAL(fetch(device), 1);

    OK(cudaLaunchHostFunc(
        stream, [](void *) { pageable[32] = 3; }, nullptr));
    OK(batch(device, pageable, cudaMemcpySrcAccessOrderStream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(fetch(device), 3);

    for (int order : {0, 4}) FAILS(batch(device, device, order), cudaErrorInvalidValue);
    FAILS(batch(device, device, cudaMemcpySrcAccessOrderStream, cudaStreamLegacy), cudaErrorInvalidValue);
    FAILS(batch(device, device, cudaMemcpySrcAccessOrderStream, stream, 0), cudaErrorInvalidValue);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(batch(device, device, cudaMemcpySrcAccessOrderStream), cudaErrorStreamCaptureUnsupported);
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(stream, &graph));
}

CASE(a_peer_copy_is_ordered_but_does_not_wait) {
    prepare();
    GOES_ON(cudaMemcpyPeer(device, 0, device + 32, 0, 4));
    int *values = device_array<int>(3);
    cudaStream_t blocking;
    OK(cudaStreamCreate(&blocking));
    set_late<<<1, 1, 0, blocking>>>(values, A_WHILE);
    OK(cudaMemcpyPeer(values + 1, 0, values, 0, sizeof(int)));
    OK(cudaMemcpyAsync(values + 2, values + 1, sizeof(int), cudaMemcpyDefault, blocking));
    EQUAL(fetch(values + 2), 1);
}

CASE(frees) {
    prepare();
    void *memory;
    OK(cudaMalloc(&memory, 4));
    WAITS(cudaFree(memory));
    OK(cudaMallocAsync(&memory, 4, stream));
    OK(cudaStreamSynchronize(stream));
    GOES_ON(cudaFree(memory));

    size_t free_bytes, total_bytes;
    OK(cudaMemGetInfo(&free_bytes, &total_bytes));
    OK(cudaMalloc(&memory, free_bytes / 3 * 2));
    GOES_ON(cudaMemsetAsync(memory, 1, 4, stream) ?: cudaFreeAsync(memory, stream));
    if (!simulated()) return;
    OK(cudaMalloc(&memory, free_bytes / 3 * 2));
    OK(cudaFreeAsync(memory, stream));
    OK(cudaMalloc(&memory, free_bytes / 3 * 2));
}

static sem_t released;

CASE(a_host_function_that_blocks_holds_up_only_its_stream) {
    prepare();
    sem_init(&released, 0, 0);
    static pthread_t caller;
    OK(cudaLaunchHostFunc(
        stream, [](void *) { caller = pthread_self(), sem_wait(&released); }, nullptr));
    cudaEvent_t after;
    OK(cudaEventCreate(&after));
    OK(cudaEventRecord(after, stream));
    EQUAL(cudaStreamQuery(stream), cudaErrorNotReady);
    EQUAL(cudaEventQuery(after), cudaErrorNotReady);
    *flag = 0;
    set_late<<<1, 1, 0, other>>>(flag, 0);
    OK(cudaStreamSynchronize(other));
    EQUAL(*flag, 1);
    // More than may be pending. The queues of hardware fill up instead.
    for (int i = 0; simulated() && i < 5000; i++) OK(cudaMemsetAsync(device, 0, 4, other));
    sem_post(&released);
    OK(cudaEventSynchronize(after));
    HOLDS(!pthread_equal(caller, pthread_self()));
}

CASE(work_runs_while_the_host_keeps_queueing) {
    prepare();
    *flag = 0;
    set_late<<<1, 1, 0, stream>>>(flag, 0);
    int rounds = 0;
    for (; !*flag && rounds < 2000; rounds++, usleep(10000)) {
        OK(cudaMemsetAsync(device, 0, 4, stream));
        OK(cudaStreamSynchronize(other));
    }
    HOLDS(*flag);
}

CASE(a_thread_that_sleeps_may_yet_release_a_kernel) {
    prepare();
    await<<<1, 1, 0, stream>>>((int *)device);
    std::thread releaser([] {
        sleep(7);
        OK(cudaMemsetAsync(device, 1, 4, other));
        OK(cudaStreamSynchronize(other));
    });
    OK(cudaStreamSynchronize(stream));
    releaser.join();
}

CASE(a_thread_that_polls_may_yet_release_a_kernel) {
    prepare();
    await<<<1, 1, 0, stream>>>((int *)device);
    for (int i = 0; i < 20000; i++) EQUAL(cudaStreamQuery(stream), cudaErrorNotReady);
    OK(cudaMemsetAsync(device, 1, 4, other));
    OK(cudaStreamSynchronize(stream));
}

CASE(threads_that_only_wait_for_each_other_release_nothing) {
    if (!simulated()) return;
    prepare();
    sem_init(&released, 0, 0);
    std::thread([] { sem_wait(&released); }).detach();
    *flag = 0;
    std::thread([] {
        await<<<1, 1, 0, stream>>>(flag);
        EQUAL(cudaStreamSynchronize(stream), cudaErrorLaunchTimeout);
    }).join();
    SAID("deadlock");
}

CASE(a_wait_flushes_what_kernels_printed) {
    int output = memfd_create("stdout", 0), own = dup(STDOUT_FILENO);
    dup2(output, STDOUT_FILENO);
    say<<<1, 1>>>();
    cudaDeviceSynchronize();
    bool has_first = !strcmp(captured(output), "kernel\n");
    flockfile(stdout);
    say<<<1, 2>>>();
    cudaDeviceSynchronize();
    funlockfile(stdout);
    dup2(own, STDOUT_FILENO);
    HOLDS(has_first && !strcmp(captured(output), "kernel\nkernel\nkernel\n"));
}

CASE(blocking_launches) {
    setenv("CUDA_LAUNCH_BLOCKING", "1", true);
    prepare();
    WAITS(cudaGetLastError());
    constexpr size_t BYTES = 32 << 20; // hardware waits only for a fill that takes a kernel
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaMemsetAsync(pinned, 5, BYTES, stream));
    EQUAL(pinned[BYTES - 1], 5);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    set_late<<<1, 1, 0, stream>>>(flag, A_WHILE);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    *flag = 0;
    OK(cudaGraphLaunch(executable, stream));
    EQUAL(*flag, 1);

    set_late<<<1, 1, 0, stream>>>(nullptr, 0);
    EQUAL(cudaGetLastError(), cudaErrorIllegalAddress);
}

// The order of work in streams, events, callbacks and host threads.
#include <thread>

// Runs until the host lets it go.
__global__ void hold(volatile int *release) {
    while (!*release) __nanosleep(1000);
}

static int *pinned_zero() {
    int *memory = nullptr;
    OK(cudaMallocHost(&memory, sizeof(int)));
    *memory = 0;
    return memory;
}

// Hardware loads a kernel at its first use, and waits for the whole device to do so.
static void load_kernels() {
    cudaFuncAttributes attributes;
    for (const void *kernel : {(void *)store, (void *)append, (void *)slow_append, (void *)hold})
        OK(cudaFuncGetAttributes(&attributes, kernel));
}

CASE(stream_order_around_the_legacy_stream) {
    int *number = device_array<int>(1);
    cudaStream_t first = new_stream(), second = new_stream();
    slow_append<<<1, 1, 0, first>>>(number, 1, A_WHILE);
    slow_append<<<1, 1>>>(number, 2, A_WHILE / 2);
    slow_append<<<1, 1, 0, second>>>(number, 3, A_WHILE / 4);
    OK(cudaStreamDestroy(second));
    append<<<1, 1>>>(number, 4);
    slow_append<<<1, 1, 0, cudaStreamPerThread>>>(number, 5, A_WHILE / 4);
    EQUAL(fetch(number), 12345);

    int *pinned = pinned_zero();
    slow_append<<<1, 1, 0, first>>>(pinned, 6, A_WHILE);
    OK(cudaStreamSynchronize(nullptr));
    EQUAL(*pinned, 6);
}

CASE(stream_work_overlaps) {
    load_kernels();
    int *release = pinned_zero(), *number = device_array<int>(1);
    cudaStream_t held = new_stream(cudaStreamNonBlocking);
    cudaEvent_t start = new_event(), done = new_event();
    OK(cudaEventRecord(start, held));
    hold<<<1, 1, 0, held>>>(release);
    OK(cudaEventRecord(done, held));
    store<<<1, 1>>>(number, 3);
    EQUAL(fetch(number), 3);
    float milliseconds;
    EQUAL(cudaStreamQuery(held), cudaErrorNotReady);
    EQUAL(cudaEventQuery(done), cudaErrorNotReady);
    EQUAL(cudaEventElapsedTime(&milliseconds, start, done), cudaErrorNotReady);
    OK(cudaGetLastError());
    store<<<1, 1>>>(release, 1);
    while (cudaEventQuery(done) == cudaErrorNotReady) continue;
    OK(cudaStreamQuery(held));
}

CASE(stream_events_order_and_time_work) {
    load_kernels();
    int *number = device_array<int>(1);
    cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
    cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
    float milliseconds = 0;
    OK(cudaEventQuery(start));
    OK(cudaEventSynchronize(start));
    OK(cudaStreamWaitEvent(first, start));
    FAILS(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);

    OK(cudaEventRecord(start, first));
    slow_append<<<1, 1, 0, first>>>(number, 1, 1980000); // a millisecond
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    append<<<1, 1, 0, second>>>(number, 2);
    OK(cudaEventRecord(end, second));
    OK(cudaEventSynchronize(end));
    EQUAL(fetch(number), 12);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    HOLDS(milliseconds >= 1 && milliseconds < 1.3);
    FAILS(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
    FAILS(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
}

__global__ void idle(long long cycles) {
    if (!threadIdx.x)
        for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(2000);
    __syncthreads();
}

// When a kernel ends, as a share of the time that an earlier one takes which fills the device ten times over.
static float end_of_latecomer(int priority) {
    cudaStream_t early = new_stream(cudaStreamNonBlocking), late;
    OK(cudaStreamCreateWithPriority(&late, cudaStreamNonBlocking, priority));
    cudaEvent_t start = new_event(), early_end = new_event(), late_end = new_event();
    OK(cudaEventRecord(start, early));
    idle<<<10 * 2 * 132, 1024, 0, early>>>(A_WHILE / 8);
    OK(cudaEventRecord(early_end, early));
    idle<<<1, 1024, 0, late>>>(0);
    idle<<<1, 1024, 0, late>>>(0);
    OK(cudaEventRecord(late_end, late));
    OK(cudaDeviceSynchronize());
    float whole = 0, part = 0;
    OK(cudaEventElapsedTime(&whole, start, early_end));
    OK(cudaEventElapsedTime(&part, start, late_end));
    return part / whole;
}

// Functional mode starts blocks in the order of their launches.
CASE(timed_priorities) {
    HOLDS(end_of_latecomer(0) > 0.8);
    HOLDS(end_of_latecomer(-1) < 0.5);
}

CASE(stream_properties) {
    int least, greatest, priority;
    unsigned flags;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    EQUAL(least, 0);
    EQUAL(greatest, -5);
    cudaStream_t stream;
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    EQUAL(priority, -5);
    OK(cudaStreamGetFlags(stream, &flags));
    EQUAL(flags, cudaStreamNonBlocking);
    cudaStreamAttrValue value = {};
    value.syncPolicy = cudaSyncPolicyYield;
    OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
    value = {};
    OK(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
    EQUAL(value.syncPolicy, cudaSyncPolicyYield);
    FAILS(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
    OK(cudaStreamDestroy(stream));
    if (simulated()) FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
    FAILS(cudaStreamCreateWithFlags(&stream, 4), cudaErrorInvalidValue);
}

static void host_append_7(void *number) { *(volatile int *)number = *(int *)number * 10 + 7; }

CASE(stream_callbacks) {
    int *number = pinned_zero();
    static cudaStream_t stream = new_stream();
    slow_append<<<1, 1, 0, stream>>>(number, 1, A_WHILE);
    OK(cudaLaunchHostFunc(stream, host_append_7, number));
    append<<<1, 1, 0, stream>>>(number, 2);
    auto callback = [](cudaStream_t from, cudaError_t status, void *number) {
        HOLDS(from == stream);
        OK(status);
        EQUAL(cudaStreamQuery(stream), cudaErrorNotPermitted);
        host_append_7(number);
    };
    OK(cudaStreamAddCallback(stream, callback, number, 0));
    // The work goes on although the host makes no further call.
    while (*(volatile int *)number != 1727) usleep(1000);
    OK(cudaStreamSynchronize(stream));
}

CASE(stream_calls_from_several_threads) {
    std::thread threads[4];
    for (std::thread &thread : threads)
        thread = std::thread([] {
            for (int round = 0; round < 10; round++) {
                int *number, value = 0;
                OK(cudaMalloc(&number, sizeof value));
                cudaStream_t stream = round % 2 ? new_stream() : cudaStreamPerThread;
                store<<<1, 1, 0, stream>>>(number, round);
                append<<<1, 1, 0, stream>>>(number, 5);
                OK(cudaMemcpyAsync(&value, number, sizeof value, cudaMemcpyDeviceToHost, stream));
                OK(cudaStreamSynchronize(stream));
                EQUAL(value, round * 10 + 5);
                OK(cudaFree(number));
            }
            EQUAL(cudaSetDevice(99), cudaErrorInvalidDevice);
        });
    for (std::thread &thread : threads) thread.join();
    OK(cudaGetLastError());
}

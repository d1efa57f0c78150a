// Programmatic dependent launch.

// It writes down 2, long after it has let its dependents start.
__global__ void primary(bool triggers) {
    if (triggers && threadIdx.x == 0) cudaTriggerProgrammaticLaunchCompletion();
    pass_cycles(10 * SLOW);
    if (threadIdx.x == 0) write_down(2);
}

__global__ void dependent(bool waits) {
    write_down(1);
    if (waits) cudaGridDependencySynchronize(), write_down(3);
}

template <class... Arguments>
static void launch_early(void (*kernel)(Arguments...), dim3 grid, dim3 block, cudaStream_t stream,
                         Arguments... arguments) {
    cudaLaunchAttribute early = attribute_of(cudaLaunchAttributeProgrammaticStreamSerialization, number_value(1));
    cudaLaunchConfig_t configuration = {grid, block, 0, stream, &early, 1};
    OK(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

// Loading a kernel at its first launch would wait for the one that runs.
static cudaStream_t load_kernels() {
    primary<<<1, 1>>>(false), dependent<<<1, 1>>>(false), note<<<1, 1>>>(3);
    NOTES(2, 1, 3);
    return new_stream();
}

CASE(dependent_starts_at_the_trigger) {
    cudaStream_t stream = load_kernels();
    primary<<<1, 64, 0, stream>>>(true), launch_early(dependent, 1, 1, stream, true);
    NOTES(1, 2, 3);
    primary<<<1, 64, 0, stream>>>(false), launch_early(dependent, 1, 1, stream, true);
    NOTES(2, 1, 3);
    primary<<<1, 64, 0, stream>>>(true), dependent<<<1, 1, 0, stream>>>(true);
    NOTES(2, 1, 3);
}

CASE(dependent_that_never_waits_still_ends_last) {
    cudaStream_t stream = load_kernels();
    primary<<<1, 1, 0, stream>>>(true), launch_early(dependent, 1, 1, stream, false), note<<<1, 1, 0, stream>>>(3);
    NOTES(1, 2, 3);
    primary<<<1, 1, 0, stream>>>(true), launch_early(dependent, 1, 1, stream, false);
    launch_early(dependent, 1, 1, stream, true);
    NOTES(1, 1, 2, 3);
}

CASE(dependent_passes_only_untimed_events) {
    cudaStream_t stream = load_kernels();
    cudaEvent_t untimed = new_event(), timed = new_event(0);
    primary<<<1, 1, 0, stream>>>(true), OK(cudaEventRecord(untimed, stream)),
        launch_early(dependent, 1, 1, stream, true);
    NOTES(1, 2, 3);
    primary<<<1, 1, 0, stream>>>(true), OK(cudaEventRecord(timed, stream)), launch_early(dependent, 1, 1, stream, true);
    NOTES(2, 1, 3);
}

static void queue_across(cudaStream_t first, cudaStream_t second, cudaLaunchAttributeID id, bool at_start) {
    cudaLaunchAttribute attribute = {id};
    cudaEvent_t event = new_event(), joined = new_event();
    attribute.val.programmaticEvent = {event, 0, at_start};
    cudaLaunchConfig_t configuration = {1, 1, 0, first, &attribute, 1};
    OK(cudaLaunchKernelEx(&configuration, primary, !at_start));
    OK(cudaStreamWaitEvent(second, event));
    dependent<<<1, 1, 0, second>>>(true);
    OK(cudaEventRecord(joined, second));
    OK(cudaStreamWaitEvent(first, joined));
}

CASE(dependent_in_another_stream) {
    cudaStream_t first = load_kernels(), second = new_stream();
    queue_across(first, second, cudaLaunchAttributeLaunchCompletionEvent, true);
    NOTES(1, 3, 2);
    for (bool at_start : {false, true}) {
        queue_across(first, second, cudaLaunchAttributeProgrammaticEvent, at_start);
        simulated() ? NOTES(1, 2, 3) : NOTES(2, 1, 3); // CUDA allows both
    }
}

CASE(dependent_in_a_graph) {
    cudaStream_t first = load_kernels(), second = new_stream();
    auto run = [&](auto work) { OK(cudaGraphLaunch(instantiate(capture(work, first)), first)); };
    run([](cudaStream_t own) { primary<<<1, 1, 0, own>>>(true), launch_early(dependent, 1, 1, own, true); });
    NOTES(1, 2, 3);
    for (bool at_start : {false, true}) {
        run([&](cudaStream_t own) { queue_across(own, second, cudaLaunchAttributeProgrammaticEvent, at_start); });
        NOTES(1, 2, 3);
    }
    run([&](cudaStream_t own) { queue_across(own, second, cudaLaunchAttributeLaunchCompletionEvent, true); });
    note<<<1, 1, 0, first>>>(4);
    NOTES(1, 3, 2, 4);
}

__global__ void reverse_and_add(const int *from, int *to) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    to[i] = from[gridDim.x * blockDim.x - 1 - i] + 1;
}

CASE(dependent_chain_of_large_grids) {
    constexpr int BLOCKS = 300, THREADS = 512, COUNT = BLOCKS * THREADS, LINKS = 12;
    int *data = managed_array<int>(2 * COUNT), wrong = 0;
    for (int i = 0; i < COUNT; i++) data[i] = i;
    for (int i = 0; i < LINKS; i++)
        launch_early(reverse_and_add, BLOCKS, THREADS, nullptr, (const int *)data + i % 2 * COUNT,
                     data + (1 - i % 2) * COUNT);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < COUNT; i++) wrong += data[i] != i + LINKS;
    EQUAL(wrong, 0);
}

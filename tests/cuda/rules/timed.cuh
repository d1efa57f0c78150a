// Requests that change only when things happen. These cases need timing mode, and a GPU of few SMs is enough.

static int sm_count() {
    int count = 0;
    OK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

__device__ void idle(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) __nanosleep(200);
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

// Graphs that kernels launch.

__global__ void launch_graph(cudaGraphExec_t graph, cudaStream_t stream, cudaError_t error = cudaSuccess) {
    GIVES(cudaGraphLaunch(graph, stream), error);
}

static cudaGraphExec_t graph_that_notes(int number, int cycles, bool uploads = true) {
    cudaGraph_t graph = capture([=](cudaStream_t own) { note<<<1, 1, 0, own>>>(number, cycles); });
    cudaGraphExec_t executable = instantiate(graph, cudaGraphInstantiateFlagDeviceLaunch);
    if (uploads) OK(cudaGraphUpload(executable, 0));
    return executable;
}

CASE(graph_launches_wait_by_their_streams) {
    cudaGraphExec_t child = graph_that_notes(2, 4 * SLOW), first = graph_that_notes(3, 0),
                    second = graph_that_notes(4, 0), sibling = graph_that_notes(5, 16 * SLOW),
                    absent = graph_that_notes(0, 0, false);
    cudaGraph_t graph = capture([&](cudaStream_t own) {
        launch_graph<<<1, 1, 0, own>>>(first, cudaStreamGraphTailLaunch);
        launch_graph<<<1, 1, 0, own>>>(first, cudaStreamGraphTailLaunch, cudaErrorInvalidValue);
        launch_graph<<<1, 1, 0, own>>>(second, nullptr, cudaErrorInvalidValue);
        launch_graph<<<1, 1, 0, own>>>(absent, cudaStreamGraphFireAndForget, cudaErrorInvalidValue);
        launch_graph<<<1, 1, 0, own>>>(second, cudaStreamGraphTailLaunch);
        launch_graph<<<1, 1, 0, own>>>(child, cudaStreamGraphFireAndForget);
        launch_graph<<<1, 1, 0, own>>>(sibling, cudaStreamGraphFireAndForgetAsSibling);
        note<<<1, 1, 0, own>>>(1);
    });
    OK(cudaGraphLaunch(instantiate(graph), 0));
    note<<<1, 1>>>(6);
    NOTES(1, 2, 3, 4, 5, 6);
}

__global__ void relaunch(int *turns) {
    if (++*turns < 200) GIVES(cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch), cudaSuccess);
}

CASE(graph_relaunches_itself) {
    int *turns = device_array<int>(1);
    cudaGraph_t graph = capture([=](cudaStream_t own) { relaunch<<<1, 1, 0, own>>>(turns); });
    OK(cudaGraphLaunch(instantiate(graph, cudaGraphInstantiateFlagDeviceLaunch), 0));
    NOTES();
    EQUAL(fetch(turns), 200);
}

CASE(graph_launch_rules) {
    EQUAL(refusal_of(new_graph(), cudaGraphInstantiateFlagDeviceLaunch), cudaGraphInstantiateError);
    launch_graph<<<1, 1>>>(graph_that_notes(1, 0), cudaStreamGraphTailLaunch);
    EQUAL(cudaGetLastError(), cudaErrorNotSupported);
    cudaGraphExec_t of_host = instantiate(capture([](cudaStream_t own) { note<<<1, 1, 0, own>>>(1); }));
    auto launches_it = [=](cudaStream_t own) { launch_graph<<<1, 1, 0, own>>>(of_host, cudaStreamGraphFireAndForget); };
    OK(cudaGraphLaunch(instantiate(capture(launches_it)), 0));
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    SAID("cudaGraphInstantiateFlagDeviceLaunch");
}

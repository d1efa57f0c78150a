// Building and capturing graphs.

CASE(graph_instantiation_reports) {
    int *number = managed_array<int>(1);
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t first = add_append(graph, number, 1), second = add_append(graph, number, 2, {first});
    cudaGraphExec_t executable;
    FAILS(cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagUpload), cudaErrorInvalidValue);
    FAILS(cudaGraphInstantiateWithFlags(&executable, graph, 16), cudaErrorInvalidValue);
    FAILS(cudaGraphInstantiateWithFlags(&executable, graph, 5), cudaErrorInvalidValue);
    cudaGraphInstantiateParams parameters = {cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagUseNodePriority};
    OK(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
    unsigned long long flags;
    OK(cudaGraphExecGetFlags(executable, &flags));
    EQUAL(flags, 0);
    OK(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
    FAILS(cudaGraphInstantiateWithParams(&executable, graph, &parameters), cudaErrorInvalidValue);
    EQUAL(parameters.result_out, 2);
    HOLDS(parameters.errNode_out == first || parameters.errNode_out == second);
    cudaGraphNodeParams empty = {cudaGraphNodeTypeEmpty};
    cudaGraphNode_t node;
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &empty));
    OK(cudaGraphNodeSetParams(node, &empty));
    empty.reserved0[1] = 1;
    FAILS(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &empty), cudaErrorInvalidValue);
    cudaGraphNodeParams unknown = {cudaGraphNodeType(99)};
    FAILS(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &unknown), cudaErrorInvalidValue);
    int digit = 1;
    size_t bytes = 12;
    void *arguments[] = {&number, &digit}, *extra[] = {(void *)1, arguments, (void *)2, &bytes, nullptr};
    cudaKernelNodeParams both = {(void *)append, 1, 1, 0, arguments, extra};
    FAILS(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &both), cudaErrorInvalidValue);
}

CASE(graph_edges_keep_their_data) {
    int *number = managed_array<int>(1);
    cudaGraph_t graph = new_graph(), plain = new_graph(), clone;
    cudaGraphNode_t first = add_append(graph, number, 1), second = add_append(graph, number, 2), empty, from, to;
    add_append(plain, number, 2, {add_append(plain, number, 1)});
    cudaGraphEdgeData early = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic}, back = {};
    OK(cudaGraphAddDependencies(graph, &first, &second, &early, 1));
    EQUAL(update(graph, plain), cudaGraphExecUpdateErrorTopologyChanged);
    size_t count = 1;
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    FAILS(cudaGraphGetEdges(graph, &from, &to, nullptr, &count), cudaErrorLossyQuery);
    FAILS(cudaGraphNodeGetDependencies(second, &from, nullptr, &count), cudaErrorLossyQuery);
    FAILS(cudaGraphNodeGetDependencies(second, nullptr, &back, &count), cudaErrorInvalidValue);
    FAILS(cudaGraphNodeGetDependentNodes(first, &to, nullptr, &count), cudaErrorLossyQuery);
    OK(cudaGraphClone(&clone, graph));
    count = 1;
    OK(cudaGraphGetEdges(clone, &from, &to, &back, &count));
    EQUAL(back.from_port, 1);
    EQUAL(back.type, 1);
    FAILS(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1), cudaErrorInvalidValue);
    OK(cudaGraphRemoveDependencies(clone, &from, &to, nullptr, 1));
    FAILS(cudaGraphRemoveDependencies(clone, &from, &to, &early, 1), cudaErrorInvalidValue);
    OK(cudaGraphAddEmptyNode(&empty, graph, nullptr, 0));
    auto add = [&](cudaGraphNode_t tail, cudaGraphNode_t head, cudaGraphEdgeData data) {
        tail = tail ?: add_append(graph, number, 3), head = head ?: add_append(graph, number, 4);
        return cudaGraphAddDependencies(graph, &tail, &head, &data, 1);
    };
    FAILS(add(nullptr, empty, early), cudaErrorInvalidValue);
    FAILS(add(empty, nullptr, early), cudaErrorInvalidValue);
    FAILS(add(nullptr, nullptr, {0, 0, 1}), cudaErrorInvalidValue);
    FAILS(add(nullptr, nullptr, {1, 0, 0}), cudaErrorInvalidValue);
    OK(add(nullptr, nullptr, {2, 0, 0}));
    OK(add(nullptr, empty, {2, 0, 0}));
    OK(add(nullptr, nullptr, {2, 0, 1}));
    FAILS(add(nullptr, nullptr, {3, 0, 0}), cudaErrorInvalidValue);
    FAILS(add(nullptr, nullptr, {0, 1, 0}), cudaErrorInvalidValue);
    FAILS(add(nullptr, nullptr, {0, 0, 2}), cudaErrorInvalidValue);
    FAILS(add(nullptr, nullptr, {0, 0, 0, {1}}), cudaErrorInvalidValue);
    cudaGraphNode_t tails[] = {add_append(plain, number, 5), first}, heads[] = {node_at(plain, 0), second};
    FAILS(cudaGraphAddDependencies(plain, tails, heads, nullptr, 2), cudaErrorInvalidValue);
    OK(cudaGraphGetEdges(plain, nullptr, nullptr, nullptr, &count));
    EQUAL(count, 1);
}

CASE(graph_capture_keeps_attributes) {
    int *number = managed_array<int>(1);
    cudaGraph_t graph = capture(
        [&](cudaStream_t stream) {
            append<<<1, 1, 0, stream>>>(number, 1);
            OK(launch_with(attribute_of(cudaLaunchAttributeProgrammaticStreamSerialization, number_value(1)), stream,
                           number));
            OK(launch_with(attribute_of(cudaLaunchAttributePriority, number_value(-1)), stream, number));
            OK(launch_with(attribute_of(cudaLaunchAttributeMemSyncDomain, number_value(1)), stream, number));
            OK(cudaMemsetAsync(number, 0, 4, stream));
            OK(launch_with(attribute_of(cudaLaunchAttributeProgrammaticStreamSerialization, number_value(1)), stream,
                           number));
        },
        new_stream(-2));
    EQUAL(number_on_node(node_at(graph, 0), cudaLaunchAttributePriority), -2);
    EQUAL(number_on_node(node_at(graph, 2), cudaLaunchAttributePriority), -1);
    EQUAL(number_on_node(node_at(graph, 3), cudaLaunchAttributeMemSyncDomain), 1);
    cudaGraphNode_t from;
    cudaGraphEdgeData edge = {};
    size_t count = 1;
    OK(cudaGraphNodeGetDependencies(node_at(graph, 1), &from, &edge, &count));
    EQUAL(edge.from_port, 1);
    EQUAL(edge.type, 1);
    OK(cudaGraphNodeGetDependencies(node_at(graph, 5), &from, &edge, &count));
    EQUAL(edge.type, 0);
    OK(cudaGraphKernelNodeCopyAttributes(node_at(graph, 0), node_at(graph, 2)));
    EQUAL(number_on_node(node_at(graph, 0), cudaLaunchAttributePriority), -1);
    EQUAL(number_on_node(node_at(graph, 2), cudaLaunchAttributePriority), -1);
    OK(set_on_node(node_at(graph, 0), cudaLaunchAttributePriority, -100));
    EQUAL(number_on_node(node_at(graph, 0), cudaLaunchAttributePriority), -5);
}

// Gives the call's error, and leaves that of ending the capture in `ending`.
static cudaError_t ending;
static size_t captured_nodes;
template <class Call> static cudaError_t while_capturing(Call call) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cudaError_t error = call(stream);
    ending = cudaStreamEndCapture(stream, &graph);
    captured_nodes = 0;
    if (graph) OK(cudaGraphGetNodes(graph, nullptr, &captured_nodes));
    cudaGetLastError();
    return error;
}
#define CAPTURING(call) while_capturing([&](cudaStream_t stream) { return call; })

CASE(graph_capture_of_other_calls) {
    int *number = managed_array<int>(1), *plain = device_array<int>(1);
    void *pooled, *pointer;
    OK(cudaMallocAsync(&pooled, 4, nullptr));
    cudaGraph_t graph = new_graph();
    add_append(graph, number, 1);
    cudaGraphExec_t executable = instantiate(graph), other;
    cudaMemPool_t pool;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    EQUAL(CAPTURING(cudaGraphLaunch(executable, stream)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(captured_nodes, 0);
    EQUAL(CAPTURING(cudaGraphExecDestroy(executable)), cudaErrorStreamCaptureUnsupported);
    EQUAL(CAPTURING(cudaGraphUpload(executable, stream)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaGraphInstantiate(&other, graph)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaMemPrefetchAsync(number, 4, {cudaMemLocationTypeDevice, 0}, 0, stream)),
          cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(captured_nodes, 0);
    EQUAL(CAPTURING(cudaStreamAttachMemAsync(stream, number)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaFreeAsync(pooled, stream)), cudaErrorInvalidValue);
    EQUAL(ending, cudaSuccess);
    EQUAL(CAPTURING(cudaFreeAsync(plain, stream)), cudaErrorInvalidValue);
    EQUAL(ending, cudaSuccess);
    EQUAL(CAPTURING(cudaMallocAsync(&pointer, 4, new_stream())), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaFreeAsync(pooled, new_stream())), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaMemPoolTrimTo(pool, 0)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    OK(CAPTURING(cudaDeviceGraphMemTrim(0)));
    EQUAL(ending, cudaSuccess);
    EQUAL(CAPTURING(cudaDeviceSetLimit(cudaLimitStackSize, 2048)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING(cudaFree(nullptr)), cudaErrorStreamCaptureUnsupported);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    EQUAL(CAPTURING((append<<<1, 2048, 0, stream>>>(number, 1), cudaGetLastError())), cudaErrorInvalidValue);
    EQUAL(ending, cudaErrorStreamCaptureInvalidated);
    OK(CAPTURING(cudaStreamWaitEvent(stream, new_event())));
    EQUAL(ending, cudaSuccess);
}

CASE(graph_under_capture) {
    int *number = managed_array<int>(1);
    cudaStream_t stream = new_stream(), second = new_stream();
    cudaGraph_t graph, clone, ended;
    cudaStreamCaptureStatus status;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    append<<<1, 1, 0, stream>>>(number, 1);
    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
    cudaGraphExec_t executable;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphInstantiate(&executable, graph));
    FAILS(cudaStreamBeginCaptureToGraph(second, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed),
          cudaErrorIllegalState);
    add_append(graph, number, 2);
    OK(cudaStreamEndCapture(stream, &ended));
    cudaGraphNode_t node;
    cudaGraph_t parent = new_graph(), child;
    OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, new_graph()));
    OK(cudaGraphChildGraphNodeGetGraph(node, &child));
    OK(cudaStreamBeginCaptureToGraph(stream, child, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed));
    append<<<1, 1, 0, stream>>>(number, 3);
    OK(cudaStreamEndCapture(stream, &ended));
    OK(cudaDeviceSynchronize());
    EQUAL(run(instantiate(parent), number), 3);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    append<<<1, 1, 0, stream>>>(number, 1);
    OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
    OK(cudaStreamEndCapture(stream, &ended));
}

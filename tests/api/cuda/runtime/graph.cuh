// Graphs that are built by hand, and graphs that are captured.

static cudaGraphNode_t add_append(cudaGraph_t graph, cudaGraphNode_t after, int *number, int digit) {
    long long cycles = A_WHILE / (digit * digit);
    void *arguments[] = {&number, &digit, &cycles};
    cudaKernelNodeParams parameters = {(void *)slow_append, 1, 1, 0, arguments};
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters));
    return node;
}

static cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
#if CUDART_VERSION >= 13000
    return cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
    return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

static size_t count_edges(cudaGraph_t graph) {
    size_t count = 0;
#if CUDART_VERSION >= 13000
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
#else
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
#endif
    return count;
}

static int run(cudaGraphExec_t executable, int *number) {
    *number = 0;
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaDeviceSynchronize());
    return *number;
}

CASE(graph_with_every_type_of_node) {
    int *number = device_array<int>(1), *result = managed_array<int>(1);
    cudaGraph_t graph = new_graph(), child = new_graph();
    add_append(child, add_append(child, nullptr, number, 2), number, 3);
    cudaGraphNode_t clear, empty, nested, copy, host, record;
    cudaGraphNode_t first = add_append(graph, nullptr, number, 1);
    cudaMemsetParams fill = {number, 0, 9, 4, 1, 1};
    OK(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &fill));
    OK(add_edge(graph, clear, first));
    FAILS(add_edge(graph, clear, first), cudaErrorInvalidValue);
    OK(cudaGraphAddEmptyNode(&empty, graph, &first, 1));
    OK(cudaGraphAddChildGraphNode(&nested, graph, &empty, 1, child));
    OK(cudaGraphDestroy(child));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &nested, 1, result, number, sizeof(int), cudaMemcpyDefault));
    cudaHostNodeParams call = {[](void *result) { *(int *)result += 10000; }, result};
    OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
    cudaEvent_t event = new_event();
    OK(cudaGraphAddEventRecordNode(&record, graph, &host, 1, event));

    cudaGraphNode_t roots[2];
    size_t count = 2;
    OK(cudaGraphGetRootNodes(graph, roots, &count));
    HOLDS(count == 1 && roots[0] == clear);
    EQUAL(count_edges(graph), 6);
    cudaGraphNodeType type;
    OK(cudaGraphNodeGetType(nested, &type));
    EQUAL(type, cudaGraphNodeTypeGraph);
    cudaMemcpy3DParms copied;
    OK(cudaGraphMemcpyNodeGetParams(copy, &copied));
    HOLDS(copied.srcPtr.ptr == number && copied.extent.width == sizeof(int));
    FAILS(cudaGraphMemcpyNodeGetParams(host, &copied), cudaErrorInvalidValue);

    cudaGraphExec_t executable = instantiate(graph);
    OK(add_edge(graph, record, clear));
    cudaGraphExec_t cyclic;
    FAILS(cudaGraphInstantiateWithFlags(&cyclic, graph, 0), cudaErrorInvalidValue);
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, new_stream()));
    OK(cudaEventSynchronize(event));
    EQUAL(*result, 19123);
    EQUAL(run(executable, result), 19123);
    OK(cudaGraphExecDestroy(executable));
}

CASE(graph_changes) {
    int *number = managed_array<int>(1);
    cudaGraph_t graph = new_graph(), clone;
    cudaGraphNode_t first = add_append(graph, nullptr, number, 1), second = add_append(graph, first, number, 2), twin;
    cudaGraphExec_t executable = instantiate(graph);
    EQUAL(run(executable, number), 12);

    cudaKernelNodeParams parameters;
    OK(cudaGraphKernelNodeGetParams(second, &parameters));
    EQUAL(*(int *)parameters.kernelParams[1], 2);
    int digit = 8;
    void *arguments[] = {&number, &digit, parameters.kernelParams[2]};
    parameters.kernelParams = arguments;
    OK(cudaGraphExecKernelNodeSetParams(executable, second, &parameters));
    EQUAL(run(executable, number), 18);
    OK(cudaGraphNodeSetEnabled(executable, first, 0));
    EQUAL(run(executable, number), 8);
    OK(cudaGraphNodeSetEnabled(executable, first, 1));

    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&twin, first, clone));
    OK(cudaGraphKernelNodeSetParams(twin, &parameters));
    cudaGraphExecUpdateResultInfo report;
    OK(cudaGraphExecUpdate(executable, clone, &report));
    EQUAL(run(executable, number), 82);
    OK(cudaGraphDestroyNode(twin));
    EQUAL(count_edges(clone), 0);
    FAILS(cudaGraphExecUpdate(executable, clone, &report), cudaErrorGraphExecUpdateFailure);
    EQUAL(report.result, cudaGraphExecUpdateErrorTopologyChanged);

    // Launches of one executable graph follow each other, also in different streams.
    *number = 0;
    OK(cudaGraphLaunch(executable, new_stream(cudaStreamNonBlocking)));
    OK(cudaGraphLaunch(executable, new_stream(cudaStreamNonBlocking)));
    OK(cudaDeviceSynchronize());
    EQUAL(*number, 8282);
}

CASE(graph_capture_with_a_fork_and_a_join) {
    int *number = managed_array<int>(2), *scratch;
    cudaStream_t origin = new_stream(), branch = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, sizeof(int), origin));
    store<<<1, 1, 0, origin>>>(scratch, 1);
    OK(cudaEventRecord(fork, origin));
    OK(cudaStreamWaitEvent(branch, fork));
    cudaStreamCaptureStatus status;
    OK(cudaStreamIsCapturing(branch, &status));
    EQUAL(status, cudaStreamCaptureStatusActive);
    slow_append<<<1, 1, 0, branch>>>(scratch, 2, A_WHILE);
    append<<<1, 1, 0, origin>>>(number + 1, 5);
    OK(cudaEventRecord(join, branch));
    OK(cudaStreamWaitEvent(origin, join));
    OK(cudaMemcpyAsync(number, scratch, sizeof(int), cudaMemcpyDefault, origin));
    OK(cudaFreeAsync(scratch, origin));
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaStreamIsCapturing(branch, &status));
    EQUAL(status, cudaStreamCaptureStatusNone);
    OK(cudaDeviceSynchronize());
    EQUAL(number[1], 0);

    size_t nodes = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EQUAL(nodes, 6);
    EQUAL(count_edges(graph), 6);
    cudaGraphExec_t executable = instantiate(graph);
    EQUAL(run(executable, number), 12);
    EQUAL(run(executable, number), 12);
    EQUAL(number[1], 55);
    FAILS(cudaEventQuery(join), cudaErrorInvalidValue);
}

template <class Mistake> static void check_spoils_capture(Mistake mistake, cudaError_t error) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(mistake(stream), error);
    FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    HOLDS(!graph);
    OK(cudaStreamSynchronize(stream));
}

CASE(graph_capture_mistakes) {
    int *number = device_array<int>(1);
    void *memory;
    cudaEvent_t outside = new_event(), inside = new_event();
    OK(cudaEventRecord(outside));
    check_spoils_capture([](cudaStream_t s) { return cudaStreamSynchronize(s); }, cudaErrorStreamCaptureUnsupported);
    check_spoils_capture([](cudaStream_t) { return cudaDeviceSynchronize(); }, cudaErrorStreamCaptureUnsupported);
    check_spoils_capture([&](cudaStream_t) { return cudaMalloc(&memory, 1); }, cudaErrorStreamCaptureUnsupported);
    check_spoils_capture([&](cudaStream_t) { return cudaMemset(number, 0, 4); }, cudaErrorStreamCaptureImplicit);
    check_spoils_capture([&](cudaStream_t s) { return cudaStreamWaitEvent(s, outside); },
                         cudaErrorStreamCaptureIsolation);
    check_spoils_capture([&](cudaStream_t s) { return cudaEventRecord(inside, s), cudaEventQuery(inside); },
                         cudaErrorCapturedEvent);

    cudaStream_t origin = new_stream(), branch = new_stream();
    cudaGraph_t graph;
    FAILS(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
    FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorIllegalState);
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
    FAILS(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed), cudaErrorIllegalState);
    OK(cudaMalloc(&memory, 1));
    OK(cudaEventRecord(inside, origin));
    OK(cudaStreamWaitEvent(branch, inside));
    store<<<1, 1, 0, branch>>>(number, 1);
    FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
}

CASE(graph_memory_outlives_a_launch) {
    cudaGraph_t graph = new_graph();
    cudaMemAllocNodeParams allocation = {};
    allocation.poolProps = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    allocation.bytesize = sizeof(int);
    cudaGraphNode_t allocate, clear;
    OK(cudaGraphAddMemAllocNode(&allocate, graph, nullptr, 0, &allocation));
    int *number = (int *)allocation.dptr;
    cudaMemsetParams fill = {number, 0, 3, 4, 1, 1};
    OK(cudaGraphAddMemsetNode(&clear, graph, &allocate, 1, &fill));
    add_append(graph, clear, number, 4);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphLaunch(executable, nullptr));
    FAILS(cudaGraphLaunch(executable, nullptr), cudaErrorInvalidValue);
    OK(cudaFreeAsync(number, nullptr));
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    EQUAL(fetch(number), 34);
    OK(cudaFree(number));
    OK(cudaDeviceGraphMemTrim(0));
    uint64_t reserved = 1;
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
    EQUAL(reserved, 0);
}

CASE(graph_keeps_a_user_object_alive) {
    static volatile bool destroyed;
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(
        &object, &object, [](void *) { destroyed = true; }, 1, cudaUserObjectNoDestructorSync));
    cudaGraph_t graph = new_graph();
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    HOLDS(!destroyed);
    OK(cudaGraphExecDestroy(executable));
    while (!destroyed) usleep(1000);
}

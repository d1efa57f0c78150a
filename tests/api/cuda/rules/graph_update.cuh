// Changing executable graphs.

static cudaGraphExecUpdateResultInfo report;

// Gives the cudaGraphExecUpdateResult.
static int update(cudaGraphExec_t executable, cudaGraph_t graph) {
    cudaError_t error = cudaGraphExecUpdate(executable, graph, &report);
    EQUAL(error, report.result ? cudaErrorGraphExecUpdateFailure : cudaSuccess);
    cudaGetLastError();
    return report.result;
}
static int update(cudaGraph_t from, cudaGraph_t to, unsigned flags = 0) { return update(instantiate(from, flags), to); }

static int run(cudaGraphExec_t executable, int *number) {
    *number = 0;
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaDeviceSynchronize());
    return *number;
}

CASE(graph_update_pairs_nodes_by_their_edges) {
    int *number = managed_array<int>(2);
    cudaGraph_t graph = new_graph(), reversed = new_graph();
    cudaGraphNode_t first = add_append(graph, number, 1);
    add_append(graph, number, 2, {first});
    cudaGraphNode_t late = add_append(reversed, number, 4), early = add_append(reversed, number, 3);
    OK(cudaGraphAddDependencies(reversed, &early, &late, nullptr, 1));
    cudaGraphExec_t executable = instantiate(graph);
    EQUAL(update(executable, reversed), cudaGraphExecUpdateSuccess);
    EQUAL(run(executable, number), 34);
    FAILS(cudaGraphNodeSetEnabled(executable, early, 0), cudaErrorInvalidValue);
    OK(cudaGraphNodeSetEnabled(executable, first, 0));
    EQUAL(run(executable, number), 4);
    EQUAL(update(executable, graph), cudaGraphExecUpdateSuccess);
    EQUAL(run(executable, number), 2);

    cudaGraph_t joins[2];
    cudaGraphNode_t kernel, empty, join;
    for (int swapped = 0; swapped < 2; swapped++) {
        kernel = add_append(joins[swapped] = new_graph(), number, 1);
        OK(cudaGraphAddEmptyNode(&empty, joins[swapped], nullptr, 0));
        join = add_append(joins[swapped], number, 2, {swapped ? empty : kernel, swapped ? kernel : empty});
    }
    EQUAL(update(joins[0], joins[1]), cudaGraphExecUpdateErrorNodeTypeChanged);
    HOLDS(report.errorNode != kernel);
    HOLDS(report.errorNode == empty);
    HOLDS(report.errorNode != join);

    cudaGraph_t apart = new_graph();
    add_append(apart, number, 1);
    cudaGraphNode_t second = add_append(apart, number, 2);
    EQUAL(update(graph, apart), cudaGraphExecUpdateErrorTopologyChanged);
    EQUAL(update(apart, graph), cudaGraphExecUpdateErrorTopologyChanged);
    EQUAL(update(graph, joins[0]), cudaGraphExecUpdateErrorTopologyChanged);
    HOLDS(report.errorNode == nullptr);
}

CASE(graph_update_of_attributes) {
    int *number = managed_array<int>(1);
    auto with = [&](cudaLaunchAttributeID id, int value) {
        cudaGraph_t graph = new_graph();
        OK(set_on_node(add_append(graph, number, 1), id, value));
        return graph;
    };
    cudaGraph_t plain = with(cudaLaunchAttributePriority, 0), urgent = with(cudaLaunchAttributePriority, -1);
    EQUAL(update(plain, with(cudaLaunchAttributeCooperative, 1)), cudaGraphExecUpdateErrorAttributesChanged);
    EQUAL(update(with(cudaLaunchAttributeCooperative, 1), plain), cudaGraphExecUpdateErrorAttributesChanged);
    HOLDS(report.errorNode == node_at(plain, 0));
    EQUAL(update(plain, urgent), cudaGraphExecUpdateSuccess);
    EQUAL(update(plain, urgent, cudaGraphInstantiateFlagUseNodePriority), cudaGraphExecUpdateErrorAttributesChanged);
    EQUAL(update(plain, with(cudaLaunchAttributeMemSyncDomain, 1)), cudaGraphExecUpdateSuccess);
    EQUAL(update(plain, capture([&](cudaStream_t stream) { store<<<2, 64, 100, stream>>>(number, 1); })),
          cudaGraphExecUpdateSuccess);

    cudaGraph_t cooperative = with(cudaLaunchAttributeCooperative, 1);
    cudaKernelNodeParams parameters;
    OK(cudaGraphKernelNodeGetParams(node_at(cooperative, 0), &parameters));
    parameters.gridDim = 100000;
    FAILS(cudaGraphExecKernelNodeSetParams(instantiate(cooperative), node_at(cooperative, 0), &parameters),
          cudaErrorCooperativeLaunchTooLarge);
    FAILS(cudaGraphKernelNodeSetParams(node_at(cooperative, 0), &parameters), cudaErrorCooperativeLaunchTooLarge);
    OK(cudaGraphKernelNodeGetParams(node_at(plain, 0), &parameters));
    parameters.gridDim = 100000;
    OK(cudaGraphKernelNodeSetParams(node_at(plain, 0), &parameters));
    FAILS(set_on_node(node_at(plain, 0), cudaLaunchAttributeCooperative, 1), cudaErrorCooperativeLaunchTooLarge);
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, plain));
}

CASE(graph_update_of_copies) {
    char *a = device_array<char>(MIB), *b = device_array<char>(MIB), *managed = managed_array<char>(MIB), *pinned;
    static char pageable[4096];
    OK(cudaMallocHost(&pinned, MIB));
    auto copy = [](void *to, void *from, size_t bytes, size_t rows = 1) {
        cudaMemcpy3DParms parameters = {};
        parameters.srcPtr = {from, 1024, 1024, 4}, parameters.dstPtr = {to, 1024, 1024, 4};
        parameters.extent = {bytes, rows, 1}, parameters.kind = cudaMemcpyDefault;
        return parameters;
    };
    auto graph_of = [](cudaMemcpy3DParms parameters) {
        cudaGraph_t graph = new_graph();
        cudaGraphNode_t node;
        OK(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &parameters));
        return graph;
    };
    auto whole = [&](cudaMemcpy3DParms from, cudaMemcpy3DParms to) { return update(graph_of(from), graph_of(to)); };
    auto single = [&](cudaMemcpy3DParms from, cudaMemcpy3DParms to) {
        cudaGraph_t graph = graph_of(from);
        return cudaGraphExecMemcpyNodeSetParams(instantiate(graph), node_at(graph, 0), &to);
    };
    EQUAL(whole(copy(a, b, 16), copy(b, a, 512)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, b, 16), copy(a, managed, 16)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, pageable, 16), copy(a, pinned, 16)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, pageable, 16), copy(b, pageable + 16, 32)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, pinned, 16), copy(pinned, a, 16)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, b, 16), copy(a, b, 16, 2)), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(copy(a, b, 16, 2), copy(a, b, 16)), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(copy(a, b, 16, 2), copy(a, b, 16, 2)), cudaGraphExecUpdateSuccess);
    EQUAL(whole(copy(a, b, 16, 2), copy(b, a, 16, 2)), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(copy(a, b, 16, 2), copy(a, b, 32, 3)), cudaGraphExecUpdateErrorParametersChanged);
    OK(single(copy(a, b, 16), copy(b, a, 512)));
    OK(single(copy(a, b, 16), copy(a, pinned, 16)));
    OK(single(copy(a, b, 16), copy(a, managed, 16)));
    OK(single(copy(a, pinned, 16), copy(a, managed, 16)));
    OK(single(copy(a, pinned, 16), copy(a, pageable, 16)));
    OK(single(copy(a, pageable, 16), copy(a, pinned, 16)));
    OK(single(copy(a, pageable, 16), copy(b, pageable + 16, 32)));
    FAILS(single(copy(a, b, 16), copy(a, b, 0)), cudaErrorInvalidValue);
    FAILS(single(copy(a, b, 16), copy(a, b, 16, 2)), cudaErrorInvalidValue);
    FAILS(single(copy(a, b, 16, 2), copy(a, b, 16)), cudaErrorInvalidValue);
    OK(single(copy(a, b, 16, 2), copy(a, b, 16, 2)));
    FAILS(single(copy(a, b, 16, 2), copy(b, a, 16, 2)), cudaErrorInvalidValue);
    cudaMemcpy3DParms to_array = copy(nullptr, a, 16), to_other = to_array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<char>();
    OK(cudaMallocArray(&to_array.dstArray, &format, 64, 4));
    OK(cudaMallocArray(&to_other.dstArray, &format, 64, 4));
    EQUAL(whole(copy(b, a, 16), to_array), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(to_array, to_array), cudaGraphExecUpdateSuccess);
    EQUAL(whole(to_array, to_other), cudaGraphExecUpdateSuccess);
    OK(single(to_array, to_other));
    cudaGraphNode_t node;
    FAILS(cudaGraphAddMemcpyNode1D(&node, new_graph(), nullptr, 0, a, b, 0, cudaMemcpyDefault), cudaErrorInvalidValue);
    HOLDS(!node_at(capture([&](cudaStream_t s) { OK(cudaMemcpyAsync(a, b, 0, cudaMemcpyDefault, s)); }), 0));
    HOLDS(!node_at(capture([&](cudaStream_t s) { OK(cudaMemsetAsync(a, 0, 0, s)); }), 0));
}

CASE(graph_update_of_fills) {
    char *a = device_array<char>(MIB), *b = device_array<char>(MIB), *managed = managed_array<char>(MIB), *pinned;
    OK(cudaMallocHost(&pinned, MIB));
    auto graph_of = [](cudaMemsetParams parameters) {
        cudaGraph_t graph = new_graph();
        cudaGraphNode_t node;
        OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &parameters));
        return graph;
    };
    auto whole = [&](cudaMemsetParams from, cudaMemsetParams to) { return update(graph_of(from), graph_of(to)); };
    auto single = [&](cudaMemsetParams from, cudaMemsetParams to) {
        cudaGraph_t graph = graph_of(from);
        return cudaGraphExecMemsetNodeSetParams(instantiate(graph), node_at(graph, 0), &to);
    };
    const cudaMemsetParams line = {a, 0, 1, 4, 16, 1}, plane = {a, 512, 1, 4, 16, 2};
    EQUAL(whole(line, {b, 0, 2, 4, 4096, 1}), cudaGraphExecUpdateSuccess);
    EQUAL(whole(line, {b, 0, 2, 1, 64, 1}), cudaGraphExecUpdateSuccess);
    EQUAL(whole(line, {pinned, 0, 1, 4, 16, 1}), cudaGraphExecUpdateSuccess);
    EQUAL(whole(line, {managed, 0, 1, 4, 16, 1}), cudaGraphExecUpdateSuccess);
    EQUAL(whole(line, plane), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(plane, line), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(plane, {b, 512, 2, 4, 16, 2}), cudaGraphExecUpdateSuccess);
    EQUAL(whole(plane, {a, 512, 1, 4, 32, 2}), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(plane, {a, 1024, 1, 4, 16, 2}), cudaGraphExecUpdateErrorParametersChanged);
    EQUAL(whole(plane, {a, 512, 1, 4, 16, 3}), cudaGraphExecUpdateErrorParametersChanged);
    OK(single(line, {b, 0, 2, 4, 4096, 1}));
    OK(single(line, {b, 0, 2, 1, 64, 1}));
    OK(single(line, {pinned, 0, 1, 4, 16, 1}));
    OK(single(line, {managed, 0, 1, 4, 16, 1}));
    FAILS(single(line, {a, 0, 1, 4, 0, 1}), cudaErrorInvalidValue);
    FAILS(single(line, plane), cudaErrorInvalidValue);
    OK(single(plane, {b, 512, 2, 4, 16, 2}));
    FAILS(single(plane, {a, 512, 1, 4, 32, 2}), cudaErrorInvalidValue);
    cudaGraphNode_t node;
    const cudaMemsetParams empty = {a, 0, 1, 4, 0, 1}, flat = {a, 0, 1, 4, 4, 0}, wide = {a, 0, 0x1234, 1, 4, 1};
    FAILS(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &empty), cudaErrorInvalidValue);
    FAILS(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &flat), cudaErrorInvalidValue);
    OK(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &wide));
}

CASE(graph_update_of_children) {
    int *number = managed_array<int>(1);
    cudaGraph_t child = new_graph(), parent = new_graph(), same = new_graph(), longer = new_graph(), embedded, clone;
    cudaGraphNode_t original = add_append(child, number, 1), node, twin;
    add_append(same, number, 2);
    add_append(longer, number, 4, {add_append(longer, number, 3)});
    OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    cudaGraphExec_t executable = instantiate(parent);
    FAILS(cudaGraphExecChildGraphNodeSetParams(executable, node, longer), cudaErrorGraphExecUpdateFailure);
    OK(cudaGraphExecChildGraphNodeSetParams(executable, node, same));
    EQUAL(run(executable, number), 2);
    OK(cudaGraphChildGraphNodeGetGraph(node, &embedded));
    cudaGraphNode_t inner = node_at(embedded, 0);
    int digit = 5;
    void *arguments[] = {&number, &digit};
    cudaKernelNodeParams parameters = {(void *)append, 1, 1, 0, arguments};
    FAILS(cudaGraphExecKernelNodeSetParams(executable, original, &parameters), cudaErrorInvalidValue);
    OK(cudaGraphExecKernelNodeSetParams(executable, inner, &parameters));
    EQUAL(run(executable, number), 5);
    OK(cudaGraphNodeSetEnabled(executable, inner, 0));
    EQUAL(run(executable, number), 0);
    EQUAL(update(executable, parent), cudaGraphExecUpdateSuccess);
    EQUAL(run(executable, number), 0);
    FAILS(cudaGraphNodeSetEnabled(executable, node, 0), cudaErrorInvalidValue);
    OK(cudaGraphClone(&clone, parent));
    FAILS(cudaGraphNodeFindInClone(&twin, inner, clone), cudaErrorInvalidValue);
    cudaGraph_t other = new_graph();
    OK(cudaGraphAddChildGraphNode(&twin, other, nullptr, 0, longer));
    EQUAL(update(executable, other), cudaGraphExecUpdateErrorTopologyChanged);
    HOLDS(report.errorNode != twin);
    HOLDS(report.errorNode == nullptr);
    cudaGraphNodeParams described = {cudaGraphNodeTypeGraph};
    described.graph.graph = longer;
    OK(cudaGraphNodeSetParams(node, &described));
}

CASE(graph_update_spares_a_launch_in_flight) {
    static volatile int destroyed;
    int *number = managed_array<int>(1), digit = 2;
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = new_graph(), other = new_graph();
    cudaGraphNode_t node = add_append(graph, number, 1);
    add_append(other, number, 3);
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(
        &object, &digit, [](void *) { destroyed = 1; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiate(graph);
    Gate gate(stream);
    OK(cudaGraphLaunch(executable, stream));
    void *arguments[] = {&number, &digit};
    cudaKernelNodeParams parameters = {(void *)append, 1, 1, 0, arguments};
    OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphDestroy(graph));
    EQUAL(update(executable, other), cudaGraphExecUpdateSuccess);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    usleep(20000);
    EQUAL(destroyed, 0);
    gate.open();
    EQUAL(*number, 123);
    while (!destroyed) usleep(1000);
}

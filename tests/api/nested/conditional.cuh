// Conditional nodes.

using Handle = cudaGraphConditionalHandle;

__global__ void set_from(Handle handle, const int *value) { cudaGraphSetConditional(handle, *value); }

__global__ void count_down(Handle handle, int *left) { write_down(*left), cudaGraphSetConditional(handle, --*left); }

static Handle new_handle(cudaGraph_t graph, unsigned value = 0, unsigned flags = cudaGraphCondAssignDefault) {
    Handle handle = 0;
    OK(cudaGraphConditionalHandleCreate(&handle, graph, value, flags));
    return handle;
}

template <class... Arguments>
static cudaGraphNode_t add_kernel(cudaGraph_t graph, cudaGraphNode_t after, void (*kernel)(Arguments...),
                                  Arguments... values) {
    void *arguments[] = {&values...};
    cudaKernelNodeParams parameters = {(void *)kernel, 1, 1, 0, arguments};
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters));
    return node;
}

struct Conditional {
    cudaGraphNode_t node = nullptr;
    cudaGraph_t *bodies;
    cudaError_t error;
    Conditional(cudaGraph_t graph, cudaGraphNode_t after, Handle handle, cudaGraphConditionalNodeType type,
                unsigned size = 1) {
        cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
        parameters.conditional = {handle, type, size};
        error = cudaGraphAddNode(&node, graph, &after, nullptr, after != nullptr, &parameters);
        bodies = parameters.conditional.phGraph_out;
    }
};

CASE(conditional_if_and_switch) {
    int *value = device_array<int>(1);
    for (auto type : {cudaGraphCondTypeIf, cudaGraphCondTypeSwitch})
        for (unsigned size : {1, 2}) {
            cudaGraph_t graph = new_graph();
            Handle handle = new_handle(graph);
            Conditional choice(graph, add_kernel(graph, nullptr, set_from, handle, (const int *)value), handle, type,
                               size);
            for (unsigned i = 0; i < size; i++) add_kernel(choice.bodies[i], nullptr, note, 10 + int(i), 1000);
            add_kernel(graph, choice.node, note, 9, 0);
            cudaGraphExec_t executable = instantiate(graph);
            for (int i = 0; i < 3; i++) store<<<1, 1>>>(value, i), OK(cudaGraphLaunch(executable, 0));
            if (type == cudaGraphCondTypeIf)
                size == 1 ? NOTES(9, 10, 9, 10, 9) : NOTES(11, 9, 10, 9, 10, 9);
            else
                size == 1 ? NOTES(10, 9, 9, 9) : NOTES(10, 9, 11, 9, 9);
        }
}

// NVIDIA's sample graphConditionalNodes has no such edge either, though CUDA promises nothing then.
CASE(conditional_sees_a_short_kernel_beside_it) {
    int *value = device_array<int>(1);
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph);
    add_kernel(graph, nullptr, set_from, handle, (const int *)value);
    add_kernel(Conditional(graph, nullptr, handle, cudaGraphCondTypeIf).bodies[0], nullptr, note, 1, 0);
    store<<<1, 1>>>(value, 1);
    OK(cudaGraphLaunch(instantiate(graph), 0));
    if (simulated()) NOTES(1);
}

CASE(conditional_loops_nest_and_capture) {
    int *left = device_array<int>(3);
    cudaGraph_t graph = new_graph();
    Handle outer = new_handle(graph, 1);
    Conditional loop(graph, add_kernel(graph, nullptr, store, left, 2), outer, cudaGraphCondTypeWhile);
    cudaGraph_t body = loop.bodies[0];
    Handle inner = new_handle(body);
    cudaStream_t stream = new_stream();
    OK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(left + 1, 0, sizeof *left, stream));
    OK(cudaMemcpyAsync(left + 1, left, sizeof *left, cudaMemcpyDeviceToDevice, stream));
    set_from<<<1, 1, 0, stream>>>(inner, left + 1);
    const cudaGraphNode_t *last;
    cudaStreamCaptureStatus status;
    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last));
    Conditional nested(body, *last, inner, cudaGraphCondTypeWhile);
    OK(cudaStreamUpdateCaptureDependencies(stream, &nested.node, nullptr, 1, cudaStreamSetCaptureDependencies));
    count_down<<<1, 1, 0, stream>>>(outer, left);
    OK(cudaStreamEndCapture(stream, nullptr));
    cudaGraphNode_t child;
    OK(cudaGraphAddChildGraphNode(&child, nested.bodies[0], nullptr, 0,
                                  capture([](cudaStream_t own) { note<<<1, 1, 0, own>>>(0); })));
    add_kernel(nested.bodies[0], child, count_down, inner, left + 1);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    NOTES(0, 2, 0, 1, 2, 0, 1, 1);
}

// Its body writes down `number`, and the condition is set afterwards.
static cudaGraph_t set_afterwards(unsigned value, unsigned flags, int number, cudaGraphNode_t *noting = nullptr,
                                  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf) {
    int *one = managed_array<int>(1);
    *one = 1;
    cudaGraph_t graph = new_graph();
    Handle handle = new_handle(graph, value, flags);
    Conditional choice(graph, nullptr, handle, type);
    cudaGraphNode_t node = add_kernel(choice.bodies[0], nullptr, note, number, 0);
    if (noting) *noting = node;
    add_kernel(graph, choice.node, set_from, handle, (const int *)one);
    return graph;
}

CASE(conditional_defaults_and_updates) {
    cudaGraphExec_t kept = instantiate(set_afterwards(1, 0, 1));
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(kept, 0));
    NOTES(1);
    cudaGraphNode_t noting;
    cudaGraphExec_t reset = instantiate(set_afterwards(0, cudaGraphCondAssignDefault, 2, &noting));
    cudaGraph_t changed = set_afterwards(1, cudaGraphCondAssignDefault, 3);
    cudaGraphExecUpdateResultInfo result;
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(reset, 0));
    OK(cudaGraphExecUpdate(reset, changed, &result));
    OK(cudaGraphLaunch(reset, 0));
    OK(cudaGraphNodeSetEnabled(reset, noting, 0));
    OK(cudaGraphLaunch(reset, 0));
    NOTES(3);
    FAILS(cudaGraphExecUpdate(reset, set_afterwards(1, 0, 4, nullptr, cudaGraphCondTypeSwitch), &result),
          cudaErrorGraphExecUpdateFailure);
    EQUAL(result.result, cudaGraphExecUpdateErrorNotSupported);
}

static cudaGraphInstantiateResult refusal_of(cudaGraph_t graph, unsigned long long flags = 0) {
    cudaGraphExec_t executable;
    cudaGraphInstantiateParams parameters = {flags};
    FAILS(cudaGraphInstantiateWithParams(&executable, graph, &parameters), cudaErrorInvalidValue);
    return parameters.result_out;
}

CASE(conditional_rules) {
    cudaGraph_t graph = new_graph(), other = new_graph(), clone;
    cudaGraphExec_t second;
    cudaGraphNode_t node;
    Handle handle;
    FAILS(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2), cudaErrorInvalidValue);
    handle = new_handle(graph);
    EQUAL(refusal_of(graph), cudaGraphInstantiateConditionalHandleUnused);
    FAILS(Conditional(graph, nullptr, handle, cudaGraphCondTypeIf, 0).error, cudaErrorInvalidValue);
    FAILS(Conditional(graph, nullptr, handle, cudaGraphCondTypeIf, 3).error, cudaErrorInvalidValue);
    FAILS(Conditional(graph, nullptr, handle, cudaGraphCondTypeWhile, 2).error, cudaErrorInvalidValue);
    FAILS(Conditional(other, nullptr, handle, cudaGraphCondTypeIf).error, cudaErrorInvalidValue);
    Conditional choice(graph, nullptr, handle, cudaGraphCondTypeIf);
    FAILS(Conditional(graph, nullptr, handle, cudaGraphCondTypeIf).error, cudaErrorInvalidValue);
    FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
    FAILS(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, graph), cudaErrorNotSupported);
    cudaGraphExec_t first = instantiate(graph);
    FAILS(cudaGraphInstantiate(&second, graph), cudaErrorNotSupported);
    OK(cudaGraphExecDestroy(first));
    EQUAL(refusal_of(graph, cudaGraphInstantiateFlagDeviceLaunch), cudaGraphInstantiateNodeOperationNotSupported);

    OK(cudaGraphAddEventRecordNode(&node, choice.bodies[0], nullptr, 0, new_event()));
    EQUAL(refusal_of(graph), cudaGraphInstantiateNodeOperationNotSupported);
    OK(cudaGraphDestroyNode(node));
    add_kernel(choice.bodies[0], nullptr, with_tail, 1);
    EQUAL(refusal_of(graph), cudaGraphInstantiateNodeOperationNotSupported);
    OK(cudaGraphDestroyNode(choice.node));
    EQUAL(refusal_of(graph), cudaGraphInstantiateConditionalHandleUnused);

    set_from<<<1, 1>>>(handle, device_array<int>(1));
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    SAID("needs a kernel in the graph");
}

CASE(conditional_by_the_driver_and_in_print) {
    cudaGraph_t graph = new_graph();
    CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUDA_CONDITIONAL_NODE_PARAMS &choice = parameters.conditional;
    CUgraphNode node;
    OK(cudaFree(nullptr));
    OK(cuCtxGetCurrent(&choice.ctx));
    OK(cuGraphConditionalHandleCreate(&choice.handle, graph, choice.ctx, 2, CU_GRAPH_COND_ASSIGN_DEFAULT));
    choice.type = CU_GRAPH_COND_TYPE_SWITCH, choice.size = 3;
    OK(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    for (int i = 0; i < 3; i++) add_kernel(choice.phGraph_out[i], nullptr, note, i, 0);
    OK(cudaGraphLaunch(instantiate(graph), 0));
    NOTES(2);

    int file = memfd_create("dot", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    OK(cudaGraphDebugDotPrint(graph, path, cudaGraphDebugDotFlagsVerbose));
    HOLDS(strcasestr(captured(file), "switch") && strstr(captured(file), "note"));
}

// The memory nodes of graphs.

static cudaError_t add_allocation(cudaGraph_t graph, cudaGraphNode_t after, size_t bytes, cudaGraphNode_t *node,
                                  void **pointer) {
    cudaMemAllocNodeParams allocation = {};
    allocation.poolProps = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    allocation.bytesize = bytes;
    cudaError_t error = cudaGraphAddMemAllocNode(node, graph, &after, after != nullptr, &allocation);
    *pointer = allocation.dptr;
    return error;
}

static cudaGraph_t scratch_graph(size_t bytes, void **pointer = nullptr) {
    return capture([&](cudaStream_t stream) {
        void *scratch;
        OK(cudaMallocAsync(&scratch, bytes, stream));
        store<<<1, 1, 0, stream>>>((int *)scratch, 1);
        OK(cudaFreeAsync(scratch, stream));
        if (pointer) *pointer = scratch;
    });
}

static cudaGraph_t allocating_graph(size_t bytes, void **pointer) {
    return capture([&](cudaStream_t stream) { OK(cudaMallocAsync(pointer, bytes, stream)); });
}

static double graph_mib(cudaGraphMemAttributeType attribute) {
    uint64_t bytes = 1;
    OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return double(bytes) / MIB;
}
static double reserved_mib() { return graph_mib(cudaGraphMemAttrReservedMemCurrent); }
static double used_mib() { return graph_mib(cudaGraphMemAttrUsedMemCurrent); }

static size_t free_bytes() {
    size_t bytes = 0, total;
    OK(cudaMemGetInfo(&bytes, &total));
    return bytes;
}

CASE(graph_memory_restricts_its_graph) {
    void *pointer;
    cudaGraph_t graph = scratch_graph(MIB), other = new_graph(), clone;
    cudaGraphNode_t first = node_at(graph, 0), second = node_at(graph, 1), node;
    cudaGraphExec_t executable = instantiate(graph), again;
    FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
    FAILS(cudaGraphInstantiate(&again, graph), cudaErrorNotSupported);
    cudaGraphInstantiateParams parameters = {};
    FAILS(cudaGraphInstantiateWithParams(&again, graph, &parameters), cudaErrorNotSupported);
    EQUAL(parameters.result_out, 1);
    FAILS(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, graph), cudaErrorNotSupported);
    FAILS(cudaGraphRemoveDependencies(graph, &first, &second, nullptr, 1), cudaErrorNotSupported);
    FAILS(cudaGraphDestroyNode(second), cudaErrorNotSupported);
    OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
    FAILS(cudaGraphDestroyNode(node), cudaErrorNotSupported);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphInstantiate(&again, graph));
    cudaGraph_t child;
    OK(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, new_graph()));
    OK(cudaGraphChildGraphNodeGetGraph(node, &child));
    FAILS(add_allocation(child, nullptr, MIB, &node, &pointer), cudaErrorNotSupported);
    FAILS(add_allocation(other, nullptr, 0, &node, &pointer), cudaErrorInvalidValue);
    FAILS(cudaGraphInstantiate(&again, child), cudaErrorNotSupported);
    OK(cudaGraphClone(&clone, child));
    FAILS(cudaGraphDestroy(child), cudaErrorInvalidValue);
}

CASE(graph_memory_is_freed_in_one_place) {
    void *inside, *outside, *pooled;
    cudaGraphNode_t node, allocation;
    cudaGraph_t owner = scratch_graph(MIB, &inside), freeing = new_graph(), clone;
    cudaGraphNode_t last = node_at(owner, 2);
    FAILS(cudaGraphAddMemFreeNode(&node, owner, &last, 1, inside), cudaErrorInvalidValue);
    FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, inside), cudaErrorInvalidValue);
    OK(cudaGraphLaunch(instantiate(owner), nullptr));
    FAILS(cudaFreeAsync(inside, nullptr), cudaErrorInvalidValue);
    FAILS(cudaFree(inside), cudaErrorInvalidValue);
    owner = new_graph();
    OK(add_allocation(owner, nullptr, MIB, &allocation, &outside));
    FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, (char *)outside + 512), cudaErrorInvalidValue);
    OK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, outside));
    FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, outside), cudaErrorInvalidValue);
    OK(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, outside));
    FAILS(cudaGraphAddMemFreeNode(&node, owner, &allocation, 1, outside), cudaErrorInvalidValue);
    FAILS(cudaGraphClone(&clone, freeing), cudaErrorNotSupported);
    OK(cudaMallocAsync(&pooled, MIB, nullptr));
    FAILS(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, pooled), cudaErrorInvalidValue);
    owner = new_graph();
    OK(add_allocation(owner, nullptr, MIB, &allocation, &outside));
    OK(cudaGraphAddMemFreeNode(&node, owner, nullptr, 0, outside));
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, owner));
}

CASE(graph_memory_is_freed_by_another_graph) {
    void *pointer;
    cudaGraphNode_t node;
    cudaGraph_t owner = allocating_graph(MIB, &pointer), other = new_graph();
    OK(cudaGraphAddMemFreeNode(&node, other, nullptr, 0, pointer));
    cudaGraphExec_t allocating = instantiate(owner), freeing = instantiate(other);
    FAILS(cudaGraphLaunch(freeing, nullptr), cudaErrorInvalidValue);
    FAILS(cudaFreeAsync(pointer, nullptr), cudaErrorInvalidValue);
    OK(cudaGraphLaunch(allocating, nullptr));
    OK(cudaGraphLaunch(freeing, nullptr));
    FAILS(cudaGraphLaunch(freeing, nullptr), cudaErrorInvalidValue);
    OK(cudaGraphLaunch(allocating, nullptr));
    OK(cudaGraphExecDestroy(allocating));
    FAILS(cudaGraphLaunch(allocating = instantiate(owner), nullptr), cudaErrorInvalidValue);
    OK(cudaGraphExecDestroy(allocating));
    OK(cudaGraphLaunch(allocating = instantiate(owner, cudaGraphInstantiateFlagAutoFreeOnLaunch), nullptr));
    OK(cudaGraphLaunch(allocating, nullptr));
    OK(cudaFree(pointer));
    FAILS(cudaFree(pointer), cudaErrorInvalidValue);
    OK(cudaDeviceSynchronize());
}

CASE(graph_memory_is_taken_at_launch) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = scratch_graph(100 * MIB);
    EQUAL(reserved_mib(), 0);
    cudaGraphExec_t executable = instantiate(graph);
    EQUAL(reserved_mib(), 0);
    OK(cudaGraphUpload(executable, stream));
    EQUAL(reserved_mib(), 128);
    EQUAL(used_mib(), 128);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(reserved_mib(), 128);
    EQUAL(used_mib(), 128);
    OK(cudaDeviceGraphMemTrim(0));
    EQUAL(reserved_mib(), 0);
    EQUAL(used_mib(), 0);
    EQUAL(graph_mib(cudaGraphMemAttrReservedMemHigh), 128);
    EQUAL(graph_mib(cudaGraphMemAttrUsedMemHigh), 128);
    uint64_t zero = 0, one = 1;
    FAILS(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &one), cudaErrorInvalidValue);
    FAILS(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &zero), cudaErrorInvalidValue);
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &zero));
    EQUAL(graph_mib(cudaGraphMemAttrReservedMemHigh), 0);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaGraphExecDestroy(executable));
    EQUAL(reserved_mib(), 128);
    EQUAL(used_mib(), 128);
    OK(cudaGraphDestroy(graph));
    EQUAL(reserved_mib(), 128);
    EQUAL(used_mib(), 128);
    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaGraphLaunch(instantiate(scratch_graph(4)), stream));
    EQUAL(reserved_mib(), 32);
    EQUAL(used_mib(), 32);
}

CASE(graph_memory_is_shared_in_a_stream) {
    cudaStream_t stream = new_stream(), other = new_stream();
    void *first, *second;
    cudaGraphExec_t graphs[] = {instantiate(scratch_graph(64 * MIB, &first)),
                                instantiate(scratch_graph(64 * MIB, &second)), instantiate(scratch_graph(96 * MIB)),
                                instantiate(scratch_graph(64 * MIB)), instantiate(scratch_graph(64 * MIB))};
    HOLDS(first != second);
    Gate gate(stream);
    OK(cudaGraphLaunch(graphs[0], stream));
    OK(cudaGraphLaunch(graphs[1], stream));
    EQUAL(reserved_mib(), 64);
    EQUAL(used_mib(), 64);
    OK(cudaGraphLaunch(graphs[2], stream));
    EQUAL(reserved_mib(), 96);
    OK(cudaGraphLaunch(graphs[3], other));
    EQUAL(reserved_mib(), 160);
    gate.open();
    OK(cudaGraphLaunch(graphs[4], new_stream()));
    EQUAL(reserved_mib(), 160);
    EQUAL(used_mib(), 160);
}

CASE(graph_memory_that_outlives_is_not_shared) {
    cudaStream_t stream = new_stream();
    void *kept;
    OK(cudaGraphLaunch(instantiate(allocating_graph(64 * MIB, &kept)), stream));
    store<<<1, 1, 0, stream>>>((int *)kept, 7);
    OK(cudaGraphLaunch(instantiate(scratch_graph(64 * MIB)), stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(reserved_mib(), 128);
    OK(cudaDeviceGraphMemTrim(0));
    EQUAL(reserved_mib(), 64);
    EQUAL(used_mib(), 64);
    EQUAL(fetch((int *)kept), 7);
    OK(cudaFreeAsync(kept, stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(reserved_mib(), 64);
    EQUAL(used_mib(), 64);
    OK(cudaGraphLaunch(instantiate(scratch_graph(64 * MIB)), stream));
    EQUAL(reserved_mib(), 64);
}

CASE(graph_memory_is_reused_after_a_free) {
    void *first, *second, *smaller, *larger, *beside;
    cudaGraph_t graph = capture([&](cudaStream_t stream) {
        OK(cudaMallocAsync(&first, 64 * MIB, stream));
        OK(cudaFreeAsync(first, stream));
        OK(cudaMallocAsync(&second, 64 * MIB, stream));
        OK(cudaFreeAsync(second, stream));
        OK(cudaMallocAsync(&smaller, 32 * MIB, stream));
        OK(cudaFreeAsync(smaller, stream));
        OK(cudaMallocAsync(&larger, 128 * MIB, stream));
        OK(cudaFreeAsync(larger, stream));
    });
    HOLDS(first == second);
    HOLDS(first != larger);
    cudaGraphNode_t node;
    OK(add_allocation(graph, nullptr, 64 * MIB, &node, &beside));
    HOLDS(first != beside);
    OK(cudaGraphLaunch(instantiate(graph), nullptr));
    EQUAL(reserved_mib(), 256);
}

CASE(graph_memory_may_add_up_to_more_than_the_device_has) {
    size_t bytes = free_bytes() / 3;
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 4; i++) OK(cudaGraphLaunch(instantiate(scratch_graph(bytes)), stream));
    OK(cudaStreamSynchronize(stream));
    HOLDS(free_bytes() < 2 * bytes + 64 * MIB);
    void *pointer;
    OK(cudaMalloc(&pointer, 5 * bytes / 2));
    cudaFree(pointer);
    OK(cudaDeviceGraphMemTrim(0));
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node;
    FAILS(add_allocation(graph, nullptr, 4 * bytes, &node, &pointer), cudaErrorMemoryAllocation);
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, stream));
}

CASE(graph_memory_in_a_child_that_was_moved) {
    cudaGraph_t child = scratch_graph(MIB), parent = new_graph(), found, clone;
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeGraph};
    parameters.graph = {child, cudaGraphChildGraphOwnershipMove};
    cudaGraphNode_t node, other;
    OK(cudaGraphAddNode(&node, parent, nullptr, nullptr, 0, &parameters));
    OK(cudaGraphChildGraphNodeGetGraph(node, &found));
    HOLDS(found == child);
    cudaGraphExec_t executable;
    void *pointer;
    FAILS(cudaGraphInstantiate(&executable, child), cudaErrorNotSupported);
    FAILS(cudaGraphAddNode(&other, new_graph(), nullptr, nullptr, 0, &parameters), cudaErrorNotSupported);
    FAILS(add_allocation(child, nullptr, MIB, &other, &pointer), cudaErrorNotSupported);
    FAILS(cudaGraphClone(&clone, parent), cudaErrorNotSupported);
    OK(cudaGraphInstantiate(&executable, parent));
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaGraphLaunch(executable, nullptr));
    cudaGraphExecUpdateResultInfo report;
    FAILS(cudaGraphExecUpdate(executable, child, &report), cudaErrorInvalidValue);
    FAILS(cudaGraphInstantiate(&executable, parent), cudaErrorNotSupported);
    FAILS(cudaGraphDestroyNode(node), cudaErrorNotSupported);
    FAILS(cudaGraphDestroy(child), cudaErrorInvalidValue);
}

CASE(graph_memory_is_updated) {
    void *pointer;
    cudaGraph_t graph = scratch_graph(MIB), same = scratch_graph(MIB), larger = scratch_graph(64 * MIB);
    cudaGraphExec_t executable = instantiate(graph), again;
    cudaGraphExecUpdateResultInfo report;
    OK(cudaGraphExecUpdate(executable, graph, &report));
    OK(cudaGraphExecUpdate(executable, same, &report));
    EQUAL(report.result, cudaGraphExecUpdateSuccess);
    FAILS(cudaGraphInstantiate(&again, same), cudaErrorNotSupported);
    OK(cudaGraphInstantiate(&again, graph));
    FAILS(cudaGraphExecUpdate(executable, graph, &report), cudaErrorNotSupported);
    OK(cudaGraphExecUpdate(executable, larger, &report));
    EQUAL(report.result, cudaGraphExecUpdateSuccess);
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaDeviceSynchronize());
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeMemFree};
    OK(cudaGraphMemFreeNodeGetParams(node_at(larger, 2), &pointer));
    parameters.free.dptr = pointer;
    FAILS(cudaGraphNodeSetParams(node_at(larger, 2), &parameters), cudaErrorNotSupported);
}

CASE(graph_memory_keeps_its_list_of_access) {
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    cudaMemAllocNodeParams allocation = {}, back = {};
    allocation.poolProps = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    allocation.accessDescs = &access, allocation.accessDescCount = 1, allocation.bytesize = 100;
    cudaGraphNode_t node;
    OK(cudaGraphAddMemAllocNode(&node, new_graph(), nullptr, 0, &allocation));
    access.flags = cudaMemAccessFlagsProtNone;
    OK(cudaGraphMemAllocNodeGetParams(node, &back));
    EQUAL(back.bytesize, 100);
    EQUAL(back.accessDescCount, 1);
    EQUAL(back.accessDescCount ? back.accessDescs->flags : -1, 3);
    FAILS(cudaGraphAddMemAllocNode(&node, new_graph(), nullptr, 0, &allocation), cudaErrorNotSupported);
}

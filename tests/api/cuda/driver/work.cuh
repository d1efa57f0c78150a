// Launches, occupancy, streams, events and graphs.

CASE(work_arguments_may_come_as_one_block) {
    new_context();
    CUfunction add = load_function("add");
    struct {
        CUdeviceptr to;
        char small;
        long long large;
    } block = {zeros(1), 1, 2};
    size_t bytes = sizeof block, offset;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    EQUAL(element(block.to), 103);
    OK(cuFuncGetParamInfo(add, 2, &offset, &bytes));
    HOLDS(offset == 16 && bytes == 8);
    GIVES(launch_add(add, block.to, nullptr, 2048), ERROR_INVALID_VALUE);
    GIVES(launch_add(nullptr, block.to), ERROR_INVALID_HANDLE);
}

CASE(work_occupancy) {
    new_context();
    CUfunction add = load_function("add");
    int blocks = 0, threads = 0;
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
    EQUAL(blocks, 8);
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 40000));
    EQUAL(blocks, 5);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, add, nullptr, 0, 0));
    HOLDS(blocks == 264 && threads == 1024);
    OK(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    OK(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, add));
    EQUAL(threads, 100000);
}

static CUstream new_stream() {
    CUstream stream = nullptr;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

CASE(work_streams_wait_for_events) {
    new_context();
    CUfunction add = load_function("add");
    CUstream first = new_stream(), second = new_stream();
    CUevent start, end;
    OK(cuEventCreate(&start, 0));
    OK(cuEventCreate(&end, 0));
    CUdeviceptr to = zeros(4);
    int *result;
    OK(cuMemAllocHost((void **)&result, sizeof *result));
    OK(cuEventRecord(start, first));
    OK(launch_add(add, to, first));
    OK(cuEventRecord(end, first));
    OK(cuStreamWaitEvent(second, end, 0));
    OK(cuMemcpyDtoHAsync(result, to, sizeof *result, second));
    CUhostFn increment = [](void *number) { ++*(int *)number; };
    OK(cuLaunchHostFunc(second, increment, result));
    OK(cuStreamSynchronize(second));
    EQUAL(*result, ADDED + 1);
    float milliseconds = 0;
    OK(cuEventElapsedTime(&milliseconds, start, end));
    HOLDS(milliseconds > 0);
}

CASE(work_graphs_are_captured_and_changed) {
    new_context();
    CUfunction add = load_function("add");
    CUstream stream = new_stream();
    CUdeviceptr first = zeros(4), second = zeros(4);
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch_add(add, first, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    CUgraphNode node, copy_node;
    size_t count = 1;
    OK(cuGraphGetNodes(graph, &node, &count));
    CUDA_KERNEL_NODE_PARAMS kernel;
    OK(cuGraphKernelNodeGetParams(node, &kernel));
    void *arguments[] = {&second, kernel.kernelParams[1], kernel.kernelParams[2]};
    kernel.kernelParams = arguments;
    OK(cuGraphExecKernelNodeSetParams(executable, node, &kernel));
    OK(cuGraphLaunch(executable, stream));
    OK(cuStreamSynchronize(stream));
    HOLDS(element(first) == 0 && element(second) == ADDED);

    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = first, copy.dstDevice = second, copy.WidthInBytes = 8, copy.Height = copy.Depth = 1;
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    OK(cuGraphAddMemcpyNode(&copy_node, graph, &node, 1, &copy, context));
}

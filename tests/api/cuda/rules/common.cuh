// What the cases share.
#include <cstdint>

constexpr size_t MIB = 1 << 20;

__global__ void store(int *to, int value) { *to = value; }
// The digits of the result tell the order in which kernels ran.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

static cudaStream_t new_stream(int priority = 0) {
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
    return stream;
}

static cudaEvent_t new_event(unsigned flags = cudaEventDisableTiming) {
    cudaEvent_t event = nullptr;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

__global__ void wait_for_host(volatile int *flag) {
    while (!*flag) __nanosleep(1000);
}

// Holds up a stream until it is opened.
struct Gate {
    volatile int *flag;
    explicit Gate(cudaStream_t stream) {
        cudaFuncAttributes attributes; // loading a kernel later would wait for the gate
        OK(cudaFuncGetAttributes(&attributes, store));
        OK(cudaFuncGetAttributes(&attributes, append));
        OK(cudaMallocHost((void **)&flag, sizeof *flag));
        *flag = 0;
        wait_for_host<<<1, 1, 0, stream>>>(flag);
    }
    void open() {
        *flag = 1;
        OK(cudaDeviceSynchronize());
    }
};

template <class Work> static cudaGraph_t capture(Work work, cudaStream_t stream = new_stream()) {
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work(stream);
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphNode_t node_at(cudaGraph_t graph, size_t index) {
    cudaGraphNode_t nodes[16] = {};
    size_t count = 16;
    OK(cudaGraphGetNodes(graph, nodes, &count));
    return nodes[index];
}

static cudaGraphNode_t add_append(cudaGraph_t graph, int *number, int digit,
                                  std::initializer_list<cudaGraphNode_t> after = {}) {
    void *arguments[] = {&number, &digit};
    cudaKernelNodeParams parameters = {(void *)append, 1, 1, 0, arguments};
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, after.begin(), after.size(), &parameters));
    return node;
}

static cudaError_t launch_with(cudaLaunchAttribute attribute, cudaStream_t stream, int *number) {
    cudaLaunchConfig_t configuration = {1, 1, 0, stream, &attribute, 1};
    return cudaLaunchKernelEx(&configuration, append, number, 1);
}

static cudaLaunchAttributeValue number_value(int number) {
    cudaLaunchAttributeValue value = {};
    value.priority = number;
    return value;
}

static cudaLaunchAttribute attribute_of(cudaLaunchAttributeID id, cudaLaunchAttributeValue value) {
    cudaLaunchAttribute attribute = {id};
    attribute.val = value;
    return attribute;
}

static cudaError_t set_on_node(cudaGraphNode_t node, cudaLaunchAttributeID id, int number) {
    cudaLaunchAttributeValue value = number_value(number);
    return cudaGraphKernelNodeSetAttribute(node, id, &value);
}

static int number_on_node(cudaGraphNode_t node, cudaLaunchAttributeID id) {
    cudaLaunchAttributeValue value = {};
    OK(cudaGraphKernelNodeGetAttribute(node, id, &value));
    return value.priority;
}

// What lies between a kernel and one that depends on it: in a stream or a graph, early or not, and under a condition.
#include "stamps.h"

constexpr int LINKS = 32, WORK = 10000; // kernels in a chain, and the cycles that each takes

__global__ void compare_clocks(double *cycles_per_ns) {
    long long began = nanoseconds(), start = clock64();
    while (nanoseconds() - began < 2000000) __nanosleep(20000);
    *cycles_per_ns = double(clock64() - start) / double(nanoseconds() - began);
}

static double *clock_ratio() {
    static double *ratio = device_zeros<double>(1);
    return ratio;
}

void hold(cudaStream_t stream) { compare_clocks<<<1, 1, 0, stream>>>(clock_ratio()); }

double median_gap(const Stamp *stamps, int count, long long Stamp::*from, long long Stamp::*to) {
    std::vector<Stamp> host(count);
    double cycles_per_ns;
    check(cudaMemcpy(host.data(), stamps, count * sizeof(Stamp), cudaMemcpyDeviceToHost));
    check(cudaMemcpy(&cycles_per_ns, clock_ratio(), sizeof cycles_per_ns, cudaMemcpyDeviceToHost));
    std::vector<long long> gaps;
    for (int i = 1; i < count; i++) gaps.push_back(host[i].*to - host[i - 1].*from);
    std::sort(gaps.begin(), gaps.end());
    return double(gaps[gaps.size() / 2]) * cycles_per_ns;
}

__global__ void link(Stamp *stamp, bool triggers) {
    long long start = nanoseconds();
    cudaGridDependencySynchronize();
    long long resumed = nanoseconds();
    if (triggers) cudaTriggerProgrammaticLaunchCompletion();
    pass_cycles(WORK);
    if (blockIdx.x == 0 && threadIdx.x == 0) *stamp = {start, resumed, nanoseconds()};
}

static void queue_chain(cudaStream_t stream, Stamp *stamps, int blocks, bool is_early, bool triggers) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = is_early;
    cudaLaunchConfig_t configuration = {dim3(blocks), dim3(32), 0, stream, &early, 1};
    for (int i = 0; i < LINKS; i++) check(cudaLaunchKernelEx(&configuration, link, stamps + i, triggers));
}

static void run_graph(cudaGraph_t graph, cudaStream_t stream) {
    cudaGraphExec_t executable;
    check(cudaGraphInstantiate(&executable, graph));
    for (int turn = 0; turn < 2; turn++) hold(stream), check(cudaGraphLaunch(executable, stream));
}

static void measure_chain(const char *name, cudaStream_t stream, Stamp *stamps, bool is_early, bool triggers) {
    for (bool is_graph : {false, true}) {
        if (is_graph) {
            cudaGraph_t graph;
            check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            queue_chain(stream, stamps, 1, is_early, triggers);
            check(cudaStreamEndCapture(stream, &graph));
            run_graph(graph, stream);
        }
        for (int turn = 0; !is_graph && turn < 2; turn++)
            hold(stream), queue_chain(stream, stamps, 1, is_early, triggers);
        const char *place = is_graph ? "graph" : "stream";
        REPORT(median_gap(stamps, LINKS, &Stamp::end, &Stamp::resumed), "dependent.%s.%s.end_to_wait", place, name);
        if (triggers)
            REPORT(median_gap(stamps, LINKS, &Stamp::resumed, &Stamp::start), "dependent.%s.trigger_to_start", place);
    }
}

// Each is followed by a conditional node, or is the body of one, until all the stamps are taken.
__global__ void decide(Stamp *stamps, int *taken, cudaGraphConditionalHandle handle, bool may_run) {
    long long start = nanoseconds();
    int number = *taken;
    *taken = (number + 1) % LINKS;
    if (handle) cudaGraphSetConditional(handle, may_run && number + 1 < LINKS);
    stamps[number] = {start, start, nanoseconds()};
}

static cudaGraphNode_t add_decision(cudaGraph_t graph, cudaGraphNode_t after, Stamp *stamps,
                                    cudaGraphConditionalHandle handle, bool may_run) {
    static int *taken = device_zeros<int>(1);
    void *arguments[] = {&stamps, &taken, &handle, &may_run};
    cudaKernelNodeParams parameters = {(void *)decide, 1, 1, 0, arguments};
    cudaGraphNode_t node;
    check(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters));
    return node;
}

// Adds a node after `last`, and makes it the last. Returns its body.
static cudaGraph_t add_conditional(cudaGraph_t graph, cudaGraphNode_t &last, cudaGraphConditionalHandle handle,
                                   cudaGraphConditionalNodeType type) {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {handle, type, 1};
    cudaGraphNode_t after = last;
    check(cudaGraphAddNode(&last, graph, &after, nullptr, after != nullptr, &parameters));
    return parameters.conditional.phGraph_out[0];
}

static void measure_conditionals(cudaStream_t stream, Stamp *stamps) {
    for (const char *name : {"while", "if_skipped", "if_taken"}) {
        bool loops = name[0] == 'w', is_taken = name[3] == 't';
        cudaGraph_t graph;
        cudaGraphNode_t last = nullptr;
        check(cudaGraphCreate(&graph, 0));
        for (int i = 0; i < (loops ? 1 : is_taken ? LINKS / 2 : LINKS); i++) {
            cudaGraphConditionalHandle handle;
            check(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault));
            if (!loops) last = add_decision(graph, last, stamps, handle, is_taken);
            cudaGraph_t body =
                add_conditional(graph, last, handle, loops ? cudaGraphCondTypeWhile : cudaGraphCondTypeIf);
            add_decision(body, nullptr, stamps, loops ? handle : 0, true);
        }
        run_graph(graph, stream);
        REPORT(median_gap(stamps, is_taken ? 2 : LINKS, &Stamp::end, &Stamp::start), "conditional.%s", name);
        if (is_taken) REPORT(median_gap(stamps + 1, 2, &Stamp::end, &Stamp::start), "conditional.after_body");
    }
}

void measure_dependents() {
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    Stamp *stamps = device_zeros<Stamp>(LINKS);
    measure_chain("plain", stream, stamps, false, false);
    measure_chain("untriggered", stream, stamps, true, false);
    measure_chain("triggered", stream, stamps, true, true);
    measure_conditionals(stream, stamps);
}

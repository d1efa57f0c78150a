// Small runs for tools_test.py, chosen by name. The lines that a checker must name end in a comment.
#include <cstring>

__device__ __align__(16) int data[4096], flag, sink;

__global__ void leaf(int first) { data[first + threadIdx.x] += 1; } // leaf

__global__ void branch() { leaf<<<1, 8>>>(8 * (blockIdx.x * blockDim.x + threadIdx.x)); }

__global__ void last() { sink = data[0]; }

__global__ void root() {
    for (int i = 0; i < 96; i++) data[i] = i;
    branch<<<3, 4>>>();
    last<<<1, 1, 0, cudaStreamTailLaunch>>>();
}

// The buffers for their arguments lie at one address.
__global__ void chain(int left) {
    for (int i = 0; i < left; i++) chain<<<1, 1>>>(left - 1);
}

__global__ void impatient() {
    leaf<<<1, 1>>>(0);
    sink = data[0]; // impatient
}

__global__ void signal() { data[0] = 1, __threadfence(), atomicExch(&flag, 1); }

__global__ void patient() {
    signal<<<1, 1>>>();
    while (!atomicAdd(&flag, 0)) continue;
    sink = data[0];
}

__global__ void producer(bool triggers) {
    int value = data[64 + threadIdx.x];
    if (triggers) cudaTriggerProgrammaticLaunchCompletion();
    for (long long start = clock64(); clock64() - start < 20000;) __nanosleep(500);
    data[threadIdx.x] = value; // producer
}

__global__ void consumer(bool waits) {
    data[64 + threadIdx.x] = 1;
    if (waits) cudaGridDependencySynchronize();
    data[128 + threadIdx.x] = data[threadIdx.x]; // consumer
}

__global__ void copier(bool waits) {
    __shared__ alignas(16) int tile[4];
    if (waits) cudaGridDependencySynchronize();
    tile[threadIdx.x % 4] = 1;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncwarp();
#define STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16; cp.async.bulk.commit_group;"
    if (!threadIdx.x) asm volatile(STORE ::"l"(data), "l"(__cvta_generic_to_shared(tile)) : "memory"); // copier
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

static void consume_early(bool waits, void (*kernel)(bool) = consumer) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t configuration = {1, 32, 0, nullptr, &early, 1};
    cudaLaunchKernelEx(&configuration, kernel, waits);
}

__global__ void turn(cudaGraphConditionalHandle handle) { cudaGraphSetConditional(handle, ++flag < 3); }

static void loop() {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t node;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    cudaGraphCreate(&graph, 0);
    cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
    loop.conditional.type = cudaGraphCondTypeWhile, loop.conditional.size = 1;
    cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
    void *arguments[] = {&loop.conditional.handle};
    cudaKernelNodeParams body = {(void *)turn, 1, 1, 0, arguments};
    cudaGraphAddKernelNode(&node, loop.conditional.phGraph_out[0], nullptr, 0, &body);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, nullptr);
}

__global__ void wait_for_ever() {
    cudaTriggerProgrammaticLaunchCompletion();
    while (!*(volatile int *)&flag) continue;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        auto is = [&](const char *name) { return !strcmp(argv[i], name); };
        if (is("family")) root<<<1, 1>>>();
        if (is("chain")) chain<<<1, 1>>>(3);
        if (is("impatient")) impatient<<<1, 1>>>();
        if (is("patient")) patient<<<1, 1>>>();
        if (is("dependent")) producer<<<1, 32>>>(true), consume_early(true);
        if (is("hasty")) producer<<<1, 32>>>(true), consume_early(false);
        if (is("copier")) producer<<<1, 32>>>(true), consume_early(true, copier);
        if (is("hasty_copier")) producer<<<1, 32>>>(true), consume_early(false, copier);
        if (is("untriggered")) producer<<<1, 32>>>(false), consume_early(false);
        if (is("loop")) loop();
        if (is("stuck")) wait_for_ever<<<1, 1>>>(), consume_early(true);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}

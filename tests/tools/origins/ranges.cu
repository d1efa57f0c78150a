// Each kernel's number is its place in ranges_test.py's list.
#include <cstdio>
#include <nvtx3/nvToolsExt.h>
#include <thread>

template <int number> __global__ void k() {}

static nvtxEventAttributes_t event(nvtxMessageType_t type, const void *message) {
    nvtxEventAttributes_t made = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    made.messageType = type;
    made.message.ascii = (const char *)message;
    return made;
}

static void push_and_pop(void *memory) {
    int outer = nvtxRangePushA("forward"), inner = nvtxRangePushW(L"schicht \u00e4\u20ac");
    k<1><<<1, 1>>>();
    cudaMemset(memory, 0, 4);
    nvtxMarkA("no range");
    int popped = nvtxRangePop();
    nvtxRangePushA("aten::mm, seq = 3, op_id = 17");
    k<2><<<1, 1>>>();
    nvtxRangePop();
    nvtxRangePushA("aten::mm, seq = 4, op_id = 18");
    k<3><<<1, 1>>>();
    nvtxRangePop(), nvtxRangePop();
    printf("%d %d %d %d\n", outer, inner, popped, nvtxRangePop());
}

static void domains_and_threads() {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    auto relax = event(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(domain, "relax"));
    nvtxRangePushA("own");
    nvtxDomainRangePushEx(domain, &relax);
    nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
    k<4><<<1, 1>>>();
    nvtxRangePop();
    k<5><<<1, 1>>>();
    std::thread([epoch] {
        nvtxRangePushA("worker");
        k<6><<<1, 1>>>();
        nvtxRangePop();
        nvtxRangeEnd(epoch);
    }).join();
    k<7><<<1, 1>>>();
    nvtxDomainRangePop(domain);
}

static void graphs() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    nvtxRangePushA("capture");
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    nvtxRangePushA("layer");
    k<8><<<1, 1, 0, stream>>>();
    nvtxRangePop();
    k<9><<<1, 1, 0, stream>>>();
    cudaStreamEndCapture(stream, &graph);
    nvtxRangePop();
    cudaGraphInstantiate(&executable, graph);
    nvtxRangePushA("replay");
    cudaGraphLaunch(executable, stream);
    nvtxRangePop();
}

int main() {
    void *memory;
    cudaMalloc(&memory, 4);
    k<0><<<1, 1>>>();
    push_and_pop(memory);
    domains_and_threads();
    graphs();
    return cudaDeviceSynchronize();
}

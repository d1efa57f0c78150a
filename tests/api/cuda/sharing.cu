// Memory and events that two processes share. They fork before either uses CUDA, and talk through a pair of sockets.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#define CHECK(condition)                                                                                               \
    if (!(condition)) exit(!!printf("line %d: %s\n", __LINE__, #condition))
#define OK(call) CHECK((call) == 0)

constexpr int SMALL = 100, LARGE = 600000, ROUNDS = 9;
static int peer;

template <class T> void tell(T value) { CHECK(write(peer, &value, sizeof value) == sizeof value); }
template <class T> T hear() {
    T value;
    CHECK(read(peer, &value, sizeof value) == sizeof value);
    return value;
}

__global__ void step(int *words, int count, int addend) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) words[i] = 2 * words[i] + addend;
}

static bool all_are(const int *words, int count, int value) {
    std::vector<int> copy(count);
    OK(cudaMemcpy(copy.data(), words, count * sizeof(int), cudaMemcpyDeviceToHost));
    return copy == std::vector<int>(count, value);
}

// Only the event orders the two processes' kernels: neither waits for its own.
static void take_turns(int *words, cudaEvent_t event, int addend, bool starts) {
    for (int round = 0; round < ROUNDS; round++) {
        if (round || !starts) hear<bool>();
        OK(cudaStreamWaitEvent(nullptr, event));
        step<<<1, 128>>>(words, SMALL, addend);
        OK(cudaEventRecord(event));
        tell(true);
    }
}

static void own() {
    int *neighbour, *small, *large, *managed;
    OK(cudaMalloc(&neighbour, SMALL * sizeof(int)) || cudaMalloc(&small, SMALL * sizeof(int)));
    OK(cudaMalloc(&large, LARGE * sizeof(int)) || cudaMallocManaged(&managed, 4));
    OK(cudaMemset(neighbour, 1, SMALL * sizeof(int)) || cudaMemset(small, 0, SMALL * sizeof(int)));
    OK(cudaMemset(large, 2, LARGE * sizeof(int)) || cudaDeviceSynchronize());
    cudaIpcMemHandle_t handle, again;
    CHECK(cudaIpcGetMemHandle(&handle, managed) == cudaErrorInvalidValue);
    for (int *shared : {small, large}) {
        OK(cudaIpcGetMemHandle(&handle, shared) || cudaIpcGetMemHandle(&again, shared));
        OK(memcmp(&handle, &again, sizeof handle));
        tell(handle);
    }
    void *opened;
    CHECK(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess);

    cudaEvent_t event, plain;
    cudaIpcEventHandle_t event_handle;
    OK(cudaEventCreate(&event, cudaEventInterprocess | cudaEventDisableTiming) || cudaEventCreate(&plain));
    CHECK(cudaIpcGetEventHandle(&event_handle, plain) != cudaSuccess);
    OK(cudaIpcGetEventHandle(&event_handle, event));
    tell(event_handle);
    take_turns(small, event, 1, true);
    hear<bool>();
    while (cudaEventQuery(event) == cudaErrorNotReady) usleep(100);
    int expected = 0;
    for (int round = 0; round < ROUNDS; round++) expected = 2 * (2 * expected + 1) + 5;
    CHECK(all_are(small, SMALL, expected) && all_are(neighbour, SMALL, 0x01010101));
    hear<bool>();
    OK(cudaEventSynchronize(event));
    CHECK(all_are(large, LARGE, 0x04040407));
    hear<bool>();
    OK(cudaFree(large) || cudaFree(small) || cudaFree(neighbour) || cudaFree(managed));
    tell(true);
    hear<bool>();
}

static void borrow() {
    auto small_handle = hear<cudaIpcMemHandle_t>();
    auto large_handle = hear<CUipcMemHandle>();
    int *small, *again;
    CHECK(cudaIpcOpenMemHandle((void **)&small, cudaIpcMemHandle_t{}, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess);
    for (int **pointer : {&small, &again})
        OK(cudaIpcOpenMemHandle((void **)pointer, small_handle, cudaIpcMemLazyEnablePeerAccess));
    CHECK(small == again);
    OK(cudaIpcCloseMemHandle(again));
    CUdeviceptr large, base;
    size_t bytes;
    OK(cuIpcOpenMemHandle(&large, large_handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cuMemGetAddressRange(&base, &bytes, large + 8));
    CHECK(base == large && bytes >= LARGE * sizeof(int));

    CUevent event;
    OK(cuIpcOpenEventHandle(&event, hear<CUipcEventHandle>()));
    take_turns(small, event, 5, false);
    step<<<(LARGE + 255) / 256, 256>>>((int *)large, LARGE, 3);
    OK(cudaEventRecord(event));
    tell(true);
    OK(cudaIpcCloseMemHandle(small) || cuIpcCloseMemHandle(large));
    CHECK(cudaIpcCloseMemHandle(small) != cudaSuccess);
    tell(true);
    hear<bool>();
    CHECK(cuIpcOpenMemHandle(&large, large_handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) != CUDA_SUCCESS);
    tell(true);
}

int main() {
    int ends[2], status = 0;
    OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    pid_t child = fork();
    peer = ends[!child];
    close(ends[!!child]);
    child ? own() : borrow();
    if (child) waitpid(child, &status, 0);
    return status != 0;
}

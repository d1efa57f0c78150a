// Device queries, limits, reset and several devices.
#include <cuda.h>
#include <cuda_profiler_api.h>

static int attribute(cudaDeviceAttr which) {
    int value = -99;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

// Where twinwarp lacks a feature of the H100, and says so.
static bool is_absent_feature(const char *name) {
    for (const char *part : {"Mipmapped", "Sparse", "ReadOnly", "Semaphore", "RDMA", "HandleTypes",
                             "Deferred", "HostNumaMemoryPools", "HostMemoryPools"})
        if (strstr(name, part)) return true;
    return false;
}

CASE(device_attributes_are_those_recorded_on_an_h100) {
    if (!simulated()) return;
    static const struct {
        const char *name;
        int number;
    } known[] = {
#if CUDART_VERSION >= 13000
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrReserved96
#endif
#define cudaDevAttrVirtualMemoryManagementSupported CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED
#define PROPERTY(name, number, place, value) {"cudaDevAttr" #name, cudaDevAttr##name == number ? number : 0},
#include "frontend-cuda/runtime/properties.def"
#undef PROPERTY
    };
    FILE *recorded = fopen(H100_ATTRIBUTES, "r");
    char name[100];
    int expected, count = 0;
    for (; fscanf(recorded, "%99s %d", name, &expected) == 2; count++) {
        int actual = 0;
        for (auto row : known)
            if (!strcmp(row.name, name)) actual = attribute(cudaDeviceAttr(row.number));
        check_equal(actual, is_absent_feature(name) ? 0 : expected, name, __FILE__, __LINE__);
    }
    HOLDS(count > 100);
}

CASE(device_properties_agree_with_the_attributes) {
    cudaDeviceProp p;
    memset(&p, 0xff, sizeof p);
    OK(cudaGetDeviceProperties(&p, 0));
    HOLDS(!strcmp(p.name, "NVIDIA H100 80GB HBM3"));
    EQUAL(p.totalGlobalMem, 85017493504);
#define AGREES(field, name) EQUAL(p.field, attribute(cudaDevAttr##name))
    AGREES(sharedMemPerBlock, MaxSharedMemoryPerBlock);
    AGREES(memPitch, MaxPitch);
    AGREES(maxGridSize[2], MaxGridDimZ);
    AGREES(totalConstMem, TotalConstantMemory);
    AGREES(major, ComputeCapabilityMajor);
    AGREES(multiProcessorCount, MultiProcessorCount);
    AGREES(maxTexture2DLinear[2], MaxTexture2DLinearPitch);
    AGREES(maxTexture2DLayered[2], MaxTexture2DLayeredLayers);
    AGREES(maxSurfaceCubemapLayered[1], MaxSurfaceCubemapLayeredLayers);
    AGREES(surfaceAlignment, SurfaceAlignment);
    AGREES(asyncEngineCount, AsyncEngineCount);
    AGREES(memoryBusWidth, GlobalMemoryBusWidth);
    AGREES(l2CacheSize, L2CacheSize);
    AGREES(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
    AGREES(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
    AGREES(concurrentManagedAccess, ConcurrentManagedAccess);
    AGREES(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
    AGREES(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
    AGREES(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
    AGREES(memoryPoolsSupported, MemoryPoolsSupported);
    AGREES(clusterLaunch, ClusterLaunch);
#if CUDART_VERSION >= 13000
    AGREES(deviceNumaId, NumaId);
#else
    AGREES(clockRate, ClockRate);
    AGREES(memoryClockRate, MemoryClockRate);
#endif
    int chosen = -1, found = -1, version = 0;
    OK(cudaChooseDevice(&chosen, &p));
    EQUAL(chosen, 0);
    char bus[32];
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    OK(cudaDeviceGetByPCIBusId(&found, bus));
    EQUAL(found, 0);
    OK(cudaRuntimeGetVersion(&version));
    EQUAL(version / 1000, CUDART_VERSION / 1000);
}

CASE(device_mistakes) {
    int count = 0, value;
    OK(cudaGetDeviceCount(&count));
    FAILS(cudaSetDevice(count), cudaErrorInvalidDevice);
    SAID("--gpu");
    FAILS(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1), cudaErrorInvalidDevice);
    FAILS(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0), cudaErrorInvalidValue);
    FAILS(cudaGetDeviceProperties(nullptr, 0), cudaErrorInvalidValue);
    FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessUnsupported);
    FAILS(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield), cudaErrorInvalidValue);
    EQUAL(cudaSetDevice(count), cudaErrorInvalidDevice);
    OK(cudaSetDevice(0));
    EQUAL(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    OK(cudaGetLastError());
}

CASE(device_calls_that_are_not_implemented_fail_by_name) {
    if (!simulated()) return;
    cudaMemPoolPtrExportData exported;
    FAILS(cudaMemPoolExportPointer(&exported, device_array<int>(1)), cudaErrorNotSupported);
    SAID("cudaMemPoolExportPointer: twinwarp does not implement");
}

CASE(device_limits_and_flags) {
    size_t value = 0;
    OK(cudaDeviceGetLimit(&value, cudaLimitStackSize));
    EQUAL(value, 1024);
    OK(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
    EQUAL(value, 8 << 20);
    OK(cudaDeviceGetLimit(&value, cudaLimitMaxL2FetchGranularity));
    EQUAL(value, 64);
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceGetLimit(&value, cudaLimitStackSize));
    EQUAL(value, 4096);
    unsigned flags = 0;
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    EQUAL(flags, cudaDeviceScheduleBlockingSync | cudaDeviceMapHost);
    OK(cudaProfilerStop());
    OK(cudaProfilerStart());
}

__device__ int counter = 5;
__global__ void count_up() { counter++; }

CASE(device_reset_frees_memory_and_restores_variables) {
    size_t before, after, total;
    int *memory = device_array<int>(1 << 28), value = 0;
    cudaStream_t stream = new_stream();
    void *pooled;
    OK(cudaMallocAsync(&pooled, 100, stream));
    count_up<<<1, 1, 0, stream>>>();
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EQUAL(value, 6);
    OK(cudaMemGetInfo(&before, &total));
    OK(cudaDeviceReset());
    OK(cudaMemGetInfo(&after, &total));
    HOLDS(after >= before + (1 << 30));
    FAILS(cudaFree(memory), cudaErrorInvalidValue);
    count_up<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EQUAL(value, 6);
}

// The tests give twinwarp two devices.
CASE(device_pair) {
    int count = 0, can = 0, value = 0;
    OK(cudaGetDeviceCount(&count));
    if (!simulated() && count < 2) return;
    int *memory[2];
    cudaStream_t streams[2];
    for (int device : {1, 0}) {
        OK(cudaSetDevice(device));
        memory[device] = device_array<int>(1);
        streams[device] = new_stream();
    }
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, memory[1]));
    EQUAL(attributes.device, 1);
    store<<<1, 1, 0, streams[1]>>>(memory[1], 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidResourceHandle);

    slow_append<<<1, 1, 0, streams[0]>>>(memory[0], 4, A_WHILE);
    OK(cudaMemcpyPeer(memory[1], 1, memory[0], 0, sizeof(int)));
    OK(cudaDeviceCanAccessPeer(&can, 0, 1));
    EQUAL(can, 1);
    FAILS(cudaDeviceDisablePeerAccess(1), cudaErrorPeerAccessNotEnabled);
    OK(cudaDeviceEnablePeerAccess(1, 0));
    FAILS(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessAlreadyEnabled);
    slow_append<<<1, 1, 0, streams[0]>>>(memory[1], 5, A_WHILE);
    count_up<<<1, 1>>>();
    cudaEvent_t done = new_event();
    OK(cudaEventRecord(done, streams[0]));

    OK(cudaSetDevice(1));
    OK(cudaStreamWaitEvent(streams[1], done));
    append<<<1, 1, 0, streams[1]>>>(memory[1], 6);
    EQUAL(fetch(memory[1]), 456);
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EQUAL(value, 5);
}

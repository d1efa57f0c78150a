// Every kind of memory, and copies and fills among them.
#include <numeric>
#include <vector>

CASE(memory_allocation) {
    void *memory = &memory;
    OK(cudaMalloc(&memory, 0));
    HOLDS(!memory);
    OK(cudaFree(nullptr));
    FAILS(cudaMalloc(&memory, size_t(1) << 50), cudaErrorMemoryAllocation);
    SAID("gpu.memory_bytes");
    FAILS(cudaMalloc(&memory, size_t(-8)), cudaErrorMemoryAllocation);
    FAILS(cudaMalloc((void **)nullptr, 4), cudaErrorInvalidValue);

    char *device = device_array<char>(1000), *pinned;
    EQUAL(uintptr_t(device) % 256, 0);
    OK(cudaMallocHost(&pinned, 1000));
    FAILS(cudaFree(device + 8), cudaErrorInvalidValue);
    SAID("8 bytes into an allocation");
    FAILS(cudaFree(pinned), cudaErrorInvalidValue);
    SAID("cudaFreeHost");
    FAILS(cudaFreeHost(device), cudaErrorInvalidValue);
    FAILS(cudaFree(&memory), cudaErrorInvalidValue);
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
    FAILS(cudaFree(device), cudaErrorInvalidValue);
    SAID("already been freed");
}

CASE(memory_copy_mistakes) {
    int c = 0, other = 1, *dev_c = device_array<int>(1), *second = device_array<int>(1);
    FAILS(cudaMemcpy(&c, &dev_c, sizeof c, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    SAID("cudaMemcpy: the source (src)");
    SAID("is a host pointer");
    FAILS(cudaMemcpy(&c, dev_c, sizeof c, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    SAID("cudaMemcpy: the destination (dst)");
    FAILS(cudaMemcpy(dev_c, &c, sizeof c, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(dev_c, &c, sizeof c, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(dev_c, nullptr, sizeof c, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(dev_c, &c, sizeof c, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
    double too_large = 0;
    FAILS(cudaMemcpy(dev_c, &too_large, sizeof too_large, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    SAID("runs past the end of its allocation of 4 bytes");
    FAILS(cudaMemset(dev_c, 0, sizeof too_large), cudaErrorInvalidValue);
    FAILS(cudaMemset(&c, 0, sizeof c), cudaErrorInvalidValue);
    SAID("cudaMemset: the memory (devPtr)");
    if (simulated()) FAILS(cudaMemcpy((void *)0x10000, dev_c, sizeof c, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));

    // Memory that CUDA knows is accepted whatever the direction says.
    OK(cudaMemcpy(dev_c, &other, sizeof c, cudaMemcpyDefault));
    OK(cudaMemcpy(second, dev_c, sizeof c, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(dev_c, second, sizeof c, cudaMemcpyDeviceToHost));
    OK(cudaMemcpy(&c, second, sizeof c, cudaMemcpyHostToHost));
    EQUAL(c, 1);
}

CASE(memory_that_is_pageable_is_copied_at_the_call) {
    int *number = device_array<int>(2), value = 7;
    cudaStream_t stream = new_stream();
    slow_append<<<1, 1, 0, stream>>>(number + 1, 1, A_WHILE);
    OK(cudaMemcpyAsync(number, &value, sizeof value, cudaMemcpyHostToDevice, stream));
    value = 8;
    append<<<1, 1, 0, stream>>>(number, 3);
    OK(cudaMemcpyAsync(&value, number, sizeof value, cudaMemcpyDeviceToHost, stream));
    EQUAL(value, 73);
}

CASE(memory_in_two_and_three_dimensions) {
    std::vector<char> host(6 * 5 * 4), back(host.size());
    std::iota(host.begin(), host.end(), 0);
    char *plane;
    size_t pitch;
    OK(cudaMallocPitch(&plane, &pitch, 6, 5));
    EQUAL(pitch, 512);
    OK(cudaMemcpy2D(plane, pitch, host.data(), 6, 6, 5, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(plane + pitch + 1, pitch, 0x17f, 2, 3));
    OK(cudaMemcpy2D(back.data(), 6, plane, pitch, 6, 5, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 30; i++) EQUAL(back[i], i / 6 >= 1 && i / 6 <= 3 && i % 6 >= 1 && i % 6 <= 2 ? 0x7f : i);
    FAILS(cudaMemcpy2D(plane, pitch, host.data(), 5, 6, 5, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
    FAILS(cudaMemcpy2D(plane, pitch, host.data(), 6, 6, 6, cudaMemcpyHostToDevice), cudaErrorInvalidValue);

    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, make_cudaExtent(6, 5, 4)));
    OK(cudaMemset3D(volume, -1, make_cudaExtent(6, 5, 4)));
    cudaMemcpy3DParms up = {}, down = {};
    up.srcPtr = make_cudaPitchedPtr(host.data(), 6, 6, 5);
    up.srcPos = make_cudaPos(1, 1, 1);
    up.dstPtr = down.srcPtr = volume;
    up.dstPos = make_cudaPos(3, 0, 2);
    up.extent = make_cudaExtent(2, 2, 2);
    up.kind = down.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&up));
    down.dstPtr = make_cudaPitchedPtr(back.data(), 6, 6, 5);
    down.extent = make_cudaExtent(6, 5, 4);
    OK(cudaMemcpy3DAsync(&down));
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 120; i++) {
        int x = i % 6, y = i / 6 % 5, z = i / 30;
        EQUAL(back[i], x >= 3 && x < 5 && y < 2 && z >= 2 ? (z - 1) * 30 + (y + 1) * 6 + x - 2 : -1);
    }
}

static void check_pointer(const void *pointer, cudaMemoryType type, int device, bool on_device, bool on_host) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    EQUAL(attributes.type, type);
    EQUAL(attributes.device, device);
    HOLDS(attributes.devicePointer == (on_device ? pointer : nullptr));
    HOLDS(attributes.hostPointer == (on_host ? pointer : nullptr));
}

CASE(memory_that_the_host_shares) {
    int *pinned, *mapped, *managed = managed_array<int>(2);
    OK(cudaHostAlloc(&pinned, 8, cudaHostAllocPortable));
    OK(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    unsigned flags;
    OK(cudaHostGetFlags(&flags, pinned));
    EQUAL(flags, cudaHostAllocPortable | cudaHostAllocMapped);
    int *own = (int *)aligned_alloc(4096, 8192);
    check_pointer(own, cudaMemoryTypeUnregistered, -2, false, true);
    FAILS(cudaHostGetDevicePointer(&mapped, own, 0), cudaErrorInvalidValue);
    FAILS(cudaHostUnregister(own), cudaErrorHostMemoryNotRegistered);
    OK(cudaHostRegister(own, 8192, cudaHostRegisterDefault));
    FAILS(cudaHostRegister(own + 1024, 4096, cudaHostRegisterDefault), cudaErrorHostMemoryAlreadyRegistered);
    FAILS(cudaMemcpy(device_array<int>(4096), own + 1, 8192, cudaMemcpyDefault), cudaErrorInvalidValue);
    FAILS(cudaHostRegister(pinned, 8, cudaHostRegisterDefault), cudaErrorInvalidValue);

    for (int *memory : {pinned + 1, managed + 1, own + 1}) {
        *memory = 4;
        append<<<1, 1>>>(memory, 2);
        OK(cudaDeviceSynchronize());
        EQUAL(*memory, 42);
        OK(cudaMemset(memory, 1, 4));
        OK(cudaDeviceSynchronize());
        EQUAL(*memory, 0x01010101);
    }
    check_pointer(pinned + 1, cudaMemoryTypeHost, 0, true, true);
    check_pointer(own + 1, cudaMemoryTypeHost, 0, true, true);
    check_pointer(managed + 1, cudaMemoryTypeManaged, 0, true, true);
    check_pointer(device_array<int>(2) + 1, cudaMemoryTypeDevice, 0, true, false);
    OK(cudaHostUnregister(own));
    OK(cudaFree(managed));
    OK(cudaMallocManaged(&managed, 0));
}

static int range_attribute(cudaMemRangeAttribute attribute, const void *pointer, size_t bytes) {
    int value = -99;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, pointer, bytes));
    return value;
}

CASE(memory_advice_is_read_back) {
    const size_t half = 1 << 21;
    char *managed = managed_array<char>(2 * half);
#if CUDART_VERSION >= 13000
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPrefetchAsync(managed, half, gpu, 0));
#else
    int gpu = 0;
    OK(cudaMemPrefetchAsync(managed, half, gpu));
#endif
    OK(cudaMemAdvise(managed, half, cudaMemAdviseSetReadMostly, gpu));
    OK(cudaMemAdvise(managed + half, half, cudaMemAdviseSetPreferredLocation, gpu));
    OK(cudaMemAdvise(managed, 2 * half, cudaMemAdviseSetAccessedBy, gpu));
    OK(cudaDeviceSynchronize());
    EQUAL(range_attribute(cudaMemRangeAttributeReadMostly, managed, half), 1);
    EQUAL(range_attribute(cudaMemRangeAttributeReadMostly, managed, 2 * half), 0);
    EQUAL(range_attribute(cudaMemRangeAttributePreferredLocation, managed + half, half), 0);
    EQUAL(range_attribute(cudaMemRangeAttributePreferredLocation, managed, half), cudaInvalidDeviceId);
    EQUAL(range_attribute(cudaMemRangeAttributeLastPrefetchLocation, managed, half), 0);
    EQUAL(range_attribute(cudaMemRangeAttributeAccessedBy, managed, half), 0);
    FAILS(cudaMemAdvise(device_array<char>(64), 64, cudaMemAdviseSetReadMostly, gpu), cudaErrorInvalidValue);
    OK(cudaStreamAttachMemAsync(new_stream(), managed));
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int weighted;
__global__ void weigh() { weighted = weights[0] * 1000 + weights[1] * 100 + weights[2] * 10 + weights[3]; }

CASE(memory_symbols) {
    int value = 9, *address = nullptr;
    size_t bytes = 0;
    OK(cudaMemcpyToSymbol(weights, &value, sizeof value, 2 * sizeof value));
    weigh<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, weighted, sizeof value));
    EQUAL(value, 1294);
    OK(cudaGetSymbolAddress((void **)&address, weighted));
    EQUAL(fetch(address), 1294);
    OK(cudaGetSymbolSize(&bytes, weights));
    EQUAL(bytes, 16);
    FAILS(cudaFree(address), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(weights, &value, sizeof value, 16), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(weights, &value, sizeof value, 0, cudaMemcpyDeviceToHost),
          cudaErrorInvalidMemcpyDirection);
    FAILS(cudaMemcpyToSymbol("weights", &value, sizeof value), cudaErrorInvalidSymbol);
    SAID("not its name");
}

static uint64_t pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    uint64_t value = 99;
    OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

CASE(memory_pools) {
    cudaStream_t stream = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    cudaMemPool_t pool;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    int *first, *second, *result = managed_array<int>(1);
    const size_t bytes = 1 << 20;
    OK(cudaMallocAsync(&first, bytes, stream));
    EQUAL(pool_attribute(pool, cudaMemPoolAttrUsedMemCurrent), bytes);
    store<<<1, 1, 0, stream>>>(first, 1);
    slow_append<<<1, 1, 0, stream>>>(first, 2, A_WHILE);
    OK(cudaMemcpyAsync(result, first, sizeof(int), cudaMemcpyDefault, stream));
    OK(cudaFreeAsync(first, stream));
    // Another stream must not get the block while the first still uses it.
    OK(cudaMallocAsync(&second, bytes, other));
    store<<<1, 1, 0, other>>>(second, 9);
    OK(cudaFreeAsync(second, other));
    OK(cudaDeviceSynchronize());
    EQUAL(*result, 12);
    EQUAL(pool_attribute(pool, cudaMemPoolAttrUsedMemCurrent), 0);
    EQUAL(pool_attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);

    // Together these are more than the device has.
    for (int i = 0; i < 100; i++) {
        OK(cudaMallocAsync(&first, size_t(1) << 30, stream));
        OK(cudaFreeAsync(first, stream));
    }
    OK(cudaFreeAsync(device_array<int>(1), stream));
    FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);

    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    OK(cudaMemPoolCreate(&pool, &properties));
    uint64_t keep_all = UINT64_MAX;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    OK(cudaMallocFromPoolAsync(&first, bytes, pool, stream));
    OK(cudaFreeAsync(first, stream));
    OK(cudaStreamSynchronize(stream));
    HOLDS(pool_attribute(pool, cudaMemPoolAttrReservedMemCurrent) >= bytes);
    OK(cudaMemPoolTrimTo(pool, 0));
    EQUAL(pool_attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);
    OK(cudaMallocFromPoolAsync(&first, bytes, pool, stream));
    OK(cudaMemPoolDestroy(pool));
    OK(cudaFree(first));
}

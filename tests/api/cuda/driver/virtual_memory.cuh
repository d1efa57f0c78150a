// Reserving addresses, creating memory, and mapping the one into the other.

constexpr size_t GRANULE = 2 << 20;

static CUmemAllocationProp on_device(int device = 0) {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
    return properties;
}

static CUdeviceptr reserve(size_t granules, CUdeviceptr wish = 0) {
    CUdeviceptr range = 0;
    OK(cudaSetDevice(0));
    OK(cuMemAddressReserve(&range, granules * GRANULE, 0, wish, 0));
    return range;
}

static CUmemGenericAllocationHandle create(size_t granules) {
    CUmemGenericAllocationHandle memory = 0;
    CUmemAllocationProp properties = on_device();
    OK(cuMemCreate(&memory, granules * GRANULE, &properties, 0));
    return memory;
}

static CUresult allow(CUdeviceptr at, size_t granules, CUmemAccess_flags flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                      int device = 0) {
    CUmemAccessDesc access = {on_device(device).location, flags};
    return cuMemSetAccess(at, granules * GRANULE, &access, 1);
}

// The mapping alone keeps its memory.
static void map_new(CUdeviceptr at, size_t granules) {
    CUmemGenericAllocationHandle memory = create(granules);
    OK(cuMemMap(at, granules * GRANULE, 0, memory, 0));
    OK(cuMemRelease(memory));
    OK(allow(at, granules));
}

__global__ void count_up(int *to, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] += i;
}

__global__ void copy_word(int *to, const int *from) { *to = *from; }

CASE(virtual_neighbours_act_as_one_buffer) {
    CUdeviceptr first = reserve(2), second = reserve(1, first + 2 * GRANULE);
    if (!simulated() && second != first + 2 * GRANULE) return;
    for (size_t i = 0; i < 3; i++) map_new(first + i * GRANULE, 1);
    OK(cuMemsetD32(first, 7, 3 * GRANULE / 4));
    for (CUdeviceptr edge : {first + GRANULE, second}) {
        int got[100];
        count_up<<<1, 32>>>((int *)edge - 50, 100);
        OK(cudaMemcpy(got, (int *)edge - 50, sizeof got, cudaMemcpyDefault));
        for (int i = 0; i < 100; i++) EQUAL(got[i], 7 + i);
    }
    OK(cuMemsetD32(first, 0, 3 * GRANULE / 4));
    EQUAL(element(second), 0);
    OK(cuMemUnmap(first + GRANULE, GRANULE));
    GIVES(cuMemsetD32(first, 0, 3 * GRANULE / 4), ERROR_INVALID_VALUE);
    EQUAL(element(second), 0);
}

CASE(virtual_memory_keeps_its_contents_and_can_have_two_addresses) {
    CUdeviceptr range = reserve(4);
    size_t before, during, after;
    OK(cuMemGetInfo(&before, nullptr));
    CUmemGenericAllocationHandle memory = create(1), again;
    OK(cuMemGetInfo(&during, nullptr));
    for (size_t i : {0, 2}) OK(cuMemMap(range + i * GRANULE, GRANULE, 0, memory, 0)), OK(allow(range + i * GRANULE, 1));
    store<<<1, 1>>>((int *)range, 42);
    EQUAL(element(range + 2 * GRANULE), 42);
    OK(cuMemRelease(memory));
    OK(cuMemRetainAllocationHandle(&again, (char *)range + 5));
    HOLDS(again == memory);
    OK(cuMemUnmap(range, 4 * GRANULE));
    OK(cuMemMap(range + GRANULE, GRANULE, 0, again, 0));
    OK(allow(range + GRANULE, 1));
    EQUAL(element(range + GRANULE), 42);
    OK(cuMemUnmap(range + GRANULE, GRANULE));
    OK(cuMemRelease(again));
    OK(cuMemAddressFree(range, 4 * GRANULE));
    OK(cuMemGetInfo(&after, nullptr));
    HOLDS(!simulated() || (during == before - GRANULE && after == before));
}

CASE(virtual_memory_answers_queries) {
    CUdeviceptr range = reserve(4), base, aligned;
    map_new(range + GRANULE, 1), map_new(range + 2 * GRANULE, 2);
    CUmemAllocationProp properties = on_device(), got;
    size_t bytes;
    int supported;
    OK(cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
    HOLDS(supported);
    OK(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    EQUAL(bytes, GRANULE);
    OK(cuMemGetAllocationPropertiesFromHandle(&got, create(1)));
    HOLDS(!memcmp(&got, &properties, sizeof got));
    OK(cuMemGetAddressRange(&base, &bytes, range + 3 * GRANULE));
    EQUAL(base - range, 2 * GRANULE), EQUAL(bytes, 2 * GRANULE);
    EQUAL(pointer_attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, base) - range, 0);
    EQUAL(pointer_attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, base), 4 * GRANULE);
    EQUAL(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base), CU_MEMORYTYPE_DEVICE);
    unsigned long long flags;
    OK(cuMemGetAccess(&flags, &properties.location, base));
    EQUAL(flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    OK(cuMemAddressReserve(&aligned, size_t(200) << 30, 1 << 30, 0, 0));
    EQUAL(aligned % (1 << 30), 0);
}

CASE(virtual_mistakes_are_refused) {
    CUdeviceptr range = reserve(4), other;
    CUmemGenericAllocationHandle memory = create(2), none;
    CUmemAllocationProp properties = on_device();
    GIVES(cuMemAddressReserve(&other, 1000, 0, 0, 0), ERROR_INVALID_VALUE);
    GIVES(cuMemAddressReserve(&other, GRANULE, 3, 0, 0), ERROR_INVALID_VALUE);
    GIVES(cuMemAddressReserve(&other, size_t(1) << 60, 0, 0, 0), ERROR_OUT_OF_MEMORY);
    GIVES(cuMemCreate(&none, 4096, &properties, 0), ERROR_INVALID_VALUE);
    GIVES(cuMemCreate(&none, size_t(1) << 38, &properties, 0), ERROR_OUT_OF_MEMORY);
    GIVES(cuMemMap(range, GRANULE, 0, memory, 0), ERROR_NOT_SUPPORTED);
    GIVES(cuMemMap(range, GRANULE, GRANULE, memory, 0), ERROR_NOT_SUPPORTED);
    if (simulated()) // an H100 reserves more than it is asked for
        GIVES(cuMemMap(range + 3 * GRANULE, 2 * GRANULE, 0, memory, 0), ERROR_INVALID_VALUE);
    OK(cuMemMap(range, 2 * GRANULE, 0, memory, 0));
    GIVES(cuMemMap(range + GRANULE, 2 * GRANULE, 0, memory, 0), ERROR_INVALID_VALUE);
    SAID("other memory is mapped");
    GIVES(cuMemsetD32(range, 0, 1), ERROR_INVALID_VALUE);
    GIVES(allow(range, 1), ERROR_INVALID_VALUE);
    GIVES(allow(range, 3), ERROR_INVALID_VALUE);
    OK(allow(range, 2));
    GIVES(cuMemFree(range), ERROR_INVALID_VALUE);
    GIVES(cuMemUnmap(range, GRANULE), ERROR_INVALID_VALUE);
    GIVES(cuMemAddressFree(range, 2 * GRANULE), ERROR_INVALID_VALUE);
    GIVES(cuMemAddressFree(range, 4 * GRANULE), ERROR_INVALID_VALUE);
    GIVES(cuMemRetainAllocationHandle(&none, (void *)zeros(1)), ERROR_INVALID_VALUE);
}

CASE(virtual_memory_without_access_faults) {
    CUdeviceptr range = reserve(1);
    OK(cuMemMap(range, GRANULE, 0, create(1), 0));
    store<<<1, 1>>>((int *)range, 1);
    GIVES(cuCtxSynchronize(), ERROR_ILLEGAL_ADDRESS);
    SAID("cuMemSetAccess");
}

CASE(virtual_memory_can_be_read_only) {
    CUdeviceptr range = reserve(1), result = zeros(1);
    map_new(range, 1);
    store<<<1, 1>>>((int *)range, 5);
    OK(cuCtxSynchronize());
    OK(allow(range, 1, CU_MEM_ACCESS_FLAGS_PROT_READ));
    copy_word<<<1, 32>>>((int *)result, (int *)range);
    EQUAL(element(result), 5);
    count_up<<<1, 32>>>((int *)range, 64);
    GIVES(cuCtxSynchronize(), ERROR_ILLEGAL_ADDRESS);
}

CASE(virtual_memory_is_shared_by_access_and_not_by_peers) {
    CUdeviceptr range = reserve(1);
    map_new(range, 1);
    if (cudaSetDevice(1)) return;
    OK(allow(range, 1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 1));
    store<<<1, 1>>>((int *)range, 9);
    EQUAL(element(range), 9);
}

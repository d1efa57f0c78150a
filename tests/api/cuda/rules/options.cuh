// Flags, limits and attributes.

__global__ void use_shared(int *out) {
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = 1;
    __syncthreads();
    *out = dynamic[0];
}

static int occupancy(size_t shared_bytes) {
    int blocks = -1;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 32, shared_bytes));
    return blocks;
}

static int occupancy_at(int carveout, size_t shared_bytes) {
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
    return occupancy(shared_bytes);
}

CASE(option_carveout_limits_occupancy) {
    EQUAL(occupancy(8192), 25);
    EQUAL(occupancy_at(0, 0), 8);
    EQUAL(occupancy_at(0, 8192), 1);
    EQUAL(occupancy_at(0, 20000), 1);
    EQUAL(occupancy_at(10, 8192), 3);
    EQUAL(occupancy_at(25, 8192), 7);
    EQUAL(occupancy_at(29, 8192), 11);
    EQUAL(occupancy_at(50, 8192), 14);
    EQUAL(occupancy_at(75, 8192), 21);
    EQUAL(occupancy_at(100, 8192), 25);
    EQUAL(occupancy_at(25, 0), 32);
    size_t bytes = 0;
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, use_shared, 8, 32));
    EQUAL(bytes, 8192);
    int *out = device_array<int>(1);
    void *arguments[] = {&out};
    FAILS(cudaLaunchCooperativeKernel((void *)use_shared, 132 * 10, 32, arguments, 8192),
          cudaErrorCooperativeLaunchTooLarge);
    EQUAL(occupancy_at(-1, 8192), 25);
    OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    EQUAL(occupancy(8192), 1);
    OK(cudaFuncSetCacheConfig(use_shared, cudaFuncCachePreferEqual));
    EQUAL(occupancy(8192), 14);
    OK(cudaFuncSetCacheConfig(use_shared, cudaFuncCachePreferShared));
    EQUAL(occupancy(8192), 25);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EQUAL(attributes.preferredShmemCarveout, -1);
    EQUAL(occupancy_at(25, 8192), 7);
    OK(cudaFuncSetCacheConfig(use_shared, cudaFuncCachePreferL1));
    EQUAL(occupancy(8192), 7);
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeClusterSchedulingPolicyPreference, 1));
    FAILS(cudaFuncSetAttribute(use_shared, cudaFuncAttributeClusterSchedulingPolicyPreference, 3),
          cudaErrorInvalidValue);
    FAILS(cudaFuncSetAttribute(use_shared, cudaFuncAttributeClusterDimMustBeSet, 0), cudaErrorInvalidValue);
    int blocks;
    FAILS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, use_shared, 32, 0, 2), cudaErrorInvalidValue);
}

CASE(option_launch_events) {
    int *number = device_array<int>(1);
    cudaStream_t stream = new_stream();
    auto with_event = [&](cudaLaunchAttributeID id, cudaEvent_t event, int flags) {
        cudaLaunchAttributeValue value = {};
        value.programmaticEvent.event = event, value.programmaticEvent.flags = flags;
        return launch_with(attribute_of(id, value), stream, number);
    };
    FAILS(with_event(cudaLaunchAttributeProgrammaticEvent, new_event(0), 0), cudaErrorNotSupported);
    FAILS(with_event(cudaLaunchAttributeLaunchCompletionEvent, new_event(0), 0), cudaErrorNotSupported);
    FAILS(with_event(cudaLaunchAttributeProgrammaticEvent, new_event(), 1), cudaErrorIllegalState);
    FAILS(with_event(cudaLaunchAttributeProgrammaticEvent, new_event(), 2), cudaErrorInvalidValue);
    FAILS(with_event(cudaLaunchAttributeProgrammaticEvent, nullptr, 0), cudaErrorInvalidResourceHandle);
    OK(cudaDeviceSynchronize());
    EQUAL(fetch(number), 0);
    OK(with_event(cudaLaunchAttributeLaunchCompletionEvent, new_event(), 0));
}

static size_t limit_after(cudaLimit limit, size_t value) {
    OK(cudaDeviceSetLimit(limit, value));
    OK(cudaDeviceGetLimit(&value, limit));
    return value;
}

__global__ void print_nothing() { printf("%s", ""); }
__global__ void use_heap(void **out) { *out = malloc(1); }

CASE(option_limits) {
    size_t value;
    OK(cudaDeviceGetLimit(&value, cudaLimitPrintfFifoSize));
    EQUAL(value, 8650752);
    OK(cudaDeviceGetLimit(&value, cudaLimitPersistingL2CacheSize));
    EQUAL(value, 9830400);
    EQUAL(limit_after(cudaLimitStackSize, 0), 0);
    EQUAL(limit_after(cudaLimitStackSize, 1001), 1008);
    EQUAL(limit_after(cudaLimitPrintfFifoSize, 100), 524288);
    EQUAL(limit_after(cudaLimitPrintfFifoSize, 3000001), 3000064);
    EQUAL(limit_after(cudaLimitMallocHeapSize, 100), 4194304);
    EQUAL(limit_after(cudaLimitMallocHeapSize, 9000001), 9043968);
    EQUAL(limit_after(cudaLimitMaxL2FetchGranularity, 0), 0);
    EQUAL(limit_after(cudaLimitMaxL2FetchGranularity, 32), 32);
    EQUAL(limit_after(cudaLimitMaxL2FetchGranularity, 33), 33);
    EQUAL(limit_after(cudaLimitMaxL2FetchGranularity, 100), 100);
    EQUAL(limit_after(cudaLimitMaxL2FetchGranularity, 128), 128);
    FAILS(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 129), cudaErrorInvalidValue);
    EQUAL(limit_after(cudaLimitPersistingL2CacheSize, 1), 3276800);
    EQUAL(limit_after(cudaLimitPersistingL2CacheSize, 10 * MIB), 13107200);
    EQUAL(limit_after(cudaLimitPersistingL2CacheSize, 0), 0);
    FAILS(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 100 * MIB), cudaErrorInvalidValue);
    EQUAL(limit_after(cudaLimitDevRuntimePendingLaunchCount, 0), 32);
    EQUAL(limit_after(cudaLimitDevRuntimePendingLaunchCount, 100), 100);
    FAILS(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4), cudaErrorUnsupportedLimit);
    FAILS(cudaDeviceGetLimit(&value, cudaLimit(20)), cudaErrorInvalidValue);
    print_nothing<<<1, 1>>>();
    use_heap<<<1, 1>>>(device_array<void *>(1));
    FAILS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 * MIB), cudaErrorInvalidValue);
    OK(cudaDeviceSynchronize());
    FAILS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 * MIB), cudaErrorInvalidValue);
}

CASE(option_device_flags) {
    unsigned flags;
    FAILS(cudaSetDeviceFlags(3), cudaErrorInvalidValue);
    OK(cudaSetDeviceFlags(0x20));
    OK(cudaSetDeviceFlags(0x40));
    FAILS(cudaSetDeviceFlags(0x100), cudaErrorInvalidValue);
    OK(cudaSetDeviceFlags(cudaDeviceLmemResizeToMax | cudaDeviceSyncMemops));
    OK(cudaGetDeviceFlags(&flags));
    EQUAL(flags, 152);
}

__managed__ int managed_variable[4096];

CASE(option_host_and_managed_memory) {
    void *pointer;
    unsigned flags;
    OK(cudaHostAlloc(&pointer, 4096, cudaHostAllocWriteCombined | cudaHostAllocPortable));
    OK(cudaHostGetFlags(&flags, pointer));
    EQUAL(flags, 7);
    alignas(4096) static char pages[3][4096];
    OK(cudaHostRegister(pages[0], 4096, cudaHostRegisterPortable));
    OK(cudaHostGetFlags(&flags, pages[0]));
    EQUAL(flags, 3);
    FAILS(cudaHostRegister(pages[2], 4096, 16), cudaErrorInvalidValue);
    FAILS(cudaHostRegister(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, 0),
          cudaErrorInvalidValue);
    FAILS(cudaHostRegister(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, 0),
          cudaErrorInvalidValue);
    char *managed = managed_array<char>(8192);
    cudaStream_t stream = new_stream();
    FAILS(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle), cudaErrorInvalidValue);
    FAILS(cudaStreamAttachMemAsync(stream, managed, 4096, cudaMemAttachSingle), cudaErrorInvalidValue);
    FAILS(cudaStreamAttachMemAsync(stream, managed + 4096, 0, cudaMemAttachSingle), cudaErrorInvalidValue);
    OK(cudaStreamAttachMemAsync(stream, managed, 8192, cudaMemAttachHost));
    int value = -1;
    OK(cudaMemAdvise(managed_variable, 4096, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
    OK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, managed_variable, 4096));
    EQUAL(value, 1);
    FAILS(cudaMemAdvise(managed, 4096, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeHostNuma, 0}),
          cudaErrorInvalidValue);
    FAILS(cudaMemPrefetchAsync(managed, 0, {cudaMemLocationTypeDevice, 0}, 0, stream), cudaErrorInvalidValue);
}

static cudaMemPool_t new_pool(size_t max_bytes = 0) {
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    properties.maxSize = max_bytes;
    cudaMemPool_t pool = nullptr;
    OK(cudaMemPoolCreate(&pool, &properties));
    return pool;
}

static uint64_t pool_value(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    uint64_t value = 0;
    OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

CASE(option_pools) {
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool = new_pool(MIB), other;
    void *pointer;
    OK(cudaMallocFromPoolAsync(&pointer, 100, pool, stream));
    EQUAL(pool_value(pool, cudaMemPoolAttrUsedMemCurrent), 100);
    EQUAL(pool_value(pool, cudaMemPoolAttrReservedMemCurrent) / MIB, 32);
    OK(cudaMallocFromPoolAsync(&pointer, 3 * MIB, pool, stream));
    FAILS(cudaMallocFromPoolAsync(&pointer, 40 * MIB, pool, stream), cudaErrorMemoryAllocation);
    CUmemoryPool owner = nullptr;
    OK(cudaMallocFromPoolAsync(&pointer, 100, pool, stream));
    EQUAL(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, (CUdeviceptr)pointer), CUDA_SUCCESS);
    HOLDS(owner == pool);
    int two = 2;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &two));
    EQUAL(pool_value(pool, cudaMemPoolReuseAllowOpportunistic), 1);
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtNone};
    FAILS(cudaMemPoolSetAccess(pool, &access, 1), cudaErrorInvalidDevice);
    access.flags = cudaMemAccessFlagsProtRead;
    FAILS(cudaMemPoolSetAccess(pool, &access, 1), cudaErrorNotSupported);
    access.flags = cudaMemAccessFlags(2);
    FAILS(cudaMemPoolSetAccess(pool, &access, 1), cudaErrorInvalidValue);
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    properties.usage = cudaMemPoolCreateUsageHwDecompress;
    OK(cudaMemPoolCreate(&other, &properties));
    properties.usage = 0x100;
    OK(cudaMemPoolCreate(&other, &properties));
    properties.usage = 0, properties.reserved[3] = 1;
    FAILS(cudaMemPoolCreate(&other, &properties), cudaErrorInvalidValue);
    properties.reserved[3] = 0, properties.win32SecurityAttributes = &two;
    OK(cudaMemPoolCreate(&other, &properties));
}

CASE(option_pools_reuse_memory_for_any_size) {
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool = new_pool();
    for (size_t mib = 8192; mib > 8092; mib--) {
        void *pointer;
        OK(cudaMallocFromPoolAsync(&pointer, mib * MIB, pool, stream));
        store<<<1, 1, 0, stream>>>((int *)pointer, 1);
        OK(cudaFreeAsync(pointer, stream));
    }
    EQUAL(pool_value(pool, cudaMemPoolAttrReservedMemHigh) / MIB, 8192);
}

// Whether a stream gets the block that another has freed.
static bool is_reused(cudaMemPoolAttr policy, bool waits) {
    cudaMemPool_t pool = new_pool();
    for (int attribute = 1; attribute <= 3; attribute++) {
        int allowed = attribute == policy;
        OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(attribute), &allowed));
    }
    cudaStream_t stream = new_stream(), other = new_stream();
    void *first, *second;
    OK(cudaMallocFromPoolAsync(&first, 32 * MIB, pool, stream));
    if (waits) {
        Gate gate(stream);
        cudaEvent_t freed = new_event();
        OK(cudaFreeAsync(first, stream));
        OK(cudaEventRecord(freed, stream));
        OK(cudaStreamWaitEvent(other, freed));
        OK(cudaMallocFromPoolAsync(&second, 32 * MIB, pool, other));
        gate.open();
    } else {
        OK(cudaFreeAsync(first, stream));
        static volatile bool is_freed;
        is_freed = false;
        OK(cudaLaunchHostFunc(
            stream, [](void *) { is_freed = true; }, nullptr));
        while (!is_freed) usleep(1000);
        OK(cudaMallocFromPoolAsync(&second, 32 * MIB, pool, other));
    }
    return first == second;
}

CASE(option_pools_reuse) {
    HOLDS(!is_reused(cudaMemPoolReuseAllowOpportunistic, true));
    HOLDS(is_reused(cudaMemPoolReuseAllowOpportunistic, false));
    HOLDS(!is_reused(cudaMemPoolReuseAllowInternalDependencies, true));
}

static cudaError_t make_array(cudaExtent shape, unsigned flags, cudaArray_t *result = nullptr) {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned char>();
    cudaArray_t array;
    return cudaMalloc3DArray(result ?: &array, &format, shape, flags);
}

CASE(option_arrays) {
    FAILS(make_array({4, 0, 0}, cudaArrayTextureGather), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 4}, cudaArrayTextureGather), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 4}, cudaArrayTextureGather | cudaArrayLayered), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 6}, cudaArrayTextureGather | cudaArrayCubemap), cudaErrorInvalidValue);
    FAILS(make_array({32769, 4, 0}, cudaArrayTextureGather), cudaErrorInvalidValue);
    FAILS(make_array({32769, 0, 0}, cudaArraySurfaceLoadStore), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 16385}, cudaArraySurfaceLoadStore), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 0}, 0x10), cudaErrorInvalidValue);
    FAILS(make_array({4, 4, 0}, cudaArrayColorAttachment), cudaErrorInvalidValue);
    OK(make_array({4, 4, 0}, 0x100));
    FAILS(make_array({4, 4, 0}, 0x200), cudaErrorInvalidValue);
    FAILS(make_array({0, 0, 0}, 0), cudaErrorInvalidValue);
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t array;
    FAILS(cudaMallocArray(&array, &format, 4, 4, cudaArrayLayered), cudaErrorInvalidValue);
    cudaResourceDesc resource = {cudaResourceTypeArray};
    OK(make_array({4, 4, 0}, 0, &resource.res.array.array));
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    size_t width;
    format = cudaCreateChannelDesc<float4>();
    OK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
    EQUAL(width, 268435456);
}

CASE(option_texture_descriptions) {
    cudaResourceDesc resource = {cudaResourceTypeArray}, back;
    OK(make_array({4, 4, 0}, 0, &resource.res.array.array));
    cudaTextureObject_t texture;
    cudaTextureDesc sampling;
#define CREATE_WITH(...) (sampling = {}, __VA_ARGS__, cudaCreateTextureObject(&texture, &resource, &sampling, nullptr))
    FAILS(CREATE_WITH(sampling.seamlessCubemap = 1), cudaErrorInvalidValue);
    OK(CREATE_WITH(sampling.sRGB = 1));
    FAILS(CREATE_WITH(sampling.filterMode = cudaTextureFilterMode(2), sampling.readMode = cudaReadModeNormalizedFloat),
          cudaErrorInvalidValue);
    FAILS(CREATE_WITH(sampling.mipmapFilterMode = cudaTextureFilterMode(2)), cudaErrorInvalidValue);
    OK(CREATE_WITH(sampling.mipmapFilterMode = cudaFilterModeLinear));
    OK(CREATE_WITH(sampling.maxAnisotropy = 100, sampling.mipmapLevelBias = 2, sampling.maxMipmapLevelClamp = 3));
    OK(cudaGetTextureObjectTextureDesc(&sampling, texture));
    EQUAL(sampling.maxAnisotropy, 100);
    EQUAL(sampling.mipmapLevelBias, 2);
    EQUAL(sampling.addressMode[0], 0);
    OK(cudaGetTextureObjectResourceDesc(&back, texture));

    CUDA_RESOURCE_DESC driver_resource = {CU_RESOURCE_TYPE_ARRAY};
    driver_resource.res.array.hArray = (CUarray)resource.res.array.array;
    CUDA_TEXTURE_DESC driver_sampling = {};
    CUtexObject object;
    driver_sampling.flags = 0x1000;
    EQUAL(cuTexObjectCreate(&object, &driver_resource, &driver_sampling, nullptr), CUDA_ERROR_INVALID_VALUE);
    driver_sampling.flags = CU_TRSF_SEAMLESS_CUBEMAP;
    EQUAL(cuTexObjectCreate(&object, &driver_resource, &driver_sampling, nullptr), CUDA_ERROR_INVALID_VALUE);
    driver_sampling = {}, driver_resource.flags = 1;
    EQUAL(cuTexObjectCreate(&object, &driver_resource, &driver_sampling, nullptr), CUDA_ERROR_INVALID_VALUE);

    char *memory = device_array<char>(4 * MIB);
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, cudaCreateChannelDesc<float>(), 8 * MIB};
    OK(CREATE_WITH(0));
    resource.res.linear.sizeInBytes = 64;
    OK(CREATE_WITH(sampling.filterMode = cudaFilterModeLinear, sampling.normalizedCoords = 1));
    resource.res.linear.desc = cudaCreateChannelDesc<int>();
    FAILS(CREATE_WITH(sampling.filterMode = cudaFilterModeLinear), cudaErrorInvalidFilterSetting);
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), 4, 65001, 32};
    FAILS(CREATE_WITH(0), cudaErrorInvalidValue);
    resource.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), 4, 1, 2 * MIB};
    FAILS(CREATE_WITH(0), cudaErrorInvalidValue);
    resource.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), 4, 1024, 8192};
    OK(CREATE_WITH(0));
}

CASE(option_destroying_a_texture_does_not_wait) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    OK(make_array({4, 4, 0}, 0, &resource.res.array.array));
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    Gate gate(new_stream());
    OK(cudaDestroyTextureObject(texture));
    gate.open();
}

CASE(option_attributes_have_owners_and_ranges) {
    int *number = device_array<int>(1);
    cudaStream_t stream = new_stream();
    cudaGraphNode_t node = add_append(new_graph(), number, 1);
    const struct {
        cudaLaunchAttributeID id;
        int number;
        bool for_stream, for_node, for_launch;
    } trials[] = {
        {cudaLaunchAttributeIgnore, 1, false, false, true},
        {cudaLaunchAttributeCooperative, 1, false, true, true},
        {cudaLaunchAttributeSynchronizationPolicy, 4, true, false, false},
        {cudaLaunchAttributeSynchronizationPolicy, 5, false, false, false},
        {cudaLaunchAttributeProgrammaticStreamSerialization, 1, false, false, true},
        {cudaLaunchAttributePriority, 100, true, true, true},
        {cudaLaunchAttributeMemSyncDomainMap, 3, true, true, true},
        {cudaLaunchAttributeMemSyncDomainMap, 4, false, false, false},
        {cudaLaunchAttributeMemSyncDomain, 2, false, false, false},
        {cudaLaunchAttributePreferredSharedMemoryCarveout, 100, false, true, true},
        {cudaLaunchAttributePreferredSharedMemoryCarveout, -1, false, false, false},
        {cudaLaunchAttributeID(15), 0, false, false, false},
    };
    auto outcome = [](bool is_valid) { return is_valid ? cudaSuccess : cudaErrorInvalidValue; };
    for (auto trial : trials) {
        cudaLaunchAttributeValue value = number_value(trial.number);
        EQUAL(cudaStreamSetAttribute(stream, trial.id, &value), outcome(trial.for_stream));
        EQUAL(cudaGraphKernelNodeSetAttribute(node, trial.id, &value), outcome(trial.for_node));
        EQUAL(launch_with(attribute_of(trial.id, value), new_stream(), number), outcome(trial.for_launch));
    }
    int priority = 0;
    OK(cudaStreamCopyAttributes(stream, new_stream(-3)));
    OK(cudaStreamGetPriority(stream, &priority));
    EQUAL(priority, -3);
    auto window = [&](size_t bytes, float ratio, cudaAccessProperty miss) {
        cudaLaunchAttributeValue value = {};
        value.accessPolicyWindow = {number, bytes, ratio, cudaAccessPropertyPersisting, miss};
        return cudaStreamSetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &value);
    };
    OK(window(MIB, 1, cudaAccessPropertyStreaming));
    FAILS(window(129 * MIB, 1, cudaAccessPropertyStreaming), cudaErrorInvalidValue);
    FAILS(window(4, 1.5f, cudaAccessPropertyStreaming), cudaErrorInvalidValue);
    FAILS(window(4, 1, cudaAccessPropertyPersisting), cudaErrorInvalidValue);
}

CASE(option_synchronous_memory_operations) {
    OK(cudaSetDeviceFlags(cudaDeviceSyncMemops));
    char *to = device_array<char>(16 * MIB), *from = device_array<char>(16 * MIB);
    OK(cudaMemcpy(to, from, 16 * MIB, cudaMemcpyDeviceToDevice));
    OK(cudaStreamQuery(nullptr));
    OK(cudaMemset(to, 1, 16 * MIB));
    OK(cudaStreamQuery(nullptr));
}

// Starting, devices, contexts and entry points.

CASE(context_is_needed_and_so_is_init) {
    int count = 0;
    CUdeviceptr memory;
    GIVES(cuDeviceGetCount(&count), ERROR_NOT_INITIALIZED);
    SAID("cuInit has not been called");
    GIVES(cuInit(1), ERROR_INVALID_VALUE);
    OK(cuInit(0));
    OK(cuDeviceGetCount(&count));
    CUdevice device;
    GIVES(cuDeviceGet(&device, count), ERROR_INVALID_DEVICE);
    GIVES(cuMemAlloc(&memory, 4), ERROR_INVALID_CONTEXT);
    SAID("no current context");
    GIVES(cuCtxSynchronize(), ERROR_INVALID_CONTEXT);
    GIVES(cuStreamSynchronize(nullptr), ERROR_INVALID_CONTEXT);
    const char *name = nullptr;
    OK(cuGetErrorName(CUDA_ERROR_NO_BINARY_FOR_GPU, &name));
    HOLDS(!strcmp(name, "CUDA_ERROR_NO_BINARY_FOR_GPU"));
    GIVES(cuGetErrorString(CUresult(12345), &name), ERROR_INVALID_VALUE);
}

CASE(context_device_agrees_with_the_runtime) {
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 0));
    char name[256];
    size_t bytes = 0;
    int sms = 0;
    CUuuid uuid;
    OK(cuDeviceGetName(name, sizeof name, 0));
    OK(cuDeviceTotalMem(&bytes, 0));
    OK(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    OK(cuDeviceGetUuid(&uuid, 0));
    HOLDS(!strcmp(name, properties.name) && !memcmp(&uuid, &properties.uuid, sizeof uuid));
    EQUAL(bytes, properties.totalGlobalMem);
    EQUAL(sms, properties.multiProcessorCount);
    for (int attribute = 1; attribute < CU_DEVICE_ATTRIBUTE_MAX; attribute++)
        check_equal(cuDeviceGetAttribute(&sms, CUdevice_attribute(attribute), 0), CUDA_SUCCESS,
                    std::to_string(attribute).c_str(), __FILE__, __LINE__);
}

CASE(context_primary_is_the_runtimes) {
    OK(cuInit(0));
    unsigned flags;
    int is_active = -1;
    OK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    EQUAL(is_active, 0);
    int *memory = device_array<int>(4);
    CUcontext primary, current;
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxGetCurrent(&current));
    HOLDS(current == primary);
    OK(cuDevicePrimaryCtxRelease(0));

    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(launch_add(load_function("add"), CUdeviceptr(memory), stream));
    EQUAL(fetch(memory), ADDED);
    CUfunction own;
    OK(cudaGetFuncBySymbol(&own, (const void *)store));
    int value = 7;
    void *arguments[] = {&memory, &value};
    OK(cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    EQUAL(fetch(memory), 7);
    GIVES(cuMemFree(1234), ERROR_INVALID_VALUE);
    OK(cudaGetLastError());
    OK(cuMemFree(CUdeviceptr(memory)));
}

CASE(context_stack_belongs_to_a_thread) {
    CUcontext first = new_context(), second = new_context(), found;
    std::thread([&] {
        OK(cuCtxGetCurrent(&found));
        HOLDS(!found);
        OK(cuCtxPushCurrent(first));
        EQUAL(element(zeros(1)), 0);
    }).join();
    OK(cuCtxPopCurrent(&found));
    HOLDS(found == second);
    OK(cuCtxGetCurrent(&found));
    HOLDS(found == first);
    // The runtime works in whichever context is current.
    int *memory = device_array<int>(1);
    store<<<1, 1>>>(memory, 5);
    EQUAL(fetch(memory), 5);
    OK(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_CONTEXT, CUdeviceptr(memory)));
    HOLDS(found == first);
    OK(cuCtxDestroy(first));
    GIVES(cuCtxPopCurrent(&found), ERROR_INVALID_CONTEXT);
    OK(cuCtxSetCurrent(second));
    GIVES(cuMemFree(CUdeviceptr(memory)), ERROR_INVALID_VALUE);
}

CASE(context_is_spoiled_by_a_fault_until_destroyed) {
    CUcontext context = new_context();
    OK(launch_add(load_function("add"), 0));
    GIVES(cuCtxSynchronize(), ERROR_ILLEGAL_ADDRESS);
    CUdeviceptr memory;
    GIVES(cuMemAlloc(&memory, 4), ERROR_ILLEGAL_ADDRESS);
    OK(cuCtxDestroy(context));
}

static void *entry_point(const char *name, int version, int expected = CU_GET_PROC_ADDRESS_SUCCESS, int flags = 0) {
    void *address = &version;
    CUdriverProcAddressQueryResult result;
    OK(cuGetProcAddress(name, &address, version, flags, &result));
    EQUAL(result, expected);
    return address;
}

CASE(context_entry_points_follow_the_version) {
    OK(cuInit(0));
    HOLDS(!entry_point("cuNothing", 12000, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    HOLDS(!entry_point("cuMemAlloc_v2", 12000, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    HOLDS(!entry_point("cuMemAllocAsync", 11000, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT));
    HOLDS(entry_point("cuCtxCreate", 11030) != entry_point("cuCtxCreate", 11040));
    HOLDS(entry_point("cuLaunchKernel", 12000) !=
          entry_point("cuLaunchKernel", 12000, 0, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
    CUcontext context;
    CUdeviceptr memory = 0;
    OK(PFN_cuCtxCreate_v3020(entry_point("cuCtxCreate", 11030))(&context, 0, 0));
    OK(PFN_cuMemAlloc_v3020(entry_point("cuMemAlloc", 12000))(&memory, 4));
    OK(cuMemFree(memory));
}

CASE(context_private_and_missing_interfaces_fail_by_name) {
    if (!simulated()) return;
    new_context();
    const void *table;
    CUuuid id = {{1, 2, 3}};
    GIVES(cuGetExportTable(&table, &id), ERROR_NOT_SUPPORTED);
    SAID("driver asks for a private interface");
    CUmemPoolPtrExportData exported;
    GIVES(cuMemPoolExportPointer(&exported, zeros(1)), ERROR_NOT_SUPPORTED);
    SAID("cuMemPoolExportPointer: twinwarp does not implement");
}

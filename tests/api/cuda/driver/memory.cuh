// Allocations, copies, fills and textures.

CASE(memory_copies_and_fills) {
    new_context();
    CUdeviceptr pitched, base, linear = zeros(8);
    size_t pitch, bytes;
    GIVES(cuMemAlloc(&base, 0), ERROR_INVALID_VALUE);
    GIVES(cuMemAlloc(&base, size_t(1) << 50), ERROR_OUT_OF_MEMORY);
    OK(cuMemAllocPitch(&pitched, &pitch, 20, 3, 4));
    OK(cuMemsetD8(pitched, 1, 3 * pitch));
    OK(cuMemsetD2D16(pitched + 4, pitch, 0x0203, 2, 2));
    int rows[3][2] = {};
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = pitched, copy.srcPitch = pitch, copy.srcXInBytes = 4;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = rows, copy.dstPitch = sizeof rows[0];
    copy.WidthInBytes = sizeof rows[0], copy.Height = 3;
    OK(cuMemcpy2D(&copy));
    HOLDS(rows[1][0] == 0x02030203 && rows[1][1] == 0x01010101 && rows[2][0] == 0x01010101);
    OK(cuMemcpyDtoD(linear + 8, pitched + 4, 4));
    EQUAL(element(linear, 2), 0x02030203);
    GIVES(cuMemsetD32(linear + 1, 0, 1), ERROR_INVALID_VALUE);
    GIVES(cuMemcpyHtoD(linear + 16, rows, sizeof rows), ERROR_INVALID_VALUE);
    OK(cuMemGetAddressRange(&base, &bytes, linear + 5));
    HOLDS(base == linear && bytes == 32);
}

template <class T = unsigned> static T pointer_attribute(CUpointer_attribute attribute, CUdeviceptr pointer) {
    T value{};
    OK(cuPointerGetAttribute(&value, attribute, pointer));
    return value;
}

CASE(memory_pointers_tell_their_kind) {
    new_context();
    CUdeviceptr device = zeros(4), managed, mapped;
    int *pinned, plain;
    OK(cuMemAllocManaged(&managed, 16, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemHostAlloc((void **)&pinned, 16, CU_MEMHOSTALLOC_DEVICEMAP));
    OK(cuMemHostGetDevicePointer(&mapped, pinned, 0));
    EQUAL(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device), CU_MEMORYTYPE_DEVICE);
    EQUAL(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, mapped), CU_MEMORYTYPE_HOST);
    EQUAL(pointer_attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed), 1);
    EQUAL(pointer_attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, device + 4), 16);
    GIVES(cuPointerGetAttribute(&plain, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUdeviceptr(&plain)), ERROR_INVALID_VALUE);
    EQUAL(pointer_attribute(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, device), 0);
    CUfunction add = load_function("add");
    OK(launch_add(add, managed));
    OK(launch_add(add, mapped));
    OK(cuCtxSynchronize());
    HOLDS(*(int *)managed == ADDED && *pinned == ADDED);
}

CASE(memory_textures_sample_arrays) {
    new_context();
    CUDA_ARRAY_DESCRIPTOR shape = {2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
    OK(cuArrayCreate(&resource.res.array.hArray, &shape));
    unsigned char texels[] = {0, 0, 0, 51};
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = 2;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
    copy.WidthInBytes = copy.Height = 2;
    OK(cuMemcpy2D(&copy));
    CUDA_TEXTURE_DESC sampling = {{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER}};
    CUtexObject texture;
    OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
    CUdeviceptr to = zeros(1);
    void *arguments[] = {&to, &texture};
    OK(cuLaunchKernel(load_function("sample"), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(element<float>(to), 0.2f);

    // The runtime would refuse to filter integers.
    sampling.flags = CU_TRSF_READ_AS_INTEGER, sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
    OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
    OK(cuLaunchKernel(load_function("sample_integer"), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(element<int>(to), 13); // a quarter of 51, to the nearest
}

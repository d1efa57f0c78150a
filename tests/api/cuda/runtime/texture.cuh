// Arrays, and texture and surface objects.

static cudaArray_t new_array(cudaChannelFormatDesc format, cudaExtent shape, const void *texels, unsigned flags = 0) {
    cudaArray_t array = nullptr;
    OK(cudaMalloc3DArray(&array, &format, shape, flags));
    size_t row = shape.width * (format.x + format.y + format.z + format.w) / 8;
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(shape.width, shape.height ?: 1, shape.depth ?: 1);
    copy.srcPtr = make_cudaPitchedPtr((void *)texels, row, row, copy.extent.height);
    copy.dstArray = array;
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    return array;
}

static cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
}

static cudaTextureObject_t new_texture(cudaResourceDesc resource, cudaTextureDesc sampling) {
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

static const float ramp[24] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};

CASE(memory_arrays) {
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), format;
    cudaArray_t array = new_array(floats, {4, 3, 0}, ramp), other;
    cudaExtent shape;
    OK(cudaArrayGetInfo(&format, &shape, nullptr, array));
    HOLDS(shape.width == 4 && shape.height == 3 && shape.depth == 0 && format.x == 32);
    OK(cudaMallocArray(&other, &floats, 2, 2));
    OK(cudaMemcpy2DArrayToArray(other, 0, 0, array, 4, 1, 8, 2));
    OK(cudaMemcpy2DToArray(other, 4, 1, ramp + 23, 4, 4, 1, cudaMemcpyHostToDevice));
    float back[4];
    OK(cudaMemcpy2DFromArray(back, 8, other, 0, 0, 8, 2, cudaMemcpyDeviceToHost));
    HOLDS(back[0] == 5 && back[1] == 6 && back[2] == 9 && back[3] == 23);
    FAILS(cudaMemcpy2DFromArray(back, 8, other, 0, 1, 8, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaMemcpy2DToArray(other, 0, 0, back, 8, 8, 1, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
    OK(cudaFreeArray(other));
    format = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    FAILS(cudaMallocArray(&other, &format, 2, 2), cudaErrorInvalidChannelDescriptor);
    FAILS(cudaMallocArray(&other, &floats, 1 << 20, 2), cudaErrorInvalidValue);

    cudaTextureObject_t texture;
    cudaResourceDesc integers = resource_of(new_array(cudaCreateChannelDesc<int>(), {4, 3, 0}, ramp));
    cudaTextureDesc filtered = {}, normalized = {};
    filtered.filterMode = cudaFilterModeLinear;
    normalized.readMode = cudaReadModeNormalizedFloat;
    FAILS(cudaCreateTextureObject(&texture, &integers, &filtered, nullptr), cudaErrorInvalidFilterSetting);
    FAILS(cudaCreateTextureObject(&texture, &integers, &normalized, nullptr), cudaErrorInvalidNormSetting);
    cudaResourceDesc reals = resource_of(array);
    FAILS(cudaCreateTextureObject(&texture, &reals, &normalized, nullptr), cudaErrorInvalidNormSetting);
}

__global__ void fetch_1d(float4 *out, cudaTextureObject_t t, int x) { *out = tex1Dfetch<float4>(t, x); }
__global__ void sample_1d(float4 *out, cudaTextureObject_t t, float x) { *out = tex1D<float4>(t, x); }
__global__ void sample_2d(float4 *out, cudaTextureObject_t t, float x, float y) { *out = tex2D<float4>(t, x, y); }
__global__ void gather_2d(float4 *out, cudaTextureObject_t t, float x, float y) { *out = tex2Dgather<float4>(t, x, y); }

__global__ void sample_3d(float4 *out, cudaTextureObject_t t, float x, float y, float z) {
    *out = tex3D<float4>(t, x, y, z);
}

__global__ void sample_layer(float4 *out, cudaTextureObject_t t, float x, float y, int layer) {
    *out = tex2DLayered<float4>(t, x, y, layer);
}

__global__ void sample_cube(float4 *out, cudaTextureObject_t t, float x, float y, float z) {
    *out = texCubemap<float4>(t, x, y, z);
}

template <class... Parameters, class... Arguments>
static float4 sample(void (*kernel)(float4 *, Parameters...), Arguments... arguments) {
    static float4 *out = device_array<float4>(1);
    kernel<<<1, 1>>>(out, arguments...);
    return fetch(out);
}

CASE(texture_over_plain_memory) {
    float *memory = device_array<float>(64);
    OK(cudaMemcpy(memory, ramp, sizeof ramp, cudaMemcpyHostToDevice));
    cudaResourceDesc resource = {cudaResourceTypeLinear}, read_back;
    resource.res.linear = {memory + 0, cudaCreateChannelDesc<float2>(), 10 * sizeof(float)};
    cudaTextureObject_t texture = new_texture(resource, {});
    float4 texel = sample(fetch_1d, texture, 4);
    EQUAL(texel.x, 8);
    EQUAL(texel.y, 9);
    EQUAL(texel.z, 0);
    EQUAL(texel.w, 0);
    EQUAL(sample(fetch_1d, texture, 5).y, 0);
    EQUAL(sample(fetch_1d, texture, -1).y, 0);
    OK(cudaGetTextureObjectResourceDesc(&read_back, texture));
    HOLDS(read_back.res.linear.devPtr == memory);
    OK(cudaDestroyTextureObject(texture));

    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), 5, 3, 32};
    EQUAL(sample(sample_2d, new_texture(resource, {}), 7.5f, 2.5f).x, 20);
}

CASE(texture_address_modes_and_filtering) {
    cudaResourceDesc plane = resource_of(new_array(cudaCreateChannelDesc<float>(), {4, 2, 0}, ramp + 1));
    cudaTextureDesc sampling = {{cudaAddressModeWrap, cudaAddressModeMirror}};
    EQUAL(sample(sample_2d, new_texture(plane, sampling), 5.5f, 3.5f).x, 8); // clamped, since it is not normalized
    sampling.normalizedCoords = 1;
    EQUAL(sample(sample_2d, new_texture(plane, sampling), 1.3f, 1.2f).x, 6);
    sampling = {{cudaAddressModeBorder, cudaAddressModeClamp}, cudaFilterModeLinear};
    sampling.borderColor[0] = 101;
    cudaTextureObject_t filtered = new_texture(plane, sampling);
    EQUAL(sample(sample_2d, filtered, 1.75f, 1.0f).x, 4.25);
    EQUAL(sample(sample_2d, filtered, 0.0f, 0.5f).x, 51);
    EQUAL(sample(sample_2d, filtered, 0.6f, 0.5f).x, 1 + 26 / 256.0); // weights have eight bits

    const unsigned char bytes[] = {0, 51, 255, 0};
    sampling = {};
    sampling.readMode = cudaReadModeNormalizedFloat;
    cudaResourceDesc line = resource_of(new_array(cudaCreateChannelDesc<unsigned char>(), {4, 0, 0}, bytes));
    float4 texel = sample(sample_1d, new_texture(line, sampling), 1.5f);
    EQUAL(texel.x, 0.2f);
    EQUAL(texel.w, 0);
}

CASE(texture_shapes) {
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    cudaTextureDesc clamped = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
    auto texture = [&](cudaExtent shape, unsigned flags) {
        return new_texture(resource_of(new_array(floats, shape, ramp, flags)), clamped);
    };
    EQUAL(sample(sample_3d, texture({4, 3, 2}, 0), 2.5f, 1.5f, 1.5f).x, 18);
    EQUAL(sample(sample_layer, texture({4, 2, 3}, cudaArrayLayered), 2.5f, 1.5f, 2).x, 22);
    cudaTextureObject_t cube = texture({2, 2, 6}, cudaArrayCubemap);
    EQUAL(sample(sample_cube, cube, 1.0f, 0.5f, -0.5f).x, 1);
    EQUAL(sample(sample_cube, cube, 0.5f, -0.5f, -1.0f).x, 22);
    float4 corners = sample(gather_2d, texture({4, 3, 0}, cudaArrayTextureGather), 2.0f, 1.0f);
    HOLDS(corners.x == 5 && corners.y == 6 && corners.z == 2 && corners.w == 1);
}

__global__ void double_surface(cudaSurfaceObject_t surface) {
    int x = threadIdx.x * sizeof(float), y = threadIdx.y;
    surf2Dwrite(2 * surf2Dread<float>(surface, x, y, cudaBoundaryModeClamp), surface, x, y, cudaBoundaryModeZero);
}

CASE(texture_surfaces) {
    cudaArray_t array = new_array(cudaCreateChannelDesc<float>(), {4, 3, 0}, ramp, cudaArraySurfaceLoadStore);
    cudaResourceDesc resource = resource_of(array);
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    double_surface<<<1, dim3(5, 4)>>>(surface);
    OK(cudaDestroySurfaceObject(surface));
    float back[12];
    OK(cudaMemcpy2DFromArray(back, 16, array, 0, 0, 16, 3, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 12; i++) EQUAL(back[i], 2 * i);
}

__global__ void double_four_texels(cudaSurfaceObject_t surface) {
    float4 old = surf2Dread<float4>(surface, 0, threadIdx.x);
    surf2Dwrite(make_float4(2 * old.x, 2 * old.y, 2 * old.z, 2 * old.w), surface, 0, threadIdx.x);
}

CASE(texture_surface_access_is_wider_than_a_texel_in_odd_rows) {
    cudaArray_t array = new_array(cudaCreateChannelDesc<float>(), {7, 3, 0}, ramp, cudaArraySurfaceLoadStore);
    cudaResourceDesc resource = resource_of(array);
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    double_four_texels<<<1, 3>>>(surface);
    OK(cudaDestroySurfaceObject(surface));
    float back[21];
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    OK(cudaMemcpyFromArray(back + 2, array, 8, 0, 19 * sizeof(float), cudaMemcpyDeviceToHost));
    for (int i = 2; i < 21; i++) EQUAL(back[i], i % 7 < 4 ? 2 * i : i);
}

__global__ void ask_sizes(cudaTextureObject_t texture, cudaSurfaceObject_t surface, int *sizes) {
    asm("txq.height.b32 %0, [%1];" : "=r"(sizes[0]) : "l"(texture));
    asm("txq.depth.b32 %0, [%1];" : "=r"(sizes[1]) : "l"(texture));
    asm("suq.height.b32 %0, [%1];" : "=r"(sizes[2]) : "l"(surface));
    asm("suq.depth.b32 %0, [%1];" : "=r"(sizes[3]) : "l"(surface));
}

// The sizes are an H200's.
CASE(texture_sizes_on_every_axis) {
    const struct {
        cudaExtent extent;
        unsigned flags;
        int sizes[4];
    } shapes[] = {{{5, 0, 0}, 0, {1, 0, 0, 0}},
                  {{5, 7, 0}, 0, {7, 0, 7, 0}},
                  {{5, 7, 3}, 0, {7, 3, 7, 3}},
                  {{5, 0, 3}, cudaArrayLayered, {3, 0, 3, 0}},
                  {{5, 7, 3}, cudaArrayLayered, {7, 3, 7, 3}},
                  {{5, 5, 6}, cudaArrayCubemap, {5, 0, 5, 6}},
                  {{5, 5, 18}, cudaArrayCubemap | cudaArrayLayered, {5, 3, 5, 18}}};
    int *sizes = device_array<int>(4);
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    for (const auto &shape : shapes) {
        cudaResourceDesc resource = {cudaResourceTypeArray};
        cudaTextureDesc sampling = {};
        cudaTextureObject_t texture;
        cudaSurfaceObject_t surface;
        OK(cudaMalloc3DArray(&resource.res.array.array, &format, shape.extent,
                             shape.flags | cudaArraySurfaceLoadStore));
        OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
        OK(cudaCreateSurfaceObject(&surface, &resource));
        ask_sizes<<<1, 1>>>(texture, surface, sizes);
        for (int i = 0; i < 4; i++) EQUAL(fetch(sizes + i), shape.sizes[i]);
    }
}

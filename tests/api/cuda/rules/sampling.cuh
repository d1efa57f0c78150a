// What a texture's description does to its samples. Each digest is of an H100's results.

using Points = std::vector<float4>;

static cudaTextureObject_t new_texture(cudaChannelFormatDesc format, cudaExtent shape, const void *texels,
                                       unsigned flags, cudaTextureDesc sampling) {
    cudaMemcpy3DParms copy = {};
    OK(cudaMalloc3DArray(&copy.dstArray, &format, shape, flags));
    size_t row = shape.width * (format.x + format.y + format.z + format.w) / 8;
    copy.extent = make_cudaExtent(shape.width, shape.height, shape.depth ?: 1);
    copy.srcPtr = make_cudaPitchedPtr((void *)texels, row, row, shape.height);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = copy.dstArray;
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

enum Fetch { PLANE, CUBE, CUBE_GATHER, GRADIENTS };

template <Fetch how> __global__ void sample(float4 *points, cudaTextureObject_t texture) {
    float4 at = points[threadIdx.x], &result = points[threadIdx.x];
    if (how == PLANE) result = tex2D<float4>(texture, at.x, at.y);
    if (how == CUBE) result = texCubemap<float4>(texture, at.x, at.y, at.z);
    if (how == GRADIENTS) result = tex2DGrad<float4>(texture, at.x, at.y, {0.25f, 0}, {0, 0.01f});
    if (how == CUBE_GATHER)
        asm("tld4.r.cube.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
            : "=f"(result.x), "=f"(result.y), "=f"(result.z), "=f"(result.w)
            : "l"(texture), "f"(at.x), "f"(at.y), "f"(at.z));
}

template <Fetch how> static uint32_t digest(cudaTextureObject_t texture, const Points &points) {
    float4 *results = managed_array<float4>(points.size());
    memcpy(results, points.data(), points.size() * sizeof(float4));
    sample<how><<<1, points.size()>>>(results, texture);
    OK(cudaDeviceSynchronize());
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < 4 * points.size(); i++) hash = (hash ^ ((uint32_t *)results)[i]) * 16777619 + (hash >> 15);
    return hash;
}

static uint32_t random_number() {
    static uint32_t state = 1;
    return (state = state * 1664525 + 1013904223) >> 8;
}

// Most lie near an edge or a corner.
static Points points_on_a_cube() {
    Points points;
    while (points.size() < 300) {
        float at[3];
        uint32_t major = random_number() % 3;
        for (uint32_t axis = 0; axis < 3; axis++) {
            at[axis] = axis == major         ? 1
                       : random_number() % 4 ? 1 - (1 + random_number() % 128) / 512.f
                                             : random_number() % 512 / 512.f;
            if (!(random_number() & 64)) at[axis] *= -1;
        }
        points.push_back({at[0], at[1], at[2]});
    }
    return points;
}

CASE(sampling_of_a_seamless_cubemap) {
    Points points = points_on_a_cube();
    float floats[96];
    unsigned char bytes[96];
    for (int i = 0; i < 96; i++) floats[i] = i * i + 1, bytes[i] = i * 37;
    cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeBorder}, cudaFilterModeLinear};
    sampling.normalizedCoords = sampling.seamlessCubemap = 1;
    auto cube = [&](auto *texels, size_t side) {
        auto format = cudaCreateChannelDesc<std::remove_reference_t<decltype(*texels)>>();
        return new_texture(format, {side, side, 6}, texels, cudaArrayCubemap, sampling);
    };
    EQUAL(digest<CUBE>(cube(floats, 4), points), 0xabebbfe2u);
    EQUAL(digest<CUBE>(cube(floats, 1), points), 0x45b3c119u);
    EQUAL(digest<CUBE_GATHER>(cube(floats, 4), points), 0x4de83d9bu);
    sampling.readMode = cudaReadModeNormalizedFloat;
    EQUAL(digest<CUBE>(cube(bytes, 4), points), 0x0435acfau);
    sampling.readMode = cudaReadModeElementType, sampling.filterMode = cudaFilterModePoint;
    points.insert(points.end(), {{1, 1, 1}, {1, -1, -1}, {-1, -1, 0}, {1, -1, 1}});
    EQUAL(digest<CUBE>(cube(floats, 4), points), 0x2e38f9eau);
}

CASE(sampling_of_srgb) {
    uchar4 colours[256];
    uchar2 pairs[256];
    Points centres = {{-0.5f, 0.5f}}, between, few = {{128.5f, 0.5f}, {-1, 0.5f}};
    for (int i = 0; i < 256; i++) {
        colours[i] = make_uchar4(i, i * 37, 255 - i, i), pairs[i] = make_uchar2(i, i);
        centres.push_back({i + 0.5f, 0.5f});
    }
    while (between.size() < 1000) between.push_back({random_number() % 65536 / 256.f, 0.5f});
    cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeClamp},
                                cudaFilterModePoint,
                                cudaReadModeNormalizedFloat,
                                1,
                                {0.5f, 0.2f, 0.01f, 0.5f}};
    auto row = [&](cudaChannelFormatDesc format, const void *texels) {
        return new_texture(format, {256, 1, 0}, texels, 0, sampling);
    };
    EQUAL(digest<PLANE>(row(cudaCreateChannelDesc<uchar4>(), colours), centres), 0x2ebaf0cfu);
    EQUAL(digest<PLANE>(row(cudaCreateChannelDesc<uchar2>(), pairs), few), 0xe3c4fbaeu);
    EQUAL(digest<PLANE>(row(cudaCreateChannelDesc<char4>(), colours), few), 0xc477df3cu);
    sampling.filterMode = cudaFilterModeLinear;
    EQUAL(digest<PLANE>(row(cudaCreateChannelDesc<uchar4>(), colours), between), 0x742cc373u);
}

CASE(sampling_with_anisotropy) {
    const float texels[] = {1, 2, 3, 4};
    const Points points = {{0.3f, 0.6f}};
    cudaTextureDesc sampling = {{}, cudaFilterModeLinear};
    sampling.normalizedCoords = 1;
    cudaTextureObject_t plain = new_texture(cudaCreateChannelDesc<float>(), {2, 2, 0}, texels, 0, sampling);
    sampling.maxAnisotropy = 16;
    cudaTextureObject_t anisotropic = new_texture(cudaCreateChannelDesc<float>(), {2, 2, 0}, texels, 0, sampling);
    EQUAL(digest<GRADIENTS>(plain, points), digest<PLANE>(anisotropic, points));
    if (!simulated()) return;
    sample<GRADIENTS><<<1, 1>>>(device_array<float4>(1), anisotropic);
    FAILS(cudaDeviceSynchronize(), cudaErrorIllegalInstruction);
    SAID("does not implement anisotropic filtering");
}

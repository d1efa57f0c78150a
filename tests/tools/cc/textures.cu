// Reads through texture references in each way of binding them, and through an object.
texture<float, 1> line;
texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> picture;
texture<short2, 2> pitched;
texture<int, 3> volume;

__global__ void read_line(int first) { printf("%g %g\n", tex1Dfetch(line, first + 1), tex1Dfetch(line, 1000)); }
__global__ void read_picture(float x) { printf("%.2f\n", tex2D(picture, x, 0).y); }
__global__ void read_others(cudaTextureObject_t object) {
    printf("%d %d %g\n", tex2D(pitched, 1, 1).y, tex3D(volume, 1, 0, 1), tex1Dfetch<float>(object, 7));
}

static float *bind_line() {
    float *numbers;
    cudaMallocManaged(&numbers, 256 * sizeof *numbers);
    for (int i = 0; i < 256; i++) numbers[i] = i;
    cudaBindTexture(0, line, numbers);
    read_line<<<1, 1>>>(0);
    size_t offset;
    cudaBindTexture(&offset, line, numbers + 131, 40); // while the launch before is still queued
    read_line<<<1, 1>>>(offset / sizeof *numbers);
    cudaUnbindTexture(line);
    return numbers;
}

static void bind_picture() {
    const uchar4 texels[2] = {{0, 0, 0, 0}, {0, 255, 0, 0}};
    cudaArray *array;
    cudaMallocArray(&array, &picture.channelDesc, 2, 1);
    cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice);
    cudaBindTextureToArray(picture, array);
    read_picture<<<1, 1>>>(1);
    picture.filterMode = cudaFilterModeLinear; // after binding
    read_picture<<<1, 1>>>(1);
}

static void bind_others() {
    short2 *rows;
    cudaMallocManaged(&rows, 64);
    rows[8 + 1] = make_short2(1, -5);
    cudaBindTexture2D(0, pitched, rows, 2, 2, 32);
    int cells[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(2, 2, 2);
    copy.srcPtr = make_cudaPitchedPtr(cells, 8, 2, 2);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMalloc3DArray(&copy.dstArray, &volume.channelDesc, copy.extent);
    cudaMemcpy3D(&copy);
    cudaBindTextureToArray(volume, copy.dstArray, volume.channelDesc);
}

int main() {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {bind_line(), cudaCreateChannelDesc<float>(), 64};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t object;
    cudaCreateTextureObject(&object, &resource, &sampling, NULL);
    bind_picture();
    bind_others();
    read_others<<<1, 1>>>(object);
    return cudaDeviceSynchronize() ?: cudaGetLastError();
}

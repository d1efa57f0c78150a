// Device code for the driver API's tests to load, in each form that nvcc can give it.
__device__ int offset = 100;
__managed__ int launches;

extern "C" __global__ void add(int *to, char small, long long large) {
    to[threadIdx.x] = small + large + offset + threadIdx.x;
    if (!threadIdx.x) launches++;
}

extern "C" __global__ void sample(float *to, cudaTextureObject_t texture) { *to = tex2D<float>(texture, 1.5f, 1.5f); }

extern "C" __global__ void sample_integer(int *to, cudaTextureObject_t texture) {
    *to = tex2D<unsigned char>(texture, 0.75f, 1.5f);
}

__global__ void mangled() {}

// sequences NAME KIB [GAP]: a few launches over so much data, of which the later ones live on what the earlier ones
// leave in the caches. GAP empty launches come before the last.
#include <cstdlib>
#include <cstring>

enum { THREADS = 256, ROUNDS = 4 };

#define EACH(i, count) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

__device__ int scramble(unsigned i, int count) { return int(__umulhi((i * 0x9e3779b9 >> 7 ^ i) * 0x85ebca6b, count)); }

__global__ void nothing() {}

__global__ void fill(float *data, int count) { EACH(i, count) data[i] = float(i % 7); }

__global__ void total(const float *data, int count, float *out) {
    float sum = 0;
    EACH(i, count) sum += data[i];
    if (sum < 0) *out = sum;
}

__global__ void total_twice(const float *data, int count, float *out) {
    float sum = 0;
    EACH(i, 2 * count) sum += data[i % count];
    if (sum < 0) *out = sum;
}

__global__ void smooth(const float *from, float *to, int count) {
    EACH(i, count) to[i] = from[i] + from[max(i - 1024, 0)] + from[min(i + 1024, count - 1)];
}

__global__ void gather(const float *data, int count, int salt, float *out) {
    float sum = 0;
    EACH(i, count / 32) sum += data[scramble(i + salt, count)];
    if (sum < 0) *out = sum;
}

__global__ void scatter(float *data, int count, int salt) { EACH(i, count / 64) data[scramble(i + salt, count)] = 1; }

__global__ void tally(float *data, int count, int salt) {
    EACH(i, count / 64) atomicAdd(&data[scramble(i + salt, count)], 1);
}

__global__ void spill(float *data, int count) {
    float own[32];
    for (int k = 0; k < 32; k++) own[k] = float(k);
    EACH(i, count / 8) data[i] = own[int(data[i]) % 32];
}

// Its time goes into fetching its code.
template <int salt> __global__ void straight(float *data) {
    float x = data[0], y = 1;
#pragma unroll
    for (int k = 0; k < 300; k++) x += float(k + salt), y *= float(k + 2);
    if (x < 0) *data = y;
}

int main(int word_count, char **words) {
    auto is = [&](const char *name) { return !strcmp(words[1], name); };
    int count = atoi(words[2]) * 256, half = count / 2, sms;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    int resident = 4 * sms, all = count / THREADS;
    auto leave_gap = [&](int round) {
        for (int i = 0; word_count > 3 && round == ROUNDS - 1 && i < atoi(words[3]); i++) nothing<<<1, 1>>>();
    };
    float *data, *out;
    cudaMalloc(&data, count * sizeof *data), cudaMalloc(&out, sizeof *out);
    for (int i = 0; is("streams") && i < 2; i++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        total<<<sms, THREADS, 0, stream>>>(data + i * half, half, out);
    }
    if (is("persisting") || is("streaming")) {
        cudaStream_t windowed;
        cudaStreamCreate(&windowed);
        cudaStreamAttrValue value;
        value.accessPolicyWindow = {data, count / 4 * sizeof *data, 1, cudaAccessPropertyPersisting,
                                    cudaAccessPropertyNormal};
        if (is("streaming"))
            value.accessPolicyWindow = {data, count / 4 * 3 * sizeof *data, 1, cudaAccessPropertyStreaming,
                                        cudaAccessPropertyNormal};
        cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, count / 8 * 3 * sizeof *data);
        cudaStreamSetAttribute(windowed, cudaStreamAttributeAccessPolicyWindow, &value);
        for (int round = 0; round < ROUNDS; round++) {
            leave_gap(round);
            total<<<resident, THREADS, 0, windowed>>>(data, count, out);
        }
    }
    if (is("stray")) total<<<resident, THREADS>>>(data, 1 << 30, out);
    if (is("copies")) cudaMemset(data, 0, count * sizeof *data);
    if (is("written") || is("gather") || is("spill")) fill<<<resident, THREADS>>>(data, count);
    for (int round = 0; round < ROUNDS; round++) {
        if (!is("persisting") && !is("streaming")) leave_gap(round);
        if (is("strided") || is("written")) total<<<resident, THREADS>>>(data, count, out);
        if (is("twice")) total_twice<<<1, THREADS>>>(data, count, out);
        if (is("waves")) total<<<all / 4, THREADS>>>(data, count, out);
        if (is("stencil")) smooth<<<all / 2, THREADS>>>(data + round % 2 * half, data + (1 - round % 2) * half, half);
        if (is("gather")) gather<<<resident, THREADS>>>(data, count, round * count, out);
        if (is("scatter")) scatter<<<resident, THREADS>>>(data, count, round * count);
        if (is("atomics")) tally<<<resident, THREADS>>>(data, count, round * count);
        if (is("spill")) spill<<<2 * resident, THREADS>>>(data, count);
        if (is("code")) straight<1><<<sms / 2, 32>>>(data), straight<2><<<sms, 32>>>(data);
        if (!is("copies")) continue;
        for (int i = 0; i < 16; i++)
            cudaMemcpy(data, data + count / 8, count / 8 * sizeof *data, cudaMemcpyDeviceToDevice);
        total<<<resident, THREADS>>>(data, count, out);
    }
    return cudaDeviceSynchronize();
}

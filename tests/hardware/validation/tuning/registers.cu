// What the compiler decides: spills, local arrays, unrolling and long code.
#include "../cases.h"

constexpr int SPECIES = 40;

// The bounds leave 32 registers, so the state spills.
__global__ void __launch_bounds__(256, 8) reactions(float *amounts, float rate, int steps, int n) {
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    float y[SPECIES];
#pragma unroll
    for (int s = 0; s < SPECIES; s++) y[s] = amounts[s * n + cell];
#pragma unroll 1
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int s = 0; s < SPECIES; s++) y[s] = fmaf(rate, fmaf(y[(s + 7) % SPECIES], y[(s + 19) % SPECIES], -y[s]), y[s]);
#pragma unroll
    for (int s = 0; s < SPECIES; s++) amounts[s * n + cell] = y[s];
}

static void run_reactions() {
    int n = 1 << 16;
    float *amounts = device_reals<float>(SPECIES * n);
    reactions<<<n / 256, 256>>>(amounts, 0.01f, 12, n);
    print_close("reactions", amounts, SPECIES * n);
}

// Inverts a 6 by 6 matrix in place, in fewer registers than it fills.
__global__ void __maxnreg__(64) invert(double *matrices, int n) {
    constexpr int N = 6;
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    double a[N][N];
#pragma unroll
    for (int i = 0; i < N * N; i++) a[i / N][i % N] = matrices[i * n + id] + (i / N == i % N ? N : 0);
#pragma unroll
    for (int k = 0; k < N; k++) {
        double scale = 1 / a[k][k];
        a[k][k] = 1;
#pragma unroll
        for (int j = 0; j < N; j++) a[k][j] *= scale;
#pragma unroll
        for (int i = 0; i < N; i++) {
            if (i == k) continue;
            double factor = a[i][k];
            a[i][k] = 0;
#pragma unroll
            for (int j = 0; j < N; j++) a[i][j] -= factor * a[k][j];
        }
    }
#pragma unroll
    for (int i = 0; i < N * N; i++) matrices[i * n + id] = a[i / N][i % N];
}

static void run_invert() {
    int n = 1 << 15;
    double *matrices = device_reals<double>(36 * n);
    invert<<<n / 128, 128>>>(matrices, n);
    print_close("invert", matrices, 36 * n);
}

__device__ uint64_t turned(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

// A sponge's permutation in the manner of Keccak, on 25 words of 64 bits.
__global__ void sponge(uint64_t *words, int rounds, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t a[25], b[25], column[5];
    for (int i = 0; i < 25; i++) a[i] = i < 4 ? words[i * n + id] : i;
    for (int round = 0; round < rounds; round++) {
        for (int x = 0; x < 5; x++) column[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
#pragma unroll
        for (int i = 0; i < 25; i++) {
            int x = i % 5, y = i / 5;
            b[y + 5 * ((2 * x + 3 * y) % 5)] = turned(a[i] ^ column[(x + 4) % 5] ^ turned(column[(x + 1) % 5], 1), 1 + i * 11 % 63);
        }
#pragma unroll
        for (int i = 0; i < 25; i++) a[i] = b[i] ^ (~b[i / 5 * 5 + (i + 1) % 5] & b[i / 5 * 5 + (i + 2) % 5]);
        a[0] ^= round;
    }
    for (int i = 0; i < 4; i++) words[i * n + id] = a[i];
}

static void run_sponge() {
    int n = 1 << 15;
    uint64_t *words = device_below<uint64_t>(4 * n, 1 << 30);
    sponge<<<n / 128, 128>>>(words, 24, n);
    print_exact("sponge", words, 4 * n);
}

// Some 4,000 instructions that each warp runs once.
__global__ void long_cipher(uint4 *blocks, uint4 key) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 v = blocks[id];
#pragma unroll
    for (unsigned round = 0; round < 320; round++) {
        v.x += v.y + key.x, v.w = __funnelshift_l(v.w ^ v.x, v.w ^ v.x, 16);
        v.z += v.w + round * 0x9e3779b9, v.y = __funnelshift_l(v.y ^ v.z, v.y ^ v.z, 12);
        v.x += v.y, v.w = (v.w << 8 | v.w >> 24) ^ (v.x & key.y);
        v.z += v.w ^ key.z, v.y = (v.y >> 7) ^ v.z ^ key.w;
    }
    blocks[id] = v;
}

static void run_long_cipher() {
    int n = 1 << 14;
    unsigned *words = device_below<unsigned>(4 * n, 1 << 30);
    long_cipher<<<n / 128, 128>>>((uint4 *)words, {0x1234567, 0xfedcba98, 0x55aa1177, 0x31415926});
    print_exact("long_cipher", words, 4 * n);
}

// Each thread keeps its sixteen smallest values in a local array, by insertion.
__global__ void top_k(const int *values, int *smallest, int count, int n) {
    constexpr int K = 16;
    int id = blockIdx.x * blockDim.x + threadIdx.x, best[K];
    for (int i = 0; i < K; i++) best[i] = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int value = values[i * n + id], place = K - 1;
        if (value >= best[place]) continue;
        for (; place > 0 && best[place - 1] > value; place--) best[place] = best[place - 1];
        best[place] = value;
    }
    for (int i = 0; i < K; i++) smallest[i * n + id] = best[i];
}

static void run_top_k() {
    int n = 1 << 14, count = 48, *smallest = device_zeros<int>(16 * n);
    top_k<<<n / 128, 128>>>(device_below<int>(count * n, 1 << 20), smallest, count, n);
    print_exact("top_k", smallest, 16 * n);
}

// Counts the points of a sorted tree that lie in a range, with a stack in local memory.
__global__ void range_search(const int2 *bounds, const int *lows, int *counts, int leaves, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, low = lows[id], stack[32], depth = 0, count = 0;
    for (stack[depth++] = 1; depth;) {
        int node = stack[--depth];
        int2 span = bounds[node];
        if (span.y < low || span.x > low + width) continue;
        if (node >= leaves) {
            count++;
            continue;
        }
        stack[depth++] = 2 * node;
        stack[depth++] = 2 * node + 1;
    }
    counts[id] = count;
}

static void run_range_search() {
    int n = 1 << 15, leaves = 1 << 16, *counts = device_zeros<int>(n);
    std::vector<int2> bounds(2 * leaves);
    for (int i = 0, at = 0; i < leaves; i++) at += pick(32), bounds[leaves + i] = {at, at};
    for (int i = leaves - 1; i; i--) bounds[i] = {bounds[2 * i].x, bounds[2 * i + 1].y};
    range_search<<<n / 128, 128>>>(to_device(bounds), device_below<int>(n, 15 * leaves), counts, leaves, 60);
    print_exact("range_search", counts, n);
}

// Each thread holds 8 by 8 of the product.
__global__ void __launch_bounds__(256) blocked_gemm(const float *a, const float *b, float *c, int n, int depth) {
    __shared__ float left[8][128], right[8][128];
    int t = threadIdx.x, x = t % 16, y = t / 16;
    float sum[8][8] = {};
    for (int base = 0; base < depth; base += 8) {
        for (int i = t; i < 8 * 128; i += 256) {
            left[i % 8][i / 8] = a[(blockIdx.y * 128 + i / 8) * depth + base + i % 8];
            right[i / 128][i % 128] = b[(base + i / 128) * n + blockIdx.x * 128 + i % 128];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 8; k++)
#pragma unroll
            for (int i = 0; i < 64; i++) sum[i / 8][i % 8] += left[k][y * 8 + i / 8] * right[k][x + i % 8 * 16];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 64; i++) c[(blockIdx.y * 128 + y * 8 + i / 8) * n + blockIdx.x * 128 + x + i % 8 * 16] = sum[i / 8][i % 8];
}

static void run_blocked_gemm() {
    int n = 1024, depth = 96;
    float *c = device_zeros<float>(n * n), *a = device_reals<float>(n * depth), *b = device_reals<float>(n * depth);
    blocked_gemm<<<dim3(n / 128, n / 128), 256>>>(a, b, c, n, depth);
    print_close("blocked_gemm", c, n * n);
}

__constant__ float taps[128];

__global__ void fir_filter(const float *signal, float *out, int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < length; i++) sum += taps[i] * signal[id + i];
    out[id] = sum;
}

static void run_fir_filter() {
    int n = 1 << 18;
    CHECK(cudaMemcpyToSymbol(taps, device_reals<float>(128), sizeof taps, 0, cudaMemcpyDeviceToDevice));
    float *out = device_zeros<float>(n);
    fir_filter<<<n / 256, 256>>>(device_reals<float>(n + 128), out, 101);
    print_exact("fir_filter", out, n);
}

// One block, whose threads each follow a long recurrence.
__global__ void recurrence(const float *input, float *output, float feedback, int steps) {
    float last = 0, before = 0;
    for (int step = 0; step < steps; step++) {
        float next = fmaf(feedback, last, fmaf(-0.25f, before, input[step * blockDim.x + threadIdx.x]));
        before = last;
        output[step * blockDim.x + threadIdx.x] = last = next;
    }
}

static void run_recurrence() {
    int steps = 200;
    float *output = device_zeros<float>(steps * 96);
    recurrence<<<1, 96>>>(device_reals<float>(steps * 96), output, 0.7f, steps);
    print_exact("recurrence", output, steps * 96);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(reactions), CASE(invert), CASE(sponge), CASE(long_cipher), CASE(top_k), CASE(range_search),
                      CASE(blocked_gemm), CASE(fir_filter), CASE(recurrence)});
}

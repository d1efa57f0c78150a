// Machine learning: reductions by shuffle, halves, shared atomics, trees and tensor cores.
#include "cases.h"
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

template <class Combine> __device__ float across_warp(float value, Combine combine) {
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(0xffffffff, value, mask));
    return value;
}

template <class Combine> __device__ float across_block(float value, float identity, Combine combine) {
    __shared__ float partial[32];
    int lane = threadIdx.x % 32;
    value = across_warp(value, combine);
    if (lane == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = lane < blockDim.x / 32 ? partial[lane] : identity;
    __syncthreads();
    return across_warp(value, combine);
}

// A block for each row.
__global__ void softmax(const float *in, float *out, int width) {
    in += blockIdx.x * width;
    out += blockIdx.x * width;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) largest = fmaxf(largest, in[i]);
    largest = across_block(largest, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < width; i += blockDim.x) sum += __expf(in[i] - largest);
    sum = across_block(sum, 0, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < width; i += blockDim.x) out[i] = __expf(in[i] - largest) / sum;
}

static void run_softmax() {
    int rows = 1024, width = 1500;
    float *in = device_reals<float>(rows * width, -4, 4), *out = device_zeros<float>(rows * width);
    softmax<<<rows, 128>>>(in, out, width);
    print_close("softmax", out, rows * width);
}

// A warp for each row of halves; the result goes through GELU.
__global__ void layer_norm(const __half2 *in, const float2 *gains, float2 *out, int pairs) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < pairs; i += 32) {
        float2 v = __half22float2(in[row * pairs + i]);
        sum += v.x + v.y;
        squares += v.x * v.x + v.y * v.y;
    }
    auto add = [](float a, float b) { return a + b; };
    auto gelu = [](float x) { return 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x))); };
    float mean = across_warp(sum, add) / (2 * pairs);
    float scale = rsqrtf(across_warp(squares, add) / (2 * pairs) - mean * mean + 1e-5f);
    for (int i = threadIdx.x; i < pairs; i += 32) {
        float2 v = __half22float2(in[row * pairs + i]), gain = gains[i];
        out[row * pairs + i] = {gelu((v.x - mean) * scale * gain.x), gelu((v.y - mean) * scale * gain.y)};
    }
}

static void run_layer_norm() {
    int rows = 2048, width = 768;
    __half *in = device_reals<__half>(rows * width, -2, 2);
    float *gains = device_reals<float>(width, 0.5f, 1.5f), *out = device_zeros<float>(rows * width);
    layer_norm<<<rows / 8, dim3(32, 8)>>>((__half2 *)in, (float2 *)gains, (float2 *)out, width / 2);
    print_close("layer_norm", out, rows * width);
}

constexpr int FEATURES = 8, CLUSTERS = 20;

// Assigns each point to its nearest centre, and sums each cluster's points and their number.
__global__ void k_means(const float *points, const float *centres, int *labels, float *totals, int n) {
    __shared__ float near[CLUSTERS * FEATURES], sums[CLUSTERS * (FEATURES + 1)];
    for (int i = threadIdx.x; i < CLUSTERS * FEATURES; i += blockDim.x) near[i] = centres[i];
    for (int i = threadIdx.x; i < CLUSTERS * (FEATURES + 1); i += blockDim.x) sums[i] = 0;
    __syncthreads();
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id < n) {
        float point[FEATURES], least = INFINITY;
        int best = 0;
        for (int f = 0; f < FEATURES; f++) point[f] = points[id * FEATURES + f];
        for (int c = 0; c < CLUSTERS; c++) {
            float distance = 0;
            for (int f = 0; f < FEATURES; f++) {
                float apart = point[f] - near[c * FEATURES + f];
                distance += apart * apart;
            }
            if (distance < least) least = distance, best = c;
        }
        labels[id] = best;
        for (int f = 0; f < FEATURES; f++) atomicAdd(&sums[best * (FEATURES + 1) + f], point[f]);
        atomicAdd(&sums[best * (FEATURES + 1) + FEATURES], 1.f);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < CLUSTERS * (FEATURES + 1); i += blockDim.x) atomicAdd(&totals[i], sums[i]);
}

static void run_k_means() {
    int n = 80000; // small whole coordinates make every sum exact, in any order
    float *points = device_below<float>(n * FEATURES, 100), *centres = device_below<float>(CLUSTERS * FEATURES, 100);
    float *totals = device_zeros<float>(CLUSTERS * (FEATURES + 1));
    int *labels = device_zeros<int>(n);
    k_means<<<blocks_for(n, 256), 256>>>(points, centres, labels, totals, n);
    print_exact("k_means.labels", labels, n);
    print_exact("k_means.totals", totals, CLUSTERS * (FEATURES + 1));
}

struct Node {
    int feature; // negative in a leaf
    float value; // the threshold, or a leaf's score
};

// A thread takes one sample down every tree. Each tree is stored as a binary heap.
__global__ void decision_forest(const Node *nodes, const float *samples, float *scores, int trees, int tree_size,
                                int features, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    float score = 0;
    for (int t = 0; t < trees; t++) {
        const Node *tree = nodes + t * tree_size;
        int at = 0;
        while (tree[at].feature >= 0)
            at = 2 * at + (samples[id * features + tree[at].feature] < tree[at].value ? 1 : 2);
        score += tree[at].value;
    }
    scores[id] = score / trees;
}

static void run_decision_forest() {
    int n = 16384, trees = 10, tree_size = 511, features = 16;
    Node *nodes = device_array<Node>(trees * tree_size, [=](int i) {
        int at = i % tree_size;
        bool leaf = at >= tree_size / 2 || (at > 6 && pick(6) == 0);
        return Node{leaf ? -1 : pick(features), between(0.2f, 0.8f)};
    });
    float *samples = device_reals<float>(n * features), *scores = device_zeros<float>(n);
    decision_forest<<<blocks_for(n, 128), 128>>>(nodes, samples, scores, trees, tree_size, features, n);
    print_close("decision_forest", scores, n);
}

using Left = wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major>;
using Right = wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major>;
using Product = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// Small whole numbers make the products exact, however a tensor core rounds.
static __half *whole_halves(size_t n) {
    return device_array<__half>(n, [](int) { return __half(float(pick(9) - 4)); });
}

// A warp for each 16 x 16 tile, straight from global memory.
__global__ void wmma_gemm(const __half *a, const __half *b, float *c, int n) {
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16, column = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
    Left left;
    Right right;
    Product product;
    wmma::fill_fragment(product, 0);
    for (int k = 0; k < n; k += 16) {
        wmma::load_matrix_sync(left, a + row * n + k, n);
        wmma::load_matrix_sync(right, b + column * n + k, n);
        wmma::mma_sync(product, left, right, product);
    }
    wmma::store_matrix_sync(c + row * n + column, product, n, wmma::mem_row_major);
}

static void run_wmma_gemm() {
    int n = 448;
    __half *a = whole_halves(n * n), *b = whole_halves(n * n);
    float *c = device_zeros<float>(n * n);
    wmma_gemm<<<dim3(n / 64, n / 32), dim3(128, 2)>>>(a, b, c, n);
    print_exact("wmma_gemm", c, n * n);
}

// A dense layer with ReLU. Four warps make a 64 x 64 tile from operands staged in shared memory.
__global__ void wmma_layer(const __half *inputs, const __half *weights, float *outputs, int width, int depth) {
    constexpr int STEP = 32, PITCH = STEP + 8;
    __shared__ __align__(32) __half a[64][PITCH], b[64][PITCH];
    int warp = threadIdx.x / 32, row = warp / 2 * 32, column = warp % 2 * 32;
    Product products[2][2];
    for (int i = 0; i < 4; i++) wmma::fill_fragment(products[i / 2][i % 2], 0);
    for (int base = 0; base < depth; base += STEP) {
        for (int i = threadIdx.x; i < 64 * STEP / 8; i += 128) {
            int y = i / (STEP / 8), x = i % (STEP / 8) * 8;
            *(int4 *)&a[y][x] = *(const int4 *)&inputs[(blockIdx.y * 64 + y) * depth + base + x];
            *(int4 *)&b[y][x] = *(const int4 *)&weights[(blockIdx.x * 64 + y) * depth + base + x];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < STEP; k += 16) {
            Left left[2];
            Right right[2];
            for (int i = 0; i < 2; i++) {
                wmma::load_matrix_sync(left[i], &a[row + 16 * i][k], PITCH);
                wmma::load_matrix_sync(right[i], &b[column + 16 * i][k], PITCH);
            }
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++) wmma::mma_sync(products[i][j], left[i], right[j], products[i][j]);
        }
        __syncthreads();
    }
    outputs += (blockIdx.y * 64 + row) * width + blockIdx.x * 64 + column;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        Product &product = products[i / 2][i % 2];
        for (int e = 0; e < product.num_elements; e++) product.x[e] = fmaxf(product.x[e], 0);
        wmma::store_matrix_sync(outputs + i / 2 * 16 * width + i % 2 * 16, product, width, wmma::mem_row_major);
    }
}

static void run_wmma_layer() {
    int batch = 1024, width = 768, depth = 256;
    __half *inputs = whole_halves(batch * depth), *weights = whole_halves(width * depth);
    float *outputs = device_zeros<float>(batch * width);
    wmma_layer<<<dim3(width / 64, batch / 64), 128>>>(inputs, weights, outputs, width, depth);
    print_exact("wmma_layer", outputs, batch * width);
}

int main(int argc, char **argv) {
    return run_cases(
        argc, argv,
        {CASE(softmax), CASE(layer_norm), CASE(k_means), CASE(decision_forest), CASE(wmma_gemm), CASE(wmma_layer)});
}

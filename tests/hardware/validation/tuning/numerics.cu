// Arithmetic: the maths library in both precisions, divisions, halves, tensor cores and shuffles.
#include "../cases.h"
#include <cuda_fp16.h>

__global__ void great_circles(const double *latitudes, const double *longitudes, double *distances, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    double north = sin((latitudes[id] - 0.7) / 2), east = sin((longitudes[id] - 0.2) / 2);
    double chord = north * north + 0.76 * cos(latitudes[id]) * east * east;
    distances[id] = 12742 * atan2(sqrt(chord), sqrt(1 - chord));
}

static void run_great_circles() {
    int n = 200000;
    double *distances = device_zeros<double>(n), *latitudes = device_reals<double>(n, -1.5, 1.5);
    great_circles<<<blocks_for(n, 256), 256>>>(latitudes, device_reals<double>(n, -3, 3), distances, n);
    print_close("great_circles", distances, n);
}

// A few warps, each with a long chain of library calls in doubles.
__global__ void growth(double *sizes, double exponent, int steps) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    double size = sizes[id];
    for (int step = 0; step < steps; step++) size += 0.1 * pow(size, exponent) * exp(-size / 9) - 0.01 * log(1 + size);
    sizes[id] = size;
}

static void run_growth() {
    int n = 2048;
    double *sizes = device_reals<double>(n, 1, 4);
    growth<<<n / 64, 64>>>(sizes, 0.75, 30);
    print_close("growth", sizes, n);
}

__constant__ float4 waves[64];

__global__ void sum_waves(const float *x, const float *y, float2 *field, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float2 sum = {};
    for (int i = 0; i < count; i++) {
        float phase = 6.2831853f * (waves[i].x * x[id] + waves[i].y * y[id] + waves[i].z);
        sum = {sum.x + waves[i].w * cosf(phase), sum.y + waves[i].w * sinf(phase)};
    }
    field[id] = sum;
}

static void run_sum_waves() {
    int n = 1 << 15;
    CHECK(cudaMemcpyToSymbol(waves, device_reals<float>(256), sizeof waves, 0, cudaMemcpyDeviceToDevice));
    float *field = device_zeros<float>(2 * n), *x = device_reals<float>(n), *y = device_reals<float>(n);
    sum_waves<<<n / 128, 128>>>(x, y, (float2 *)field, 64);
    print_close("sum_waves", field, 2 * n);
}

// The coefficient of an anisotropic diffusion, at each pixel.
__global__ void diffusion(const float *image, float *coefficients, int side, float noise) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, x = id % side, y = id / side;
    if (y >= side) return;
    float here = image[id], north = image[max(y - 1, 0) * side + x] - here, south = image[min(y + 1, side - 1) * side + x] - here;
    float west = image[y * side + max(x - 1, 0)] - here, east = image[y * side + min(x + 1, side - 1)] - here;
    float gradient = (north * north + south * south + west * west + east * east) / (here * here);
    float curvature = (north + south + west + east) / here, scale = 1 + curvature / 4;
    float variation = (gradient / 2 - curvature * curvature / 16) / (scale * scale);
    coefficients[id] = __saturatef(1 / (1 + (variation - noise) / (noise * (1 + noise))));
}

static void run_diffusion() {
    int side = 900;
    float *coefficients = device_zeros<float>(side * side);
    diffusion<<<blocks_for(side * side, 256), 256>>>(device_reals<float>(side * side, 1, 2), coefficients, side, 0.05f);
    print_close("diffusion", coefficients, side * side);
}

__global__ void gelu_halves(const __half2 *input, const __half2 *bias, float2 *output, int width, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float2 x = __half22float2(__hadd2(input[i], bias[i % width]));
        output[i] = {0.5f * x.x * (1 + erff(0.70710678f * x.x)), 0.5f * x.y * (1 + erff(0.70710678f * x.y))};
    }
}

static void run_gelu_halves() {
    int n = 1 << 19;
    float *output = device_zeros<float>(2 * n);
    __half *input = device_reals<__half>(2 * n, -2, 2), *bias = device_reals<__half>(768);
    gelu_halves<<<1056, 256>>>((__half2 *)input, (__half2 *)bias, (float2 *)output, 384, n);
    print_close("gelu_halves", output, 2 * n);
}

// A block makes 64 by 64 of a product of bytes, with the second factor transposed. A row of a tile is 16 words and a gap.
__global__ void byte_gemm(const int4 *a, const int4 *b, int *c, int n, int depth) {
    __shared__ int4 left[64][5], right[64][5];
    int t = threadIdx.x, warp = t / 32, row = t % 32 / 4, word = t % 4, sum[8][4] = {};
    for (int base = 0; base < depth / 16; base += 4) {
        for (int i = t; i < 256; i += 128) {
            left[i / 4][i % 4] = a[(blockIdx.y * 64 + i / 4) * (depth / 16) + base + i % 4];
            right[i / 4][i % 4] = b[(blockIdx.x * 64 + i / 4) * (depth / 16) + base + i % 4];
        }
        __syncthreads();
#pragma unroll
        for (int step = 0; step < 16; step++) {
            const int *p = (int *)left[warp * 16 + row] + step / 8 * 8 + word, *q = (int *)right[step % 8 * 8 + row] + step / 8 * 8 + word;
            int *d = sum[step % 8];
            asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                : "r"(p[0]), "r"(p[160]), "r"(p[4]), "r"(p[164]), "r"(q[0]), "r"(q[4]));
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        c[(blockIdx.y * 64 + warp * 16 + row + i % 4 / 2 * 8) * n + blockIdx.x * 64 + i / 4 * 8 + 2 * word + i % 2] = sum[i / 4][i % 4];
}

static void run_byte_gemm() {
    int n = 1024, depth = 512, *c = device_zeros<int>(n * n);
    int8_t *a = device_below<int8_t>(n * depth, 100), *b = device_below<int8_t>(n * depth, 100);
    byte_gemm<<<dim3(n / 64, n / 64), 128>>>((int4 *)a, (int4 *)b, c, n, depth);
    print_exact("byte_gemm", c, n * n);
}

// A warp for each row's length, in doubles.
__global__ void row_norms(const double *matrix, double *norms, int width) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    double sum = 0;
    for (int i = threadIdx.x % 32; i < width; i += 32) sum += matrix[row * width + i] * matrix[row * width + i];
    for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0) norms[row] = sqrt(sum);
}

static void run_row_norms() {
    int rows = 8192, width = 150;
    double *norms = device_zeros<double>(rows);
    row_norms<<<rows / 8, 256>>>(device_reals<double>(rows * width), norms, width);
    print_close("row_norms", norms, rows);
}

// All pairs within a radius, with the neighbours staged in shared memory.
__global__ void densities(const float4 *points, float *density, float radius, int n) {
    __shared__ float4 tile[128];
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = points[id];
    float sum = 0;
    for (int base = 0; base < n; base += 128) {
        tile[threadIdx.x] = points[base + threadIdx.x];
        __syncthreads();
        for (int i = 0; i < 128; i++) {
            float x = tile[i].x - self.x, y = tile[i].y - self.y, z = tile[i].z - self.z, square = x * x + y * y + z * z;
            if (square < radius * radius) sum += tile[i].w * expf(-sqrtf(square) / radius);
        }
        __syncthreads();
    }
    density[id] = sum;
}

static void run_densities() {
    int n = 8192;
    float *density = device_zeros<float>(n);
    densities<<<n / 128, 128>>>((float4 *)device_reals<float>(4 * n), density, 0.2f, 384);
    print_close("densities", density, n);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(great_circles), CASE(growth), CASE(sum_waves), CASE(diffusion), CASE(gelu_halves), CASE(byte_gemm),
                      CASE(row_norms), CASE(densities)});
}

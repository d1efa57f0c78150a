// Dense and sparse linear algebra: doubles, register tiles, vector loads and local arrays.
#include "cases.h"

// A block of 16 x 16 threads makes a 64 x 64 tile, 4 x 4 in each thread's registers.
__global__ void dgemm(const double *a, const double *b, double *c, int n) {
    __shared__ double a_tile[64][17], b_tile[16][64];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * 64, left = blockIdx.x * 64;
    double sums[4][4] = {};
    for (int base = 0; base < n; base += 16) {
        for (int i = 0; i < 4; i++) {
            a_tile[y + 16 * i][x] = a[(top + y + 16 * i) * n + base + x];
            b_tile[y][x + 16 * i] = b[(base + y) * n + left + x + 16 * i];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}

static void run_dgemm() {
    int n = 384;
    double *a = device_reals<double>(n * n), *b = device_reals<double>(n * n), *c = device_zeros<double>(n * n);
    dgemm<<<dim3(n / 64, n / 64), dim3(16, 16)>>>(a, b, c, n);
    print_close("dgemm", c, n * n);
}

// A warp for each row.
__global__ void gemv(const float4 *__restrict__ matrix, const float4 *__restrict__ x, float *y, int quads) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; i < quads; i += 32) {
        float4 m = matrix[(size_t)row * quads + i], v = x[i];
        sum += m.x * v.x + m.y * v.y + m.z * v.z + m.w * v.w;
    }
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
    if (threadIdx.x == 0) y[row] = sum;
}

static void run_gemv() {
    int rows = 3072, columns = 2048;
    float *matrix = device_reals<float>(rows * columns), *x = device_reals<float>(columns);
    float *y = device_zeros<float>(rows);
    gemv<<<rows / 4, dim3(32, 4)>>>((float4 *)matrix, (float4 *)x, y, columns / 4);
    print_close("gemv", y, rows);
}

// ELLPACK: rows padded to one width with column -1, and stored by column.
__global__ void spmv_ell(const int *columns, const double *values, const double *x, double *y, int rows, int width) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    double sum = 0;
    for (int k = 0; k < width; k++) {
        int column = columns[k * rows + row];
        if (column >= 0) sum += values[k * rows + row] * x[column];
    }
    y[row] = sum;
}

static void run_spmv_ell() {
    int rows = 120000, width = 13;
    int *columns = device_array<int>(rows * width, [=](int i) {
        int column = i % rows + (i / rows - width / 2) * 350 + pick(16);
        return column < 0 || column >= rows || pick(10) == 0 ? -1 : column;
    });
    double *values = device_reals<double>(rows * width), *x = device_reals<double>(rows),
           *y = device_zeros<double>(rows);
    spmv_ell<<<blocks_for(rows, 256), 256>>>(columns, values, x, y, rows, width);
    print_close("spmv_ell", y, rows);
}

// A thread factors one small matrix in a local array. The batch is interleaved.
__global__ void cholesky(float *matrices, int n, int batch) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= batch) return;
    float l[16][16];
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            float sum = matrices[(i * n + j) * batch + id];
            for (int k = 0; k < j; k++) sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrtf(sum) : sum / l[j][j];
        }
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) matrices[(i * n + j) * batch + id] = l[i][j];
}

static void run_cholesky() {
    int n = 12, batch = 10000;
    float *matrices = device_array<float>(n * n * batch, [=](int i) {
        bool diagonal = i / batch % (n + 1) == 0;
        return between(0, 1) + (diagonal ? n : 0);
    });
    cholesky<<<blocks_for(batch, 64), 64>>>(matrices, n, batch);
    print_close("cholesky", matrices, n * n * batch);
}

// The Thomas algorithm, a thread for each of a few interleaved systems. The solution replaces `x`.
__global__ void tridiagonal(const float *lower, const float *diagonal, const float *upper, float *x, int n,
                            int systems) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= systems) return;
    float factors[128];
    factors[0] = upper[id] / diagonal[id];
    x[id] /= diagonal[id];
    for (int i = 1; i < n; i++) {
        int at = i * systems + id;
        float scale = 1 / (diagonal[at] - lower[at] * factors[i - 1]);
        factors[i] = upper[at] * scale;
        x[at] = (x[at] - lower[at] * x[at - systems]) * scale;
    }
    for (int i = n - 2; i >= 0; i--) x[i * systems + id] -= factors[i] * x[(i + 1) * systems + id];
}

static void run_tridiagonal() {
    int n = 96, systems = 4096, size = n * systems;
    float *lower = device_reals<float>(size), *diagonal = device_reals<float>(size, 3, 4);
    float *upper = device_reals<float>(size), *x = device_reals<float>(size);
    tridiagonal<<<blocks_for(systems, 64), 64>>>(lower, diagonal, upper, x, n, systems);
    print_close("tridiagonal", x, size);
}

// Sparse times dense: a thread for each element of the product, and a row of threads for each sparse row.
__global__ void spmm(const int *__restrict__ starts, const int *__restrict__ columns, const float *__restrict__ values,
                     const float *__restrict__ dense, float *product, int width) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * dense[columns[k] * width + threadIdx.x];
    product[row * width + threadIdx.x] = sum;
}

static void run_spmm() {
    int rows = 8192, width = 64, total = 0;
    int *starts = device_array<int>(rows + 1, [&](int i) { return total += i ? 1 + pick(30) : 0; });
    int *columns = device_below<int>(total, rows);
    float *values = device_reals<float>(total), *dense = device_reals<float>(rows * width);
    float *product = device_zeros<float>(rows * width);
    spmm<<<rows / 4, dim3(width, 4)>>>(starts, columns, values, dense, product, width);
    print_close("spmm", product, rows * width);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(dgemm), CASE(gemv), CASE(spmv_ell), CASE(cholesky), CASE(tridiagonal), CASE(spmm)});
}

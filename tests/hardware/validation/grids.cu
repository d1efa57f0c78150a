// Stencils, images and signals: halos, constant memory, bytes and wavefronts.
#include "cases.h"

constexpr int RADIUS = 3, TILE = 16, SPAN = 2 * RADIUS + 1;
__constant__ float taps[SPAN][SPAN];

__global__ void convolve(const float *in, float *out, int width, int height) {
    __shared__ float tile[TILE + 2 * RADIUS][TILE + 2 * RADIUS];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int y = threadIdx.y; y < TILE + 2 * RADIUS; y += TILE) {
        for (int x = threadIdx.x; x < TILE + 2 * RADIUS; x += TILE) {
            int column = left + x - RADIUS, row = top + y - RADIUS;
            tile[y][x] = column >= 0 && column < width && row >= 0 && row < height ? in[row * width + column] : 0;
        }
    }
    __syncthreads();
    float sum = 0;
    for (int y = 0; y < SPAN; y++)
        for (int x = 0; x < SPAN; x++) sum += taps[y][x] * tile[threadIdx.y + y][threadIdx.x + x];
    out[(top + threadIdx.y) * width + left + threadIdx.x] = sum;
}

static void run_convolve() {
    int width = 800, height = 608;
    CHECK(cudaMemcpyToSymbol(taps, to_host(device_reals<float>(SPAN * SPAN), SPAN * SPAN).data(), sizeof taps));
    float *in = device_reals<float>(width * height), *out = device_zeros<float>(width * height);
    convolve<<<dim3(width / TILE, height / TILE), dim3(TILE, TILE)>>>(in, out, width, height);
    print_close("convolve", out, width * height);
}

// Seven points. A thread marches along z and keeps its column's values in registers.
__global__ void heat_3d(const double *__restrict__ in, double *__restrict__ out, int nx, int ny, int nz, double rate) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1) return;
    int plane = nx * ny, at = plane + y * nx + x;
    double below = in[at - plane], here = in[at];
    for (int z = 1; z < nz - 1; z++, at += plane) {
        double above = in[at + plane];
        out[at] = here + rate * (in[at - 1] + in[at + 1] + in[at - nx] + in[at + nx] + below + above - 6 * here);
        below = here;
        here = above;
    }
}

static void run_heat_3d() {
    int nx = 192, ny = 192, nz = 32, size = nx * ny * nz;
    double *in = device_reals<double>(size), *out = device_zeros<double>(size);
    heat_3d<<<dim3(nx / 32, ny / 4), dim3(32, 4)>>>(in, out, nx, ny, nz, 0.1);
    print_close("heat_3d", out, size);
}

// One D2Q9 step on a periodic grid: pull, then collide, or bounce back at an obstacle.
__global__ void lattice_boltzmann(const float *in, float *out, const unsigned char *solid, int nx, int ny,
                                  float omega) {
    const int dx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, cells = nx * ny, at = y * nx + x;
    float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
    for (int i = 0; i < 9; i++) {
        f[i] = in[i * cells + (y - dy[i] + ny) % ny * nx + (x - dx[i] + nx) % nx];
        density += f[i];
        ux += dx[i] * f[i];
        uy += dy[i] * f[i];
    }
    if (solid[at]) {
#pragma unroll
        for (int i = 0; i < 9; i++) out[i * cells + at] = f[opposite[i]];
        return;
    }
    ux /= density;
    uy /= density;
#pragma unroll
    for (int i = 0; i < 9; i++) {
        float weight = i == 0 ? 4.f / 9 : i < 5 ? 1.f / 9 : 1.f / 36, along = 3 * (dx[i] * ux + dy[i] * uy);
        float equilibrium = weight * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[i * cells + at] = f[i] + omega * (equilibrium - f[i]);
    }
}

static void run_lattice_boltzmann() {
    int nx = 640, ny = 480, size = 9 * nx * ny;
    float *in = device_reals<float>(size, 0.05f, 0.15f), *out = device_zeros<float>(size);
    auto *solid = device_array<unsigned char>(nx * ny, [](int) { return pick(100) == 0; });
    lattice_boltzmann<<<dim3(nx / 128, ny), 128>>>(in, out, solid, nx, ny, 1.2f);
    print_close("lattice_boltzmann", out, size);
}

__global__ void median_filter(const unsigned char *in, unsigned char *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    unsigned char window[9];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            window[3 * j + i] = in[min(max(y + j - 1, 0), height - 1) * width + min(max(x + i - 1, 0), width - 1)];
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                unsigned char smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
        }
    }
    out[y * width + x] = window[4];
}

static void run_median_filter() {
    int width = 720, height = 576;
    unsigned char *in = device_below<unsigned char>(width * height, 256),
                  *out = device_zeros<unsigned char>(width * height);
    median_filter<<<dim3(blocks_for(width, 32), blocks_for(height, 8)), dim3(32, 8)>>>(in, out, width, height);
    print_exact("median_filter", out, width * height);
}

// A block for each pair of strings, and a thread for each row, sweep the table by antidiagonals.
constexpr int LENGTH = 256;

__global__ void edit_distance(const char *first, const char *second, int *distances) {
    __shared__ int diagonals[3][LENGTH + 1];
    __shared__ char text[LENGTH];
    int i = threadIdx.x + 1;
    char letter = first[blockIdx.x * LENGTH + threadIdx.x];
    text[threadIdx.x] = second[blockIdx.x * LENGTH + threadIdx.x];
    for (int d = 0; d <= 2 * LENGTH; d++) {
        int *now = diagonals[d % 3], *last = diagonals[(d + 2) % 3], *before = diagonals[(d + 1) % 3], j = d - i;
        if (i == 1) now[0] = d;
        if (j == 0) now[i] = i;
        if (j >= 1 && j <= LENGTH) now[i] = min(min(last[i], last[i - 1]) + 1, before[i - 1] + (letter != text[j - 1]));
        __syncthreads();
    }
    if (i == LENGTH) distances[blockIdx.x] = diagonals[2 * LENGTH % 3][LENGTH];
}

static void run_edit_distance() {
    int pairs = 12;
    char *first = device_below<char>(pairs * LENGTH, 4), *second = device_below<char>(pairs * LENGTH, 4);
    int *distances = device_zeros<int>(pairs);
    edit_distance<<<pairs, LENGTH>>>(first, second, distances);
    print_exact("edit_distance", distances, pairs);
}

// Radix 2 in shared memory, a block for each signal.
__global__ void fft(float2 *signals, int log_n) {
    extern __shared__ float2 points[];
    int n = 1 << log_n, t = threadIdx.x;
    signals += blockIdx.x * n;
    for (int i = t; i < n; i += blockDim.x) points[__brev(i) >> (32 - log_n)] = signals[i];
    for (int half = 1; half < n; half *= 2) {
        __syncthreads();
        int k = t & (half - 1), low = 2 * t - k;
        float sine, cosine;
        sincospif(-float(k) / half, &sine, &cosine);
        float2 a = points[low], b = points[low + half];
        float2 turned = make_float2(b.x * cosine - b.y * sine, b.x * sine + b.y * cosine);
        points[low] = make_float2(a.x + turned.x, a.y + turned.y);
        points[low + half] = make_float2(a.x - turned.x, a.y - turned.y);
    }
    __syncthreads();
    for (int i = t; i < n; i += blockDim.x) signals[i] = points[i];
}

static void run_fft() {
    int log_n = 9, n = 1 << log_n, batch = 512;
    float *signals = device_reals<float>(2 * n * batch, -1, 1);
    fft<<<batch, n / 2, n * sizeof(float2)>>>((float2 *)signals, log_n);
    print_close("fft", signals, 2 * n * batch);
}

int main(int argc, char **argv) {
    return run_cases(
        argc, argv,
        {CASE(convolve), CASE(heat_3d), CASE(lattice_boltzmann), CASE(median_filter), CASE(edit_distance), CASE(fft)});
}

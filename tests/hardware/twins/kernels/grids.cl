// Indexing: stencils, products and sparse matrices, and kernels that fill the GPU with short threads.
#include "dialect.h"

// tuning: 4x2 of 32x8; new_floats floats 128 16 250
KERNEL void diffuse_column(GLOBAL float *out, GLOBAL const float *in, int nx, int ny, int nz) {
    int x = ID, y = ID_Y;
    if (x == 0 || y == 0 || x >= nx - 1 || y >= ny - 1) return;
    for (int z = 1; z < nz - 1; z++) {
        int i = (z * ny + y) * nx + x;
        out[i] =
            0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny]);
    }
}

// tuning: 2x2 of 32x16; new_floats floats floats 64 1500
KERNEL void plain_product(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, int n, int depth) {
    int column = ID, row = ID_Y;
    float sum = 0;
    for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// held out: 4 of 256; new_floats floats floats 1024 600
KERNEL void transposed_product(GLOBAL float *y, GLOBAL float *a, GLOBAL float *x, int columns, int rows) {
    int j = ID;
    if (j < columns) {
        y[j] = 0;
        for (int i = 0; i < rows; i++) y[j] += a[i * columns + j] * x[i];
    }
}

// tuning: 4 of 256; new_floats floats keys floats 12000
KERNEL void sparse_rows(GLOBAL float *RESTRICT y, GLOBAL const float *RESTRICT values,
                        GLOBAL const int *RESTRICT columns, GLOBAL const float *RESTRICT x, int rows) {
    for (int row = ID; row < rows; row += SIZE) {
        int first = row * 8, last = first + columns[row] % 16;
        float sum = 0;
        for (int k = first; k < last; k++) sum += values[k] * x[columns[k] & 4095];
        y[row] = sum;
    }
}

// tuning: 4 of 256; new_doubles doubles doubles 300000
KERNEL void wide_triad(GLOBAL double *out, GLOBAL const double *a, GLOBAL const double *b, int n) {
    for (size_t i = ID; i < n; i += SIZE) out[i] = a[i] + 3.0 * b[n - i];
}

// held out: 2x2 of 32x16; new_floats floats floats 64 32 24
KERNEL void convolve_channels(GLOBAL float *out, GLOBAL const float *in, GLOBAL const float *weights, int width,
                              int height, int channels) {
    int x = ID, y = ID_Y;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++) {
                int u = x + dx, v = y + dy;
                if (u >= 0 && u < width && v >= 0 && v < height)
                    sum += in[(c * height + v) * width + u] * weights[c * 25 + (dy + 2) * 5 + dx + 2];
            }
    out[y * width + x] = fmax(sum, 0.0f);
}

// tuning: 4096x8 of 256; new_floats floats floats 1048576
KERNEL void add_vectors(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, int n) {
    int i = ID;
    if (i < n) c[i] = a[i] + b[i];
}

// tuning: 4 of 512; new_floats floats 60 50 40
KERNEL void permute_axes(GLOBAL float *out, GLOBAL const float *in, uint nx, uint ny, uint nz) {
    for (uint i = ID; i < nx * ny * nz; i += SIZE) {
        uint x = i % nx, y = i / nx % ny, z = i / (nx * ny);
        out[(z * nx + x) * ny + y] = in[i];
    }
}

// held out: 32x384 of 32x8; new_floats floats 1024 512
KERNEL void relax_plane(GLOBAL float *out, GLOBAL const float *in, int width, int height) {
    int x = ID, y = ID_Y & 511;
    if (x >= width || y >= height) return;
    int west = x == 0 ? x : x - 1, east = x == width - 1 ? x : x + 1;
    int north = y == 0 ? y : y - 1, south = y == height - 1 ? y : y + 1;
    float here = in[y * width + x];
    float across = in[y * width + west] + in[y * width + east] - 2 * here;
    float down = in[north * width + x] + in[south * width + x] - 2 * here;
    out[y * width + x] = here + (across + down) / (4 + here);
}

CONSTANT int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
CONSTANT float lattice_weights[9] = {4.f / 9,  1.f / 9,  1.f / 9,  1.f / 9, 1.f / 9,
                                     1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

// tuning: 4 of 256; new_floats floats 1024 40
KERNEL void lattice_boltzmann(GLOBAL float *RESTRICT out, GLOBAL const float *RESTRICT in, int nx, int ny) {
    int x = ID;
    for (int y = 0; y < ny; y++) {
        float f[9], density = 0, ux = 0, uy = 0;
        for (int q = 0; q < 9; q++) {
            f[q] = in[(q * ny + (y - step_y[q] + ny) % ny) * nx + (x - step_x[q] + nx) % nx];
            density += f[q], ux += f[q] * step_x[q], uy += f[q] * step_y[q];
        }
        ux /= density, uy /= density;
        for (int q = 0; q < 9; q++) {
            float along = 3 * (step_x[q] * ux + step_y[q] * uy);
            float rest = lattice_weights[q] * density * (1 + along + along * along / 2 - 1.5f * (ux * ux + uy * uy));
            out[(q * ny + y) * nx + x] = f[q] + 1.2f * (rest - f[q]);
        }
    }
}

// tuning: 4 of 256; new_ints floats floats 1024 24 34
KERNEL void nearest_cluster(GLOBAL int *out, GLOBAL const float *features, GLOBAL const float *centres, int points,
                            int clusters, int dimensions) {
    uint point = ID;
    float least = 3.4e38f;
    int nearest = 0;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) {
            float gap = features[d * points + point] - centres[c * dimensions + d];
            distance += gap * gap;
        }
        if (distance < least) least = distance, nearest = c;
    }
    out[point] = nearest;
}

// held out: 4 of 256; new_doubles doubles 1024 120
KERNEL void tridiagonal(GLOBAL double *x, GLOBAL const double *in, int systems, int n) {
    size_t s = ID;
    GLOBAL double *upper = x + (size_t)n * systems;
    double c = 0, d = 0;
    for (size_t i = 0; i < n; i++) {
        double below = in[i * systems + s], pivot = 4 - below * c;
        upper[i * systems + s] = c = in[(n + i) * systems + s] / pivot;
        x[i * systems + s] = d = (1 - below * d) / pivot;
    }
    for (int i = n - 2; i >= 0; i--) x[i * systems + s] -= upper[i * systems + s] * x[(i + 1) * systems + s];
}

// tuning: 4 of 256; new_ints keys 16000
KERNEL void relax_edges(GLOBAL int *distances, GLOBAL const int *edges, int vertices) {
    for (int v = ID; v < vertices; v += SIZE) {
        if (edges[v] % 4 == 0) continue;
        int degree = edges[v] % 11;
        for (int e = 0; e < degree; e++) {
            int to = edges[v * 10 + e];
            if (to != v && edges[to] > 20000) atomic_min(&distances[to], -v - e);
        }
    }
}

// tuning: 4 of 512; new_floats floats 300
KERNEL void vector_filter(GLOBAL float4 *out, GLOBAL const float4 *in, int taps) {
    float4 sum = make_float4(0, 0, 0, 0);
    for (int k = 0; k < taps; k++) sum = sum * 0.99f + in[ID + k] * in[k].x;
    out[ID] = sum;
}

// held out: 4 of 512; new_ints bits 1024 200
KERNEL void game_of_life(GLOBAL uchar *next, GLOBAL const uchar *cells, int width, int height) {
    for (int i = ID; i < width * height / 2; i += SIZE) {
        int x = i & (width - 1), y = i / width, alive = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (dx || dy) alive += cells[(y + dy + 1) * width + ((x + dx) & (width - 1))] & 1;
        next[i] = alive == 3 || (alive == 2 && cells[(y + 1) * width + x] & 1);
    }
}

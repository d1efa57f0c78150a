// Transposes a matrix, correctly but slowly. docs/tutorial.md finds out why.
#include <cuda_runtime.h>
#include <stdio.h>

enum { N = 1024, TILE = 32, ROWS = 8 };

// A block of TILE x ROWS threads moves one tile of TILE x TILE elements.
__global__ void transpose(const float *in, float *out) {
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
    for (int y = threadIdx.y; y < TILE; y += ROWS) {
        float value = in[(top + y) * N + left + x];
        out[(left + x) * N + top + y] = value;
    }
}

static float matrix[N * N];

int main() {
    for (int i = 0; i < N * N; i++) matrix[i] = (float)i;

    float *in, *out;
    cudaMalloc((void **)&in, sizeof matrix);
    cudaMalloc((void **)&out, sizeof matrix);
    cudaMemcpy(in, matrix, sizeof matrix, cudaMemcpyHostToDevice);
    transpose<<<dim3(N / TILE, N / TILE), dim3(TILE, ROWS)>>>(in, out);
    cudaMemcpy(matrix, out, sizeof matrix, cudaMemcpyDeviceToHost);
    cudaFree(in);
    cudaFree(out);

    int wrong = 0;
    for (int i = 0; i < N * N; i++) wrong += matrix[i] != (float)(i % N * N + i / N);
    printf("%d of %d elements are wrong\n", wrong, N * N);
    return wrong != 0;
}

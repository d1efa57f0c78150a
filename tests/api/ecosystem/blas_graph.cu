// cuBLAS's calls in a graph, which runs twice.
#include <cstdio>
#include <cublas_v2.h>

int main() {
    constexpr int N = 96;
    float *a, *c, one = 1, sum;
    cudaMallocManaged(&a, N * N * sizeof *a), cudaMallocManaged(&c, N * N * sizeof *c);
    for (int i = 0; i < N * N; i++) a[i] = 1, c[i] = 0;
    cublasHandle_t handle;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cublasCreate(&handle), cudaStreamCreate(&stream), cublasSetStream(handle, stream);

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, a, N, a, N, &one, c, N);
    cublasSaxpy(handle, N, &one, a, 1, c, 1);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph), cudaGraphDestroy(graph), cudaDeviceSynchronize();
    printf("%g before, ", c[0]);
    cudaGraphLaunch(executable, stream), cudaGraphLaunch(executable, stream);
    cudaGraphExecDestroy(executable), cudaDeviceSynchronize();
    printf("%g after; ", c[0]);

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cublasSdot(handle, N, a, 1, a, 1, &sum);
    printf("a sum for the host spoils a capture: %d\n", cudaStreamEndCapture(stream, &graph));
}

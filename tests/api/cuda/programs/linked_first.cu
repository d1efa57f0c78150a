#define OWN 1
#include "linked.cuh"

__global__ void call_across(int *value) { *value = twice(common), printf("first\n"); }

__global__ void say_goodbye() { printf("goodbye\n"); }

// Its destructor calls the runtime while the program exits.
static struct Buffer {
    int *value;
    ~Buffer() { cudaMemset(value, 0, sizeof *value), cudaFree(value); }
} buffer;

int main() {
    int *&value = buffer.value, result = 5;
    cudaMalloc(&value, sizeof result);
    cudaMemcpyToSymbol(common, &result, sizeof result);
    call_across<<<1, 1>>>(value);
    add_own<<<1, 1>>>(value);
    scale<10><<<1, 1>>>(value);
    run_second(value);
    cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d, %s\n", result, cudaGetErrorString(cudaGetLastError()));
    say_goodbye<<<1, 1>>>();
}

// Adds 2 and 7 in one thread, as often as the first argument says. With a second, it waits after each launch.
#include <cstdlib>

__global__ void add(int a, int b, int *sum) { *sum = a + b; }

int main(int argc, char **argv) {
    int sum = 0, *on_device;
    cudaMalloc(&on_device, sizeof sum);
    for (int launches = argc > 1 ? atoi(argv[1]) : 1; launches > 0; launches--) {
        add<<<1, 1>>>(2, 7, on_device);
        if (argc > 2) cudaDeviceSynchronize();
    }
    cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost);
    return sum != 9;
}

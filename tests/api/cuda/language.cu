// What nvcc makes of the language's larger features. It is built in each of nvcc's main modes.
#include "check.cuh"

#include <new>

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};

struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};

struct Strip : Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const override { return length; }
};

__global__ void make_shapes(Shape **shapes) {
    int i = threadIdx.x;
    shapes[i] = i % 3 ? (Shape *)new Square(i) : new Strip(i);
}

__global__ void measure_shapes(Shape **shapes, int *areas) {
    areas[threadIdx.x] = shapes[threadIdx.x]->area();
    delete shapes[threadIdx.x];
}

CASE(virtual_calls_on_the_device_heap) {
    Shape **shapes = device_array<Shape *>(40);
    int *areas = managed_array<int>(40);
    make_shapes<<<1, 40>>>(shapes);
    measure_shapes<<<1, 40>>>(shapes, areas);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 40; i++) EQUAL(areas[i], i % 3 ? i * i : i);
}

struct Triple {
    char tag;
    double weight;
    int counts[3];
};

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int negate(int n) { return -n; }
__device__ int (*operations[])(int) = {fibonacci, negate};
__device__ int table[4] = {10, 20, 30, 40};
__device__ int *third = table + 2;

__device__ __noinline__ Triple rotate(Triple t, int *local) {
    *local += t.tag;
    return {char(t.tag + 1), t.weight * 2, {t.counts[1], t.counts[2], t.counts[0]}};
}

__global__ void call(int *out) {
    int i = threadIdx.x, local = 0;
    Triple t = rotate(rotate({1, 0.25, {i, 100, 200}}, &local), &local);
    out[i] = operations[i % 2](i) + *third + t.counts[i % 3] + int(t.weight) + local;
}

CASE(recursion_function_pointers_and_structures) {
    int *out = managed_array<int>(12);
    call<<<1, 12>>>(out);
    OK(cudaDeviceSynchronize());
    const int fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55};
    for (int i = 0; i < 12; i++)
        EQUAL(out[i], (i % 2 ? -i : fibonacci[i]) + 34 + (i % 3 == 0 ? 200 : i % 3 == 1 ? i : 100));
}

__device__ __noinline__ int descend(int depth, volatile int *above) {
    volatile int frame[32];
    frame[depth % 32] = *above + 1;
    return depth ? descend(depth - 1, &frame[depth % 32]) + frame[depth % 32] % 2 : 0;
}

__global__ void go_deep(int *out, int depth) { *out = descend(depth, out); }

CASE(stack_limit) {
    int *out = device_array<int>(1);
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 32768));
    go_deep<<<1, 1>>>(out, 100);
    EQUAL(fetch(out), 50);
    go_deep<<<1, 1>>>(out, 1000000);
    HOLDS(cudaDeviceSynchronize() != cudaSuccess); // which error depends on the build
    SAID("stack");
}

__managed__ int shared_count = 40;
__global__ void count_threads() { atomicAdd(&shared_count, 1); }

CASE(managed_variable) {
    EQUAL(shared_count++, 40);
    count_threads<<<3, 50>>>();
    OK(cudaDeviceSynchronize());
    EQUAL(shared_count, 191);
    int value = 0;
    OK(cudaMemcpyFromSymbol(&value, shared_count, sizeof value));
    EQUAL(value, 191);
}

__constant__ int constant_words[4];
__device__ int global_word;
__managed__ unsigned spaces_found[4];

__global__ void find_spaces() {
    __shared__ int shared_word;
    int local_word;
    const void *pointers[] = {&global_word, &constant_words[3], &shared_word, &local_word}, *own = pointers[threadIdx.x];
    spaces_found[threadIdx.x] = __isGlobal(own) | __isConstant(own) << 1 | __isShared(own) << 2 | __isLocal(own) << 3;
}

CASE(each_pointer_is_in_one_space) {
    find_spaces<<<1, 4>>>();
    OK(cudaDeviceSynchronize());
    for (unsigned i = 0; i < 4; i++) EQUAL(spaces_found[i], 1u << i);
}

__global__ void greet(const char *name) {
    printf("%s %d of %5.2f, %c %llx\n", name, threadIdx.x, 2.5f, 'x', 1ull << 40);
}

CASE(device_printf) {
    int output = memfd_create("stdout", 0), original = dup(STDOUT_FILENO);
    char *name = strcpy(managed_array<char>(8), "lane");
    dup2(output, STDOUT_FILENO);
    greet<<<1, 2>>>(name);
    cudaError_t error = cudaDeviceSynchronize();
    fflush(stdout);
    dup2(original, STDOUT_FILENO);
    OK(error);
    HOLDS(!strcmp(captured(output), "lane 0 of  2.50, x 10000000000\nlane 1 of  2.50, x 10000000000\n"));
}

template <class T> __global__ void sum_series(T *out) {
    __shared__ T partial[2];
    T x = T(threadIdx.x + 1) / 16, term = sin(x) * exp(-x) + sqrt(x) / log(x + 2) + pow(x, T(1.5));
    for (int distance = 16; distance; distance /= 2) term += __shfl_down_sync(~0u, term, distance);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = term;
    __syncthreads();
    if (!threadIdx.x) *out = partial[0] + partial[1];
}

CASE(mathematics) {
    double expected = 0;
    for (double x = 1 / 16.0; x <= 4; x += 1 / 16.0) expected += sin(x) * exp(-x) + sqrt(x) / log(x + 2) + pow(x, 1.5);
    float *single = device_array<float>(1);
    double *twice = device_array<double>(1);
    sum_series<<<1, 64>>>(single);
    sum_series<<<1, 64>>>(twice);
    HOLDS(fabs(fetch(single) / expected - 1) < 1e-5);
    HOLDS(fabs(fetch(twice) / expected - 1) < 1e-14);
}

CASE(default_stream) {
    cudaError_t error = cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    OK(error);
    count_threads<<<1, 1>>>();
#undef cudaLaunchKernel // as in the stubs of CUDA 12: what is left is a static function of the headers
    OK(cudaLaunchKernel((const void *)count_threads, 1, 1, nullptr, 0, nullptr));
    cudaGraph_t graph;
    size_t nodes = 0;
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EQUAL(nodes, 2);
#else
    EQUAL(error, cudaErrorStreamCaptureUnsupported);
#endif
}

// Launches, a kernel's attributes, and kernels that fail.
#include <cassert>

struct Mixed {
    char small;
    double wide;
    short pair[3];
};

__global__ void take_mixed(char first, Mixed mixed, short last, double *out) {
    *out = first + mixed.small + mixed.wide + mixed.pair[2] + last;
}

__global__ void use_shared(int *out, int count) {
    __shared__ int fixed[256];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = threadIdx.x;
    dynamic[count - 1 - threadIdx.x] = 1000;
    __syncthreads();
    if (!threadIdx.x) *out = fixed[blockDim.x - 1] + dynamic[count - 2];
}

__global__ __launch_bounds__(128) void bounded(int *out) { *out = blockDim.x; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void trap() { __trap(); }

#if CUDART_VERSION >= 13000
constexpr cudaError_t BAD_GEOMETRY = cudaErrorInvalidValue;
#else
constexpr cudaError_t BAD_GEOMETRY = cudaErrorInvalidConfiguration;
#endif

static int launch_in_argument(int *number) {
    append<<<1, 1>>>(number, 1);
    return 2;
}

CASE(launch_arguments) {
    double *sum = device_array<double>(1);
    take_mixed<<<1, 1>>>(1, Mixed{20, 300.5, {0, 0, 4000}}, -5, sum);
    EQUAL(fetch(sum), 4316.5);
    size_t offset, bytes;
    OK(cudaFuncGetParamInfo((const void *)take_mixed, 1, &offset, &bytes));
    EQUAL(offset, 8);
    EQUAL(bytes, sizeof(Mixed));

    int *number = device_array<int>(1), digit = 3;
    append<<<1, 1>>>(number, launch_in_argument(number));
    void *arguments[] = {&number, &digit};
    OK(cudaLaunchKernel((const void *)append, 1, 1, arguments, 0, nullptr));
    digit = 4;
    OK(cudaLaunchCooperativeKernel((const void *)append, 1, 1, arguments, 0, nullptr));
    cudaLaunchConfig_t configuration = {1, 1};
    OK(cudaLaunchKernelEx(&configuration, append, number, 5));
    EQUAL(fetch(number), 12345);
}

CASE(launch_refusals_leave_the_device_usable) {
    int *out = device_array<int>(1), value = 1;
    store<<<0, 1>>>(out, 1);
    EQUAL(cudaGetLastError(), BAD_GEOMETRY);
    store<<<1, 1025>>>(out, 1);
    EQUAL(cudaGetLastError(), BAD_GEOMETRY);
    SAID("1025");
    store<<<dim3(1, 65536), 1>>>(out, 1);
    EQUAL(cudaGetLastError(), BAD_GEOMETRY);
    store<<<1, dim3(1, 1, 65)>>>(out, 1);
    EQUAL(cudaGetLastError(), BAD_GEOMETRY);
    bounded<<<1, 256>>>(out);
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    void *arguments[] = {&out, &value};
    FAILS(cudaLaunchCooperativeKernel((const void *)store, 100000, 32, arguments, 0, nullptr),
          cudaErrorCooperativeLaunchTooLarge);
    FAILS(cudaLaunchKernel((const void *)nullptr, 1, 1, arguments, 0, nullptr), cudaErrorInvalidDeviceFunction);
    FAILS(cudaLaunchKernel((const void *)launch_in_argument, 1, 1, arguments, 0, nullptr),
          cudaErrorInvalidResourceHandle);
    FAILS(cudaLaunchKernel((const void *)store, 1, 1, nullptr, 0, nullptr), cudaErrorInvalidValue);
    bounded<<<1, 128>>>(out);
    EQUAL(fetch(out), 128);
}

CASE(launch_with_dynamic_shared_memory) {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EQUAL(attributes.sharedSizeBytes, 1024);
    EQUAL(attributes.maxDynamicSharedSizeBytes, 48 * 1024 - 1024);
    EQUAL(attributes.preferredShmemCarveout, -1);
    EQUAL(attributes.binaryVersion, 90);
    EQUAL(attributes.ptxVersion, 90);
    EQUAL(attributes.maxThreadsPerBlock, 1024);

    int *out = device_array<int>(1), blocks = -1;
    const int bytes = 100000;
    use_shared<<<1, 32, bytes>>>(out, bytes / 4);
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    SAID("the kernel use_shared may");
    SAID("cudaFuncAttributeMaxDynamicSharedMemorySize");
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 32, bytes));
    EQUAL(blocks, 0);
    FAILS(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448), cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 32, bytes));
    EQUAL(blocks, 2);
    use_shared<<<1, 32, bytes>>>(out, bytes / 4);
    EQUAL(fetch(out), 1031);
}

CASE(launch_occupancy) {
    int blocks = 0, grid = 0, block = 0;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 32, 0));
    EQUAL(blocks, 32);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 384, 0));
    EQUAL(blocks, 5);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, 20000));
    EQUAL(blocks, 11);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 2048, 0));
    EQUAL(blocks, 0);
    FAILS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 0, 0), cudaErrorInvalidValue);
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, store));
    EQUAL(grid, 264);
    EQUAL(block, 1024);
    size_t bytes = 0;
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, store, 8, 128));
    EQUAL(bytes, 29184);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, bounded));
    EQUAL(attributes.maxThreadsPerBlock, 128);
    EQUAL(attributes.numRegs, 8); // ptxas's count
}

__global__ void append_after_predecessor(int *number, int digit) {
    cudaGridDependencySynchronize();
    *number = *number * 10 + digit;
    cudaTriggerProgrammaticLaunchCompletion();
}

// As Thrust and CUB launch their kernels.
CASE(launch_that_may_start_early) {
    int *number = device_array<int>(1);
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t configuration = {1, 1, 0, new_stream(), &early, 1};
    slow_append<<<1, 1, 0, configuration.stream>>>(number, 1, A_WHILE);
    OK(cudaLaunchKernelEx(&configuration, append_after_predecessor, number, 2));
    EQUAL(fetch(number), 12);
}

__global__ void read_row_above(volatile int *image, int width) { *image = image[-width] * 0 + 1; }

// Stencils do this at their edge, and then discard what they read. On hardware it works in some programs, by what the
// driver has placed there.
CASE(launch_that_reads_before_the_first_buffer) {
    if (!simulated()) return;
    int *image = device_array<int>(256 * 256);
    read_row_above<<<1, 1>>>(image, 256);
    EQUAL(fetch(image), 1);
    SAID("warning");
}

static void check_sticky(cudaError_t error) {
    OK(cudaGetLastError());
    EQUAL(cudaDeviceSynchronize(), error);
    EQUAL(cudaGetLastError(), error);
    OK(cudaGetLastError());
    void *memory;
    int device;
    EQUAL(cudaMalloc(&memory, 1), error);
    EQUAL(cudaStreamQuery(nullptr), error);
    OK(cudaGetDevice(&device));
}

CASE(launch_with_a_wild_pointer) {
    int on_host;
    store<<<1, 1>>>(&on_host, 1);
    check_sticky(cudaErrorIllegalAddress);
    SAID("store");
    if (!simulated()) return; // hardware needs a new process
    OK(cudaDeviceReset());
    int *out = device_array<int>(1);
    store<<<1, 1>>>(out, 7);
    EQUAL(fetch(out), 7);
}

CASE(launch_with_a_misaligned_pointer) {
    store<<<1, 1>>>((int *)(device_array<char>(8) + 2), 1);
    check_sticky(cudaErrorMisalignedAddress);
}

CASE(launch_that_fails_an_assertion) {
    insist<<<1, 1>>>(2);
    check_sticky(cudaErrorAssert);
    HOLDS(strstr(captured(STDERR_FILENO), "value == 1"));
}

__global__ void wait_for_ever(volatile int *flag) {
    while (!*flag) continue;
}

CASE(launch_that_deadlocks) {
    if (!simulated()) return;
    wait_for_ever<<<1, 1>>>(device_array<int>(1));
    check_sticky(cudaErrorLaunchTimeout);
    SAID("wait_for_ever");
}

CASE(launch_that_traps) {
    trap<<<1, 1>>>();
    check_sticky(cudaErrorLaunchFailure);
}

// The driver API. It runs in the folder that holds loaded.ptx and the other forms of programs/loaded.cu.
#include "check.cuh"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <string>
#include <thread>

#define GIVES(call, result) check_equal(call, CUDA_##result, #call, __FILE__, __LINE__)

__global__ void store(int *to, int value) { *to = value; }

static CUcontext new_context() {
    CUcontext context = nullptr;
    OK(cuInit(0));
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    OK(cuCtxCreate(&context, 0, 0));
#endif
    return context;
}

static std::string contents(const char *path) {
    std::string bytes;
    FILE *file = fopen(path, "rb");
    for (int byte; (byte = getc(file)) != EOF;) bytes += char(byte);
    fclose(file);
    return bytes;
}

static CUdeviceptr zeros(size_t count) {
    CUdeviceptr memory = 0;
    OK(cuMemAlloc(&memory, 4 * count));
    OK(cuMemsetD32(memory, 0, count));
    OK(cuCtxSynchronize());
    return memory;
}

template <class T = int> static T element(CUdeviceptr memory, size_t index = 0) {
    T value{};
    OK(cuMemcpyDtoH(&value, memory + index * sizeof value, sizeof value));
    return value;
}

static CUfunction function_in(CUmodule module, const char *name) {
    CUfunction function = nullptr;
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static CUfunction load_function(const char *name) {
    CUmodule module = nullptr;
    OK(cuModuleLoad(&module, "loaded.ptx"));
    return function_in(module, name);
}

static CUresult launch_add(CUfunction add, CUdeviceptr to, CUstream stream = nullptr, unsigned threads = 4) {
    char small = 20;
    long long large = 3000;
    void *arguments[] = {&to, &small, &large};
    return cuLaunchKernel(add, 1, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr);
}

constexpr int ADDED = 3120; // what launch_add leaves in the first element

#include "driver/context.cuh"
#include "driver/memory.cuh"
#include "driver/module.cuh"
#include "driver/virtual_memory.cuh"
#include "driver/work.cuh"

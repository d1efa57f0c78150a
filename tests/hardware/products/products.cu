// Matrix products at the sizes that models use. Each runs twice, and the second run, which finds the caches warm, stands
// between two launches of `mark`. It prints their names. `products [PART]` runs those whose names hold PART.
#include <cstdio>
#include <cstring>
#include <cublasLt.h>
#include <cuda_profiler_api.h>
#include <vector>

#define TRY(call) \
    if (int error = (call)) fprintf(stderr, "line %d: error %d\n", __LINE__, error), exit(1)

struct Type {
    const char *name;
    cudaDataType factors, output, scalars;
    cublasComputeType_t compute;
};
constexpr Type F64{"f64", CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    F32{"f32", CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    TF32{"tf32", CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    F16{"f16", CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    BF16{"bf16", CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    FP8{"fp8", CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    INT8{"int8", CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I};

struct Case {
    const char *layout;
    int m, n, k, batches;
    std::vector<Type> types;
};

static const Case cases[] = {
    {"TN", 512, 512, 512, 1, {F64, F32, TF32, F16, FP8, INT8}},
    {"TN", 1024, 1024, 1024, 1, {F64, F32, TF32, BF16, FP8, INT8}},
    {"TN", 2048, 2048, 2048, 1, {F32, TF32, F16, FP8, INT8}},
    {"TN", 4096, 4096, 4096, 1, {BF16}},
    {"NN", 512, 512, 512, 1, {F64, F32, TF32, BF16}},
    {"NN", 1024, 1024, 1024, 1, {F64, F32, TF32, F16}},
    {"NT", 1024, 1024, 1024, 1, {F32, TF32, BF16}},
    {"NN", 2048, 2048, 2048, 1, {F64, TF32, BF16}},
    // GPT-2 on 128 tokens, and on one.
    {"NN", 2304, 128, 768, 1, {F32, BF16}},
    {"NN", 768, 128, 768, 1, {F32, BF16}},
    {"NN", 3072, 128, 768, 1, {F32, BF16}},
    {"NN", 768, 128, 3072, 1, {F32, BF16}},
    {"TN", 50257, 128, 768, 1, {F32, BF16}},
    {"TN", 128, 128, 64, 12, {F32, BF16}},
    {"NN", 64, 128, 128, 12, {F32, BF16}},
    {"NN", 3072, 1, 768, 1, {F32, F16}},
    {"TN", 768, 1, 3072, 1, {F32, F16}},
    // Gradients of its weights, ResNet-18's last layer, and a perceptron's.
    {"NT", 3072, 768, 128, 1, {F32, BF16}},
    {"TN", 1000, 8, 512, 1, {F32, BF16}},
    {"TN", 256, 64, 784, 1, {F32, BF16}},
    {"NT", 784, 256, 64, 1, {F32, BF16}},
};

__global__ void mark() {}

static cublasLtMatrixLayout_t layout_of(cudaDataType type, int rows, int columns, int batches) {
    cublasLtMatrixLayout_t layout;
    long step = long(rows) * columns;
    TRY(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, rows));
    TRY(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches, sizeof batches));
    TRY(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &step, sizeof step));
    return layout;
}

static void measure(cublasLtHandle_t handle, const Case &shape, Type type, char *const *memory) {
    cublasLtMatmulDesc_t matmul;
    int transposes[] = {shape.layout[0] == 'T', shape.layout[1] == 'T'}, m = shape.m, n = shape.n, k = shape.k;
    TRY(cublasLtMatmulDescCreate(&matmul, type.compute, type.scalars));
    TRY(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &transposes[0], sizeof(int)));
    TRY(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSB, &transposes[1], sizeof(int)));
    auto a = layout_of(type.factors, transposes[0] ? k : m, transposes[0] ? m : k, shape.batches);
    auto b = layout_of(type.factors, transposes[1] ? n : k, transposes[1] ? k : n, shape.batches);
    auto d = layout_of(type.output, m, n, shape.batches);
    const double one_f64 = 1, zero = 0;
    const float one_f32 = 1;
    const int one_s32 = 1;
    const void *one = type.scalars == CUDA_R_64F ? (const void *)&one_f64 : type.scalars == CUDA_R_32F ? (const void *)&one_f32 : &one_s32;
    for (bool is_measured : {false, true}) {
        if (is_measured) cudaProfilerStart(), mark<<<1, 1>>>();
        TRY(cublasLtMatmul(handle, matmul, one, memory[0], a, memory[1], b, &zero, memory[2], d, memory[2], d, nullptr, memory[3], 32 << 20, 0));
    }
    mark<<<1, 1>>>();
    TRY(cudaDeviceSynchronize());
    TRY(cudaProfilerStop());
}

int main(int argc, char **argv) {
    cublasLtHandle_t handle;
    char *memory[4], name[100];
    TRY(cublasLtCreate(&handle));
    for (char *&buffer : memory) {
        TRY(cudaMalloc(&buffer, 160 << 20));
        TRY(cudaMemset(buffer, 0, 160 << 20));
    }
    for (const Case &shape : cases)
        for (Type type : shape.types) {
            snprintf(name, sizeof name, "%s %s %dx%dx%d*%d", type.name, shape.layout, shape.m, shape.n, shape.k, shape.batches);
            if (argc > 1 && !strstr(name, argv[1])) continue;
            puts(name);
            measure(handle, shape, type, memory);
        }
}

// GEMM with named types, and cuBLASLt's epilogues, against plain sums. The values are small integers, so sums are exact.
#include "../cuda/check.cuh"

#include <cmath>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

constexpr int M = 128, N = 48, K = 64, BATCHES = 3;

template <class T> static T *filled(size_t count, int seed) {
    T *values = managed_array<T>(count);
    for (size_t i = 0; i < count; i++) values[i] = T(float(int((i + seed) * 2654435761u >> 13 & 0xffff) % 5 - 2));
    return values;
}

template <class T> static float sum_at(const T *a, const T *b, int row, int column, bool a_turned = true, bool b_turned = false) {
    float sum = 0;
    for (int k = 0; k < K; k++) sum += float(a[a_turned ? row * K + k : k * M + row]) * float(b[b_turned ? k * N + column : column * K + k]);
    return sum;
}

#define EACH_ELEMENT \
    for (int column = 0, at = 0; column < N; column++) \
        for (int row = 0; row < M; row++, at++)

template <class In, class Out, class Scalar>
static void check_gemm(cudaDataType in, cudaDataType out, cublasComputeType_t compute, int layouts = 4) {
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    In *a = filled<In>(BATCHES * M * K, 1), *b = filled<In>(K * N, 2);
    const Scalar alpha(2), beta(-1);
    for (int layout = 0; layout < layouts; layout++) {
        bool a_turned = !(layout & 1), b_turned = layout & 2;
        Out *c = filled<Out>(BATCHES * M * N, 3), *before = filled<Out>(BATCHES * M * N, 3);
        OK(cublasGemmStridedBatchedEx(handle, cublasOperation_t(a_turned), cublasOperation_t(b_turned), M, N, K, &alpha, a, in, a_turned ? K : M, M * K,
                                      b, in, b_turned ? N : K, 0, &beta, c, out, M, M * N, BATCHES, compute, CUBLAS_GEMM_DEFAULT));
        OK(cudaDeviceSynchronize());
        for (int batch = 0; batch < BATCHES; batch++) EACH_ELEMENT
            EQUAL(float(c[batch * M * N + at]), 
                  float(Out(2 * sum_at(a + batch * M * K, b, row, column, a_turned, b_turned) - float(before[batch * M * N + at]))));
    }
}

CASE(gemm_in_each_mixture_of_types) {
    check_gemm<half, half, half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
    check_gemm<half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    check_gemm<nv_bfloat16, nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    check_gemm<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    check_gemm<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 1);
}

CASE(gemm_rounds_floats_only_if_allowed) {
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    constexpr int SIDE = 512;
    float *a = managed_array<float>(SIDE * SIDE), *c = managed_array<float>(SIDE * SIDE), one = 1, zero = 0;
    for (auto mode : {CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH}) {
        a[0] = 1 + 0x1p-15f;
        OK(cublasSetMathMode(handle, mode));
        OK(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE, a, SIDE, &zero, c, SIDE));
        OK(cudaDeviceSynchronize());
        EQUAL(c[0], mode == CUBLAS_DEFAULT_MATH ? 1 + 0x1p-14f : 1);
    }
    EQUAL(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, a, CUDA_R_16F, 8, a, CUDA_R_16BF, 8, &zero, c, CUDA_R_32F, 8,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), CUBLAS_STATUS_NOT_SUPPORTED);
    SAID("no product of the data types");
}

CASE(a_dot_product_of_halves) {
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    half *x = filled<half>(200, 1), *y = filled<half>(100, 2), result;
    float expected = 0;
    for (int i = 0; i < 100; i++) expected += float(x[2 * i]) * float(y[99 - i]);
    OK(cublasDotEx(handle, 100, x, CUDA_R_16F, 2, y, CUDA_R_16F, -1, &result, CUDA_R_16F, CUDA_R_32F));
    EQUAL(float(result), expected);
}

// D = alpha A' B + beta C, in one of Lt's forms.
template <class In, class Out> struct Matmul {
    In *a = filled<In>(M * K, 1), *b = filled<In>(K * N, 2);
    Out *c = filled<Out>(M * N, 3), *d = managed_array<Out>(M * N), *bias = filled<Out>(M, 4);
    float alpha = 1, beta = 0;
    bool a_turned = true, b_turned = false;
    cudaDataType in, out;
    cublasLtMatmulDesc_t description;

    Matmul(cudaDataType in, cudaDataType out, cublasLtEpilogue_t epilogue) : in(in), out(out) {
        OK(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    template <class T> void set(cublasLtMatmulDescAttributes_t attribute, T value) {
        OK(cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof value));
    }
    void set_saved(void *saved) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, saved);
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(M));
    }
    float sum(int row, int column) const { return sum_at(a, b, row, column, a_turned, b_turned); }
    void run(const float *alphas = nullptr) {
        set(CUBLASLT_MATMUL_DESC_TRANSA, int(a_turned)), set(CUBLASLT_MATMUL_DESC_TRANSB, int(b_turned));
        cublasLtHandle_t handle;
        cublasLtMatrixLayoutOpaque_t left, right, whole;
        cublasLtMatmulPreferenceOpaque_t preference;
        cublasLtMatmulHeuristicResult_t best;
        size_t room = 32 << 20;
        int count = 0;
        OK(cublasLtCreate(&handle));
        OK(cublasLtMatrixLayoutInit(&left, in, a_turned ? K : M, a_turned ? M : K, a_turned ? K : M));
        OK(cublasLtMatrixLayoutInit(&right, in, b_turned ? N : K, b_turned ? K : N, b_turned ? N : K));
        OK(cublasLtMatrixLayoutInit(&whole, out, M, N, M));
        OK(cublasLtMatmulPreferenceInit(&preference));
        OK(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room));
        OK(cublasLtMatmulAlgoGetHeuristic(handle, description, &left, &right, &whole, &whole, &preference, 1, &best, &count));
        EQUAL(count, 1);
        OK(cublasLtMatmul(handle, description, alphas ?: &alpha, a, &left, b, &right, &beta, c, &whole, d, &whole, &best.algo,
                          device_array<char>(room), room, 0));
        OK(cudaDeviceSynchronize());
    }
};

struct OfHalves : Matmul<half, half> {
    OfHalves(cublasLtEpilogue_t epilogue) : Matmul(CUDA_R_16F, CUDA_R_16F, epilogue) {}
};

static double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }
#define NEAR(actual, expected) HOLDS(fabs(float(actual) - (expected)) <= 0.01 + 0.002 * fabs(expected))

CASE(relu_saves_a_mask_for_its_gradient) {
    uint8_t *mask = managed_array<uint8_t>(M * N / 8);
    OfHalves forward(CUBLASLT_EPILOGUE_RELU_AUX_BIAS), backward(CUBLASLT_EPILOGUE_DRELU_BGRAD);
    forward.beta = 0.25, backward.a_turned = false;
    forward.set_saved(mask), forward.run();
    backward.set_saved(mask), backward.run();
    float sums[M] = {};
    EACH_ELEMENT {
        float before = forward.sum(row, column) + float(forward.c[at]) / 4 + float(forward.bias[row]);
        bool passes = mask[at / 8] >> at % 8 & 1;
        EQUAL(float(forward.d[at]), fmaxf(before, 0));
        EQUAL(passes, before >= 0);
        EQUAL(float(backward.d[at]), passes ? backward.sum(row, column) : 0);
        sums[row] += float(backward.d[at]);
    }
    for (int row = 0; row < M; row++) EQUAL(float(backward.bias[row]), sums[row]);
}

CASE(gelu_saves_its_input_for_its_gradient) {
    half *saved = managed_array<half>(M * N);
    OfHalves forward(CUBLASLT_EPILOGUE_GELU_AUX_BIAS), backward(CUBLASLT_EPILOGUE_DGELU);
    forward.alpha = 0.125, backward.a_turned = false;
    forward.set_saved(saved), forward.run();
    if (!simulated()) return; // NVIDIA refuses this form of the gradient
    backward.set_saved(saved), backward.run();
    EACH_ELEMENT {
        double before = forward.sum(row, column) / 8 + float(forward.bias[row]);
        EQUAL(float(saved[at]), before);
        NEAR(forward.d[at], gelu(before));
        NEAR(backward.d[at], backward.sum(row, column) * (gelu(before + 1e-6) - gelu(before - 1e-6)) / 2e-6);
    }
}

CASE(bias_gradients_sum_a_factor_along_the_depth) {
    OfHalves of_a(CUBLASLT_EPILOGUE_BGRADA), of_b(CUBLASLT_EPILOGUE_BGRADB);
    for (OfHalves *matmul : {&of_a, &of_b}) matmul->a_turned = false, matmul->b_turned = true, matmul->run();
    float a_sums[M] = {}, b_sums[N] = {};
    for (int i = 0; i < M * K; i++) a_sums[i % M] += float(of_a.a[i]);
    for (int i = 0; i < N * K; i++) b_sums[i % N] += float(of_b.b[i]);
    EACH_ELEMENT {
        EQUAL(float(of_a.d[at]), of_a.sum(row, column));
        EQUAL(float(of_a.bias[row]), a_sums[row]), EQUAL(float(of_b.bias[column]), b_sums[column]);
    }
}

CASE(alpha_can_be_a_vector) {
    if (!simulated()) return; // NVIDIA has no such kernel for these types
    Matmul<float, float> matmul(CUDA_R_32F, CUDA_R_32F, CUBLASLT_EPILOGUE_DEFAULT);
    float *alphas = filled<float>(M, 5);
    matmul.beta = 3;
    matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    matmul.run(alphas);
    EACH_ELEMENT EQUAL(matmul.d[at], alphas[row] * matmul.sum(row, column) + 3 * matmul.c[at]);
}

CASE(eight_bit_floats_have_scales) {
    for (bool has_vectors : {false, true}) {
        Matmul<__nv_fp8_e4m3, half> matmul(CUDA_R_8F_E4M3, CUDA_R_16F, CUBLASLT_EPILOGUE_BIAS);
        float *left = filled<float>(M, 6), *right = filled<float>(N, 7);
        left[0] = 2, right[0] = 0.25;
        matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, left), matmul.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, right);
        for (auto mode : {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_DESC_B_SCALE_MODE})
            if (has_vectors) matmul.set(mode, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
        matmul.run();
        EACH_ELEMENT EQUAL(float(matmul.d[at]), left[has_vectors * row] * right[has_vectors * column] * matmul.sum(row, column) + float(matmul.bias[row]));
    }
}

// What cuFFT answers to doubtful calls. h100-output/fft_edges.txt has NVIDIA's answers.
#include <cmath>
#include <cstdio>
#include <cufftXt.h>
#include <vector>

#define SHOW(call) printf("%s: %d\n", #call, int(call))

static cufftHandle plan;
static size_t bytes;
static float2 *in, *out;

static cufftHandle fresh() {
    cufftCreate(&plan);
    return plan;
}

static cufftResult typed(std::vector<long long> n, cudaDataType from, cudaDataType to, cudaDataType working, int stride = 0) {
    long long *embedding = stride ? n.data() : nullptr;
    return cufftXtMakePlanMany(fresh(), n.size(), n.data(), embedding, stride, 1024, from, embedding, stride, 1024, to, 2, &bytes, working);
}

static cufftResult embedded(std::vector<int> n, std::vector<int> embedding, int distance, int batches, cufftType type = CUFFT_C2C) {
    return cufftPlanMany(&plan, n.size(), n.data(), embedding.data(), 1, distance, embedding.data(), 1, distance, type, batches);
}

static void types() {
    const cudaDataType all[] = {CUDA_R_16F, CUDA_C_16F, CUDA_R_16BF, CUDA_C_16BF, CUDA_R_32F, CUDA_C_32F, CUDA_R_64F, CUDA_C_64F, CUDA_C_8I};
    for (cudaDataType from : all) {
        printf("from type %2d:", from);
        for (cudaDataType to : all) {
            putchar(' ');
            for (cudaDataType working : all) printf("%c", "0123456789abcdefghijk"[typed({16}, from, to, working)]), cufftDestroy(plan);
        }
        putchar('\n');
    }
}

static void half_types() {
    for (auto [real, pair] : {std::pair{CUDA_R_16F, CUDA_C_16F}, {CUDA_R_16BF, CUDA_C_16BF}}) {
        SHOW(typed({12}, pair, pair, pair));
        SHOW(typed({12, 16}, pair, pair, pair));
        SHOW(typed({1}, pair, pair, pair));
        SHOW(typed({1, 8}, pair, pair, pair));
        SHOW(typed({2}, real, pair, pair));
        SHOW(typed({4, 8, 2}, pair, real, pair));
        SHOW(typed({16}, real, pair, pair, 2));
        SHOW(typed({16}, pair, real, pair, 2));
        SHOW(typed({16}, pair, pair, pair, 2));
        SHOW(cufftXtExec(plan, in, out, CUFFT_FORWARD));
        SHOW(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    }
}

static void shapes() {
    SHOW(embedded({4, 8}, {4, 7}, 64, 2));
    SHOW(embedded({4, 8}, {3, 8}, 64, 2));
    SHOW(embedded({4, 8}, {0, 8}, 64, 2));
    SHOW(embedded({4, 8}, {4, 0}, 64, 2));
    SHOW(embedded({4, 8}, {4, -8}, 64, 2));
    SHOW(embedded({4, 8}, {4, 5}, 64, 2, CUFFT_R2C));
    SHOW(embedded({8}, {0}, 8, 2));
    SHOW(embedded({8}, {8}, 0, 1));
    SHOW(embedded({8}, {8}, 4, 2));
    SHOW(embedded({2, 2, 2, 2}, {2, 2, 2, 2}, 16, 1));
    SHOW(cufftPlan1d(nullptr, 8, CUFFT_C2C, 1));
    SHOW(cufftPlan3d(&plan, 1 << 20, 1 << 20, 1 << 20, CUFFT_C2C));
    SHOW(cufftMakePlan1d(fresh(), 8, CUFFT_C2C, 1, nullptr));
    SHOW(cufftEstimate1d(8, CUFFT_C2C, 1, nullptr));
    SHOW(cufftGetSize1d(plan, 16, CUFFT_C2C, 1, &bytes));
    SHOW(cufftGetSize1d(9999, 16, CUFFT_C2C, 1, &bytes));
    SHOW(cufftDestroy(9999));
    SHOW(cufftSetStream(9999, nullptr));
}

static void executions() {
    cufftPlan1d(&plan, 16, CUFFT_C2C, 1);
    SHOW(cufftGetSize(plan, nullptr));
    SHOW(cufftExecC2C(plan, (float2 *)&in->y, out, CUFFT_FORWARD));
    SHOW(cufftXtExec(plan, in, out, 0));
    SHOW(cufftExecR2C(plan, &in->x, out));
    SHOW(cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, CUFFT_FORWARD));
}

static void work_areas() {
    void *area;
    SHOW(cufftSetAutoAllocation(fresh(), 0));
    SHOW(cufftSetWorkArea(plan, out));
    SHOW(cufftMakePlan1d(plan, 16, CUFFT_C2C, 1, &bytes));
    SHOW(cufftSetAutoAllocation(plan, 1));
    SHOW(cufftSetWorkArea(plan, nullptr));
    SHOW(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    cufftSetAutoAllocation(fresh(), 0);
    SHOW(cufftMakePlan1d(plan, 10007, CUFFT_C2C, 1, &bytes));
    SHOW(bytes > 0);
    SHOW(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    SHOW(cufftSetWorkArea(plan, nullptr));
    cudaMalloc(&area, bytes);
    SHOW(cufftXtSetWorkArea(plan, &area));
    SHOW(cufftSetWorkArea(plan, area));
    SHOW(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    SHOW(cudaDeviceSynchronize());
}

static void properties() {
    long long value = -1;
    for (int key : {0, 1, 2, 3}) {
        cufftProperty property = cufftProperty(key);
        SHOW(cufftGetPlanPropertyInt64(fresh(), property, &value) ?: 100 + value);
        SHOW(cufftSetPlanPropertyInt64(plan, property, 3));
        SHOW(cufftGetPlanPropertyInt64(plan, property, &value) ?: 100 + value);
        SHOW(cufftResetPlanProperty(plan, property));
        cufftMakePlan1d(plan, 16, CUFFT_C2C, 1, &bytes);
        SHOW(cufftSetPlanPropertyInt64(plan, property, 1));
        SHOW(cufftResetPlanProperty(plan, property));
    }
}

// A real sequence's spectrum has no imaginary part at frequency 0 or at the highest. Does one that is given count?
static void stray_parts() {
    for (int n : {8, 9, 34, 64, 400, 512}) {
        constexpr int BATCHES = 2;
        std::vector<float2> spectrum(BATCHES * (n / 2 + 1));
        std::vector<float> values(BATCHES * n);
        spectrum[0].y = 1, spectrum[n / 2].y = 2 * !(n % 2);
        cudaMemcpy(in, spectrum.data(), spectrum.size() * sizeof(float2), cudaMemcpyDefault);
        cufftPlan1d(&plan, n, CUFFT_C2R, BATCHES);
        cufftExecC2R(plan, in, &out->x);
        cudaMemcpy(values.data(), out, values.size() * sizeof(float), cudaMemcpyDefault);
        float most = 0;
        for (float value : values) most = fmaxf(most, fabsf(value));
        printf("stray imaginary parts, length %d: %.2f\n", n, most);
    }
}

int main() {
    setbuf(stdout, nullptr);
    cudaMalloc(&in, 1 << 20), cudaMalloc(&out, 1 << 20);
    stray_parts(), types(), shapes(), properties(), work_areas(), half_types(), executions();
}

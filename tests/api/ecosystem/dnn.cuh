// Tensors for the tests of cuDNN, with their values on the host too. The gaps of a stride hold NaN, and must keep it.
#pragma once

#include <array>
#include <cmath>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cudnn.h>
#include <random>
#include <string>
#include <vector>

using Index = std::array<int, 5>; // image, channel, and then sides; 0 past the rank
using Sizes = std::vector<int>;
enum Layout { NCHW, NHWC, GAPPED };

static std::mt19937 random_bits(19);
static cudnnHandle_t handle;
static std::string subject;
static int failures;

static int pick(int least, int most) { return least + random_bits() % (most - least + 1); }

static bool expect(bool holds, const char *what) {
    if (!holds) failures++, printf("%s: %s\n", subject.c_str(), what);
    return holds;
}
#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == CUDNN_STATUS_SUCCESS, #call)

template <class F> static void each_index(Sizes sizes, F visit) {
    sizes.resize(5, 1);
    for (Index i{}; i[0] < sizes[0];) {
        visit(i);
        int at = 4;
        while (++i[at] == sizes[at] && at) i[at--] = 0;
    }
}

template <class F> static auto with_type(cudnnDataType_t type, F use) {
    return type == CUDNN_DATA_DOUBLE ? use(0.0) : type == CUDNN_DATA_FLOAT ? use(0.f) : type == CUDNN_DATA_HALF ? use(__half()) : use(__nv_bfloat16());
}

struct Scale {
    double wide;
    float narrow;
    bool is_wide;
    Scale(cudnnDataType_t type, double value) : wide(value), narrow(value), is_wide(type == CUDNN_DATA_DOUBLE) {}
    operator const void *() const { return is_wide ? (const void *)&wide : &narrow; }
};

struct Tensor {
    cudnnDataType_t type;
    Sizes sizes, strides;
    std::vector<double> values;
    cudnnTensorDescriptor_t descriptor;
    void *data;

    // Its values are multiples of a quarter, so that sums of their products are exact.
    Tensor(cudnnDataType_t type, Sizes sizes, Layout layout = NCHW) : type(type), sizes(sizes), strides(sizes.size()) {
        int span = 1, rank = sizes.size();
        for (int i = rank - 1; i >= 0; i--) {
            int dimension = layout != NHWC || !i ? i : i == rank - 1 ? 1 : i + 1;
            strides[dimension] = span;
            span = span * sizes[dimension] + (layout == GAPPED);
        }
        values.assign(span, NAN);
        cudnnCreateTensorDescriptor(&descriptor);
        if (rank > 2) OK(cudnnSetTensorNdDescriptor(descriptor, type, rank, sizes.data(), strides.data()));
        cudaMalloc(&data, span * with_type(type, [](auto number) { return sizeof number; }));
        fill([](Index) { return pick(-8, 8) / 4.0; });
    }
    Tensor(const Tensor &) = delete;
    ~Tensor() { cudnnDestroyTensorDescriptor(descriptor), cudaFree(data); }

    // A size of 1 is broadcast.
    double &operator[](Index i) {
        int offset = 0;
        for (size_t at = 0; at < sizes.size(); at++) offset += sizes[at] > 1 ? i[at] * strides[at] : 0;
        return values[offset];
    }

    template <class F> void fill(F value) {
        each_index(sizes, [&](Index i) { (*this)[i] = value(i); });
        with_type(type, [&](auto number) {
            std::vector<decltype(number)> stored(values.begin(), values.end());
            return cudaMemcpy(data, stored.data(), stored.size() * sizeof number, cudaMemcpyHostToDevice);
        });
        cudaDeviceSynchronize();
    }

    // Makes it the result of a call with that beta, which must not read it if beta is 0.
    void begin_result(double beta) {
        if (!beta) fill([](Index) { return NAN; });
        each_index(sizes, [&](Index i) { (*this)[i] = beta ? beta * (*this)[i] : 0; });
    }

    // Then the values are those that the GPU holds.
    void check(const char *what) {
        double tolerance = type == CUDNN_DATA_DOUBLE ? 1e-11 : type == CUDNN_DATA_FLOAT ? 1e-4 : type == CUDNN_DATA_HALF ? 2e-3 : 1e-2;
        with_type(type, [&](auto number) {
            std::vector<decltype(number)> stored(values.size());
            EXPECT(!cudaDeviceSynchronize() && !cudaMemcpy(stored.data(), data, stored.size() * sizeof number, cudaMemcpyDeviceToHost));
            for (size_t i = 0; i < values.size(); i++) {
                double got = double(stored[i]), want = values[i];
                if (std::isnan(want) ? !std::isnan(got) : !(fabs(got - want) <= tolerance * (1 + fabs(want))))
                    return expect(false, (what + (" has " + std::to_string(got) + " at " + std::to_string(i) + ", not " + std::to_string(want))).c_str());
                values[i] = got;
            }
            return true;
        });
    }
};
#define T(tensor) (tensor).descriptor, (tensor).data

static std::string listed(const char *title, const Sizes &numbers) {
    std::string text = std::string(" ") + title;
    for (int number : numbers) text += " " + std::to_string(number);
    return text;
}

static const cudnnDataType_t types[] = {CUDNN_DATA_FLOAT, CUDNN_DATA_HALF, CUDNN_DATA_DOUBLE, CUDNN_DATA_BFLOAT16};
static cudaStream_t stream;

static void begin_tests() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    OK(cudnnCreate(&handle));
    OK(cudnnSetStream(handle, stream));
}

static int end_tests() {
    OK(cudnnDestroy(handle));
    printf("%d failures\n", failures);
    return failures != 0;
}

// Makes those calls at once, or else captures them and launches the graph.
template <class F> static void run(bool is_captured, F calls) {
    if (!is_captured) return (void)calls();
    cudaGraph_t graph;
    cudaGraphExec_t launchable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    calls();
    if (!EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&launchable, graph))) return;
    cudaGraphDestroy(graph);
    EXPECT(!cudaGraphLaunch(launchable, stream) && !cudaStreamSynchronize(stream));
    cudaGraphExecDestroy(launchable);
}

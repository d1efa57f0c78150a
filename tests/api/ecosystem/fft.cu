// Transforms against their definition, on only the elements that they own; see owned.cuh.
// `fft [PLUG-IN [COUNT SEED]]` runs the fixed cases and a few of random shape and layout, or else COUNT random ones.
#include "owned.cuh"

#include <clocale>
#include <complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cufftXt.h>
#include <random>
#include <string>

using Complex = std::complex<double>;
using Sizes = std::vector<long long>;
static int failures;
#define EXPECT(condition) ((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

static std::mt19937 generator(1);
static int below(int limit) { return generator() % limit; }

enum Layout { BASIC, IN_PLACE, PADDED, PADDED_IN_PLACE, STRIDED, INTERLEAVED, LAYOUTS };

static std::vector<Complex> transformed(std::vector<Complex> values, const Sizes &sizes) {
    for (size_t axis = sizes.size(), step = 1; axis--; step *= sizes[axis]) {
        size_t n = sizes[axis];
        std::vector<Complex> next(values.size()), roots;
        for (size_t j = 0; j < n; j++) roots.push_back(std::polar(1.0, -2 * M_PI * double(j) / double(n)));
        for (size_t i = 0; i < values.size(); i++)
            for (size_t j = 0, k = i / step % n, phase = 0; j < n; j++, phase += phase + k < n ? k : k - n)
                next[i] += values[i + (j - k) * step] * roots[phase];
        values = next;
    }
    return values;
}

// One side of a transform.
struct Side {
    Sizes sizes, embedding;
    long long stride = 1, distance = 1, kept;
    int width;
    Side(Sizes sizes, int batches, Layout layout, bool is_real, bool is_half) : sizes(sizes), embedding(sizes), width(is_real ? 1 : 2) {
        embedding.back() = kept = is_half ? sizes.back() / 2 + 1 : sizes.back();
        if (layout == STRIDED || layout == INTERLEAVED) stride = layout == STRIDED ? 1 + below(3) : batches;
        for (long long &size : embedding) distance *= size += layout >= PADDED ? below(3) : 0;
        distance = layout == INTERLEAVED ? 1 : distance * stride + (layout >= PADDED ? below(3) : 0);
    }
    // Takes the layout in which its rows start where the spectrum's do.
    void lie_over(const Side &spectrum) {
        embedding = spectrum.embedding;
        embedding.back() *= 2 / width;
        distance = spectrum.distance * (2 / width);
    }
    // Visits each real number that is stored, with its place.
    template <class Action> void each(const std::vector<Complex> &values, Action action) {
        for (size_t i = 0; i < values.size(); i++) {
            size_t place = 0, rest = i;
            for (size_t axis = sizes.size(), step = stride; axis--; rest /= sizes[axis], step *= embedding[axis]) place += rest % sizes[axis] * step;
            for (int part = 0; int(i % sizes.back()) < kept && part < width; part++)
                action(width * (place + rest * distance) + part, part ? values[i].imag() : values[i].real());
        }
    }
};

template <class T> struct Precision {
    cudaDataType real, complex;
    double tolerance;
};
constexpr Precision<__half> HALF{CUDA_R_16F, CUDA_C_16F, 8e-3};
constexpr Precision<__nv_bfloat16> BFLOAT16{CUDA_R_16BF, CUDA_C_16BF, 6e-2};
constexpr Precision<float> SINGLE{CUDA_R_32F, CUDA_C_32F, 1e-5};
constexpr Precision<double> DOUBLE{CUDA_R_64F, CUDA_C_64F, 1e-13};
static const char *plug_in;

template <class T> void check(Precision<T> precision, Sizes sizes, int batches, bool is_real, Layout layout, double scale = 1) {
    EXPECT(Owned<T>::watch(plug_in));
    bool is_in_place = layout == IN_PLACE || layout == PADDED_IN_PLACE;
    Side time(sizes, batches, layout, is_real, false), frequency(sizes, batches, layout, false, is_real);
    if (is_in_place) time.lie_over(frequency);
    size_t count = 1;
    for (int size : sizes) count *= size;
    std::vector<Complex> values(count * batches);
    for (Complex &value : values) value = scale * Complex(below(256) / 128.0 - 1, is_real ? 0 : below(256) / 128.0 - 1);
    std::vector<Complex> spectrum = transformed(values, sizes);
    for (bool is_back : {false, true}) {
        Side &from = is_back ? frequency : time, &to = is_back ? time : frequency;
        Owned<T> input(2 * below(2)), other(2 * below(2)), &output = is_in_place ? input : other;
        int spoils = is_real && is_back ? WRITE | SPOIL : 0; // NVIDIA's does that to its input
        to.each(values, [&](long place, double) { output.own(place, WRITE, 0); });
        from.each(is_back ? spectrum : values, [&](long place, double value) { input.own(place, (is_in_place ? READ_WRITE : READ) | spoils, value); });
        T *in = input.upload(), *out = is_in_place ? in : other.upload();

        cufftHandle plan;
        size_t bytes;
        int before = failures;
        auto embedding = [&](Side &side) { return layout >= PADDED ? side.embedding.data() : nullptr; };
        auto type = [&](Side &side) { return side.width == 1 ? precision.real : precision.complex; };
        EXPECT(!cufftCreate(&plan) && !cufftSetAutoAllocation(plan, false));
        EXPECT(!cufftXtMakePlanMany(plan, sizes.size(), sizes.data(), embedding(from), from.stride, from.distance, type(from), embedding(to),
                                    to.stride, to.distance, type(to), batches, &bytes, precision.complex));
        Owned<T> area(0); // has a number behind it that must stay
        area.own(bytes / sizeof(T), NO_RIGHTS, 0);
        std::fill(area.rights.begin(), area.rights.end() - 1, READ_WRITE | SPOIL);
        EXPECT(!cufftSetWorkArea(plan, area.upload()) && !cufftXtExec(plan, in, out, is_back ? CUFFT_INVERSE : CUFFT_FORWARD));
        to.each(is_back ? values : spectrum, [&](long place, double value) {
            output[place] = is_back ? value * count : value;
            output.rights[output.lead + place] &= ~SPOIL;
        });
        EXPECT(output.holds(precision.tolerance * scale * (is_back ? count : sqrt(count))) && (is_in_place || input.holds(0)) && area.holds(0));
        EXPECT(!cufftDestroy(plan));
        if (failures == before) continue;
        for (int size : sizes) printf(" %d", size);
        printf(" in %d batches, type %d, real %d, back %d, layout %d\n", batches, precision.real, is_real, is_back, layout);
    }
}

// Most axes are short, and at most one takes several passes.
static void check_random() {
    const int shorter[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 20, 22}, longer[] = {64, 75, 97, 210, 514, 1031, 1125, 2048, 3125, 4102, 6300, 8192};
    Sizes sizes(1 + below(3));
    for (long long &size : sizes) size = shorter[below(std::size(shorter))];
    if (below(2)) {
        for (long long &size : sizes) size = 1 + below(3);
        sizes[below(sizes.size())] = longer[below(std::size(longer) - 2 * (sizes.size() - 1))];
    }
    int batches = 1 + below(3), is_real = below(3) > 0, is_double = below(2);
    Layout layout = Layout(below(LAYOUTS));
    is_double ? check(DOUBLE, sizes, batches, is_real, layout) : check(SINGLE, sizes, batches, is_real, layout);
}

// A round trip through the typed calls, as a graph whose plans have never run. Each launch of it scales by the length.
static void check_graph(int n) {
    float *values;
    cufftHandle forward, back;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMallocManaged(&values, (n + 2) * sizeof(float));
    for (int i = 0; i < n; i++) values[i] = i % 7;
    cudaStreamCreate(&stream);
    EXPECT(!cufftPlan1d(&forward, n, CUFFT_R2C, 1) && !cufftPlan1d(&back, n, CUFFT_C2R, 1));
    EXPECT(!cufftSetStream(forward, stream) && !cufftSetStream(back, stream) && !cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT(!cufftExecR2C(forward, values, (float2 *)values) && !cufftExecC2R(back, (float2 *)values, values));
    EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&executable, graph) && !cudaGraphDestroy(graph));
    EXPECT(!cudaDeviceSynchronize() && values[3] == 3);
    EXPECT(!cudaGraphLaunch(executable, stream) && !cudaGraphLaunch(executable, stream) && !cudaStreamSynchronize(stream));
    bool is_right = true;
    for (int i = 0; i < n; i++) is_right &= fabsf(values[i] / n / n - i % 7) < 1e-3f;
    EXPECT(is_right);
    EXPECT(!cudaGraphExecDestroy(executable) && !cufftDestroy(forward) && !cufftDestroy(back));
}

// The second batch starts 2^32 elements after the first. Only the memory that is touched costs the host anything.
static void check_far_apart() {
    long long n = 4, distance = 1LL << 32;
    float2 *in, *out, ones[] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}}, sum = {};
    cufftHandle plan;
    size_t bytes;
    EXPECT(!cudaMalloc(&in, (distance + n) * sizeof *in) && !cudaMalloc(&out, 2 * n * sizeof *out));
    cudaMemcpy(in + distance, ones, sizeof ones, cudaMemcpyDefault);
    EXPECT(!cufftCreate(&plan) && !cufftMakePlanMany64(plan, 1, &n, &n, 1, distance, &n, 1, n, CUFFT_C2C, 2, &bytes));
    EXPECT(!cufftExecC2C(plan, in, out, CUFFT_FORWARD) && !cudaMemcpy(&sum, out + n, sizeof sum, cudaMemcpyDefault) && sum.x == 4);
    EXPECT(!cufftDestroy(plan) && !cudaFree(in) && !cudaFree(out));
}

static void mistakes() {
    cufftHandle plan;
    float2 *data;
    int n = 8;
    size_t bytes;
    cudaMalloc(&data, 4096);
    auto many = [&](int rank, int *inembed, int istride, int idist, int *onembed, int batch) {
        return cufftPlanMany(&plan, rank, &n, inembed, istride, idist, onembed, 1, n, CUFFT_C2C, batch);
    };
    EXPECT(cufftPlan1d(&plan, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE && cufftPlan1d(&plan, n, CUFFT_C2C, 0) == CUFFT_INVALID_SIZE);
    EXPECT(cufftPlan1d(&plan, n, cufftType(7), 1) == CUFFT_INVALID_TYPE);
    for (cufftResult result : {many(0, nullptr, 1, 0, nullptr, 1), many(1, &n, 0, n, &n, 2), many(1, &n, 1, 0, &n, 2), many(1, &n, 1, -n, &n, 1),
                               many(1, &n, 2, 9, nullptr, 2), many(1, nullptr, 2, 9, &n, 2)})
        EXPECT(result == CUFFT_INVALID_VALUE);
    EXPECT(!many(1, nullptr, 0, -1, nullptr, 2) && cufftExecC2C(plan, data, data, 0) == CUFFT_INVALID_VALUE);
    EXPECT(cufftMakePlan1d(plan, 2, CUFFT_C2C, 1, &bytes) == CUFFT_INVALID_PLAN);
    EXPECT(!cufftDestroy(plan) && cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_INVALID_PLAN);
    EXPECT(!cufftCreate(&plan) && cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_INVALID_PLAN && cufftGetSize(plan, &bytes) == CUFFT_INVALID_PLAN);
}

static void check_fixed() {
    check(SINGLE, {4, 6, 5}, 2, true, PADDED), check(DOUBLE, {18, 18, 18}, 1, true, BASIC), check(SINGLE, {1}, 3, true, BASIC);
    check(SINGLE, {8192}, 2, true, IN_PLACE), check(SINGLE, {4099}, 1, false, BASIC), check(SINGLE, {1031, 2, 2}, 2, false, BASIC);
    check(HALF, {4, 8}, 3, true, BASIC), check(BFLOAT16, {32}, 2, false, STRIDED);
    for (double scale : {0x1p112, 0x1p-126}) check(SINGLE, {64}, 2, false, BASIC, scale);
    check_graph(34), check_far_apart(), mistakes();
    cufftHandle plan;
    float2 host[8]; // NVIDIA's would fault
    EXPECT(!plug_in || (!cufftPlan1d(&plan, 8, CUFFT_C2C, 1) && cufftExecC2C(plan, host, host, CUFFT_FORWARD) == CUFFT_INVALID_VALUE));
}

int main(int argc, char **argv) {
    plug_in = argc > 1 ? argv[1] : nullptr;
    std::string locale = setlocale(LC_ALL, "C.UTF-8");
    cudaFree(nullptr);
    argc > 3 ? generator.seed(atoi(argv[3])) : check_fixed();
    for (int left = argc > 3 ? atoi(argv[2]) : 16; left; left--) check_random();
    EXPECT(locale == setlocale(LC_ALL, nullptr));
    printf("%d failures\n", failures);
}

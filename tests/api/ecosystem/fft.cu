// Each type of transform against its definition, on only the elements that it owns. `fft [PLUG-IN]`; see owned.cuh.
#include "owned.cuh"

#include <complex>
#include <cufft.h>

using Complex = std::complex<double>;
static int failures;
#define EXPECT(condition) ((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

enum Layout { BASIC, IN_PLACE, ADVANCED };

static std::vector<Complex> transformed(std::vector<Complex> values, const std::vector<int> &sizes) {
    for (size_t axis = sizes.size(), step = 1; axis--; step *= sizes[axis]) {
        std::vector<Complex> next(values.size());
        for (size_t i = 0, n = sizes[axis]; i < values.size(); i++)
            for (size_t j = 0, k = i / step % n; j < n; j++)
                next[i] += values[i + (j - k) * step] * std::polar(1.0, -2 * M_PI * double(j * k % n) / double(n));
        values = next;
    }
    return values;
}

// One side of a transform.
struct Side {
    std::vector<int> sizes, embedding;
    int stride, distance, width, kept;
    Side(std::vector<int> sizes, Layout layout, bool is_real, bool is_half)
        : sizes(sizes), embedding(sizes), stride(layout == ADVANCED ? 2 + is_real : 1), width(is_real ? 1 : 2) {
        int half = sizes.back() / 2 + 1;
        kept = is_half ? half : sizes.back();
        embedding.back() = is_real && layout == IN_PLACE ? 2 * half : kept;
        distance = stride;
        for (int &size : embedding) distance *= size += layout == ADVANCED;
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

template <class T> void check(std::vector<int> sizes, int batches, bool is_real, Layout layout, double scale = 1) {
    constexpr bool single = sizeof(T) == 4;
    Side time(sizes, layout, is_real, false), frequency(sizes, layout, false, is_real);
    size_t count = 1;
    for (int size : sizes) count *= size;
    std::vector<Complex> values(count * batches);
    for (Complex &value : values) value = scale * Complex(rand() % 256 / 128.0 - 1, is_real ? 0 : rand() % 256 / 128.0 - 1);
    std::vector<Complex> spectrum = transformed(values, sizes);
    for (bool is_back : {false, true}) {
        Side &from = is_back ? frequency : time, &to = is_back ? time : frequency;
        Owned<T> input(batches % 2 * 2), other(layout == ADVANCED ? 2 : 0), &output = layout == IN_PLACE ? input : other;
        int spoils = is_real && is_back ? WRITE | SPOIL : 0; // NVIDIA's does that to its input
        to.each(values, [&](long place, double) { output.own(place, WRITE, 0); });
        from.each(is_back ? spectrum : values, [&](long place, double value) { input.own(place, (layout == IN_PLACE ? READ_WRITE : READ) | spoils, value); });
        T *in = input.upload(), *out = layout == IN_PLACE ? in : other.upload();

        cufftHandle plan;
        cufftType type = !is_real ? single ? CUFFT_C2C : CUFFT_Z2Z : is_back ? single ? CUFFT_C2R : CUFFT_Z2D : single ? CUFFT_R2C : CUFFT_D2Z;
        int before = failures, direction = is_back ? CUFFT_INVERSE : CUFFT_FORWARD;
        EXPECT(!cufftPlanMany(&plan, sizes.size(), sizes.data(), layout == ADVANCED ? from.embedding.data() : nullptr, from.stride, from.distance,
                              layout == ADVANCED ? to.embedding.data() : nullptr, to.stride, to.distance, type, batches));
        if constexpr (single)
            EXPECT(!(!is_real ? cufftExecC2C(plan, (float2 *)in, (float2 *)out, direction)
                     : is_back ? cufftExecC2R(plan, (float2 *)in, out) : cufftExecR2C(plan, in, (float2 *)out)));
        else
            EXPECT(!(!is_real ? cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, direction)
                     : is_back ? cufftExecZ2D(plan, (double2 *)in, out) : cufftExecD2Z(plan, in, (double2 *)out)));
        to.each(is_back ? values : spectrum, [&](long place, double value) {
            output[place] = is_back ? value * count : value;
            output.rights[output.lead + place] &= ~SPOIL;
        });
        EXPECT(output.holds((single ? 1e-5 : 1e-13) * scale * (is_back ? count : sqrt(count))) && (layout == IN_PLACE || input.holds(0)));
        EXPECT(!cufftDestroy(plan));
        if (failures > before) printf("  with %zu elements, single %d, real %d, back %d, layout %d\n", count, single, is_real, is_back, layout);
    }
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

int main(int argc, char **argv) {
    const char *plug_in = argc > 1 ? argv[1] : nullptr;
    const std::vector<int> shapes[] = {{64}, {105}, {17}, {1}, {8, 12}, {1, 30}, {6, 1}, {19, 6}, {4, 6, 5}};
    cudaFree(nullptr);
    EXPECT(Owned<float>::watch(plug_in));
    for (auto &sizes : shapes)
        for (int variant = 0; variant < 6; variant++) check<float>(sizes, 3 - variant / 2 % 2, variant % 2, Layout(variant / 2));
    check<float>({8192}, 1, false, IN_PLACE);
    for (double scale : {0x1p112, 0x1p-126}) check<float>({64}, 2, false, BASIC, scale), check<float>({17}, 3, true, BASIC, scale);
    EXPECT(Owned<double>::watch(plug_in));
    for (auto &sizes : shapes)
        for (int variant = 0; variant < 6; variant++) check<double>(sizes, 2 + variant / 2 % 2, variant % 2, Layout(variant / 2));
    mistakes();
    cufftHandle plan;
    float2 host[8]; // NVIDIA's would fault
    EXPECT(!plug_in || (!cufftPlan1d(&plan, 8, CUFFT_C2C, 1) && cufftExecC2C(plan, host, host, CUFFT_FORWARD) == CUFFT_INVALID_VALUE));
    printf("%d failures\n", failures);
}

// Transforms at the sizes that applications use. Each runs twice, and the second run, which finds the caches warm,
// stands between two launches of `mark`. It prints their names. `transforms [PART]` runs those whose names hold PART.
#include <cstdio>
#include <cuda_profiler_api.h>
#include <cufft.h>
#include <string>
#include <vector>

#define TRY(call) \
    if (int error = (call)) fprintf(stderr, "line %d: error %d\n", __LINE__, error), exit(1)

struct Type {
    const char *name;
    cufftType value;
};
constexpr Type R2C{"R2C", CUFFT_R2C}, C2R{"C2R", CUFFT_C2R}, C2C{"C2C", CUFFT_C2C};
constexpr Type D2Z{"D2Z", CUFFT_D2Z}, Z2D{"Z2D", CUFFT_Z2D}, Z2Z{"Z2Z", CUFFT_Z2Z};

struct Case {
    std::vector<int> sizes;
    int batches;
    std::vector<Type> types;
};

static const Case cases[] = {
    // The grids of particle-mesh Ewald sums, as in OpenMM and GROMACS.
    {{16, 16, 16}, 1, {R2C, C2R}},
    {{18, 18, 18}, 1, {R2C, C2R, D2Z, Z2D}},
    {{25, 25, 25}, 1, {R2C, C2R}},
    {{28, 28, 20}, 1, {R2C, C2R}},
    {{32, 32, 32}, 1, {R2C, C2R, D2Z, Z2D}},
    {{42, 42, 42}, 1, {R2C, C2R}},
    {{48, 48, 48}, 1, {R2C, C2R, D2Z, Z2D}},
    {{56, 56, 56}, 1, {R2C, C2R, D2Z, Z2D}},
    {{64, 64, 64}, 1, {R2C, C2R, D2Z, Z2D}},
    {{72, 60, 80}, 1, {R2C, C2R}},
    {{75, 75, 75}, 1, {R2C, C2R}},
    {{96, 96, 96}, 1, {R2C, C2R, D2Z, Z2D}},
    {{100, 100, 84}, 1, {R2C, C2R}},
    {{128, 128, 128}, 1, {R2C, C2R, D2Z}},
    // Signals and images, as in ArrayFire and PyTorch.
    {{256}, 1024, {C2C}},
    {{400}, 3000, {R2C}},
    {{512}, 512, {R2C, C2R}},
    {{1000}, 100, {C2C, Z2Z}},
    {{1024}, 1, {C2C}},
    {{4096}, 64, {C2C, Z2Z, R2C}},
    {{16384}, 16, {C2C}},
    {{48000}, 4, {R2C, C2R}},
    {{65536}, 1, {C2C}},
    {{1 << 20}, 1, {C2C, R2C}},
    {{1009}, 128, {C2C}},
    {{100003}, 1, {C2C}},
    {{64, 64}, 64, {R2C, C2R}},
    {{224, 224}, 3, {R2C}},
    {{256, 256}, 1, {C2C, Z2Z}},
    {{480, 640}, 1, {R2C, C2R}},
    {{1024, 1024}, 1, {C2C, R2C}},
    {{64, 64, 64}, 1, {C2C}},
};

__global__ void mark() {}

static cufftResult execute(cufftHandle plan, cufftType type, void *in, void *out) {
    switch (type) {
    case CUFFT_R2C: return cufftExecR2C(plan, (float *)in, (float2 *)out);
    case CUFFT_C2R: return cufftExecC2R(plan, (float2 *)in, (float *)out);
    case CUFFT_C2C: return cufftExecC2C(plan, (float2 *)in, (float2 *)out, CUFFT_FORWARD);
    case CUFFT_D2Z: return cufftExecD2Z(plan, (double *)in, (double2 *)out);
    case CUFFT_Z2D: return cufftExecZ2D(plan, (double2 *)in, (double *)out);
    default: return cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, CUFFT_FORWARD);
    }
}

static void run(Case shape, cufftType type, void *in, void *out) {
    cufftHandle plan;
    TRY(cufftPlanMany(&plan, shape.sizes.size(), shape.sizes.data(), nullptr, 1, 0, nullptr, 1, 0, type, shape.batches));
    TRY(execute(plan, type, in, out));
    TRY(cudaProfilerStart());
    mark<<<1, 1>>>();
    TRY(execute(plan, type, in, out));
    mark<<<1, 1>>>();
    TRY(cudaDeviceSynchronize());
    TRY(cudaProfilerStop());
    TRY(cufftDestroy(plan));
}

int main(int argc, char **argv) {
    constexpr size_t BYTES = 20 << 20;
    void *in, *out;
    TRY(cudaMalloc(&in, BYTES));
    TRY(cudaMalloc(&out, BYTES));
    TRY(cudaMemset(in, 0, BYTES));
    for (const Case &shape : cases)
        for (Type type : shape.types) {
            std::string name = type.name;
            for (int size : shape.sizes) name += (name == type.name ? " " : "x") + std::to_string(size);
            if (shape.batches > 1) name += " in " + std::to_string(shape.batches) + " batches";
            if (argc > 1 && name.find(argv[1]) == name.npos) continue;
            puts(name.c_str());
            run(shape, type.value, in, out);
        }
}

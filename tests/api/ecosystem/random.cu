// cuRAND's sequences and answers. A script runs on a new generator; `step` gives the meanings of its letters.
// `random` runs XORWOW and Philox on the GPU and on the host, and h100-output/random.txt has what an H100 printed.
// `random GPU` and `random host` run the other generators. random_host.txt has what NVIDIA's printed on the host.
#include <cstdio>
#include <curand.h>
#include <curand_kernel.h>
#include <sstream>
#include <vector>

static const char *const scripts[] = {
    "b5 s7 o0 b3 b3 u5001 b300000 u2",
    "s81985529216486895 o4099 u7 d9001 b2 n10 N9000 b5 l6 L6 d3 b3",
    "s7 o1099511627779 n6 o3 N6 o1 d5 n8202 b1 n4",
    "s7 b5 s8 b2 G b2 r103 b5000 s9 n6 r100 b2",
    "s7 r102 b4100 o9001 d3 n4",
    "s7 p9 0.3 p5000 4 b2 p9 30.5 p9 1000 b1 p9 2500 b2 p3 400000 b2",
    "b0 n3 N3 l3 L3 w2 p2 0 p2 400001 q2 r201 r7 b1",
};
constexpr size_t MOST_BYTES = 300000 * sizeof(double);

struct Run {
    curandGenerator_t generator;
    void *memory;
    bool is_on_host;

    // Whole and uniform numbers are exact. Others pass through functions whose last bits are not.
    template <class T> void show(curandStatus_t status, size_t count, bool is_exact = true) {
        if (status) printf(" status %d", status);
        if (status || !count) return;
        std::vector<T> values(count);
        if (is_on_host) memcpy(values.data(), memory, count * sizeof(T));
        else cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDefault);
        for (size_t i : {size_t(0), count / 2, count - 1})
            printf(!is_exact ? " %.3f" : sizeof(T) == 8 ? " %.17g" : " %.10g", double(values[i]));
        unsigned digest = 0;
        for (size_t i = 0; i < count * sizeof(T) / 4; i++) digest = digest * 31 + ((unsigned *)values.data())[i];
        if (is_exact) printf(" digest %08x", digest);
    }

    void step(char letter, size_t n, std::istream &rest) {
        double lambda;
        switch (letter) {
        case 's': return show<int>(curandSetPseudoRandomGeneratorSeed(generator, n), 0);
        case 'o': return show<int>(curandSetGeneratorOffset(generator, n), 0);
        case 'r': return show<int>(curandSetGeneratorOrdering(generator, curandOrdering_t(n)), 0);
        case 'q': return show<int>(curandSetQuasiRandomGeneratorDimensions(generator, n), 0);
        case 'G': return show<int>(curandGenerateSeeds(generator), 0);
        case 'b': return show<unsigned>(curandGenerate(generator, (unsigned *)memory, n), n);
        case 'w': return show<size_t>(curandGenerateLongLong(generator, (unsigned long long *)memory, n), n);
        case 'u': return show<float>(curandGenerateUniform(generator, (float *)memory, n), n);
        case 'd': return show<double>(curandGenerateUniformDouble(generator, (double *)memory, n), n);
        case 'n': return show<float>(curandGenerateNormal(generator, (float *)memory, n, 1, 2), n, false);
        case 'N': return show<double>(curandGenerateNormalDouble(generator, (double *)memory, n, 1, 2), n, false);
        case 'l': return show<float>(curandGenerateLogNormal(generator, (float *)memory, n, 1, 0.5), n, false);
        case 'L': return show<double>(curandGenerateLogNormalDouble(generator, (double *)memory, n, 1, 0.5), n, false);
        case 'p':
        case 'P': return rest >> lambda, show<unsigned>(curandGeneratePoisson(generator, (unsigned *)memory, n, lambda), n, letter == 'p');
        case 'c': return replay(n);
        }
    }

    // Captures a call in a graph, and launches that twice.
    void replay(size_t n) {
        cudaStream_t stream;
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaStreamCreate(&stream);
        curandSetStream(generator, stream);
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        curandStatus_t status = curandGenerate(generator, (unsigned *)memory, n);
        if (cudaError_t error = cudaStreamEndCapture(stream, &graph)) return void(printf(" status %d, error %d", status, error));
        cudaGraphInstantiate(&executable, graph);
        for (int i = 0; i < 2; i++) cudaGraphLaunch(executable, stream), show<unsigned>(status, n);
    }
};

static void run_script(curandRngType_t type, bool is_on_host, const char *script, bool names_place = true) {
    static std::vector<char> host(MOST_BYTES);
    Run run = {nullptr, host.data(), is_on_host};
    if (!is_on_host) cudaMalloc(&run.memory, MOST_BYTES);
    printf("type %d%s: %d\n", type, !names_place ? "" : is_on_host ? " on the host" : " on the GPU",
           (is_on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&run.generator, type));
    std::istringstream steps(script);
    for (std::string word; steps >> word; putchar('\n')) {
        printf("  %s", word.c_str());
        run.step(word[0], strtoull(word.c_str() + 1, nullptr, 10), steps);
    }
    curandDestroyGenerator(run.generator);
    if (!is_on_host) cudaFree(run.memory);
}

__global__ void draw_discrete(curandDiscreteDistribution_t distribution, unsigned *results) {
    curandStateXORWOW state;
    curand_init(0, threadIdx.x, 0, &state);
    results[threadIdx.x] = curand_discrete(&state, distribution);
}

// The program's own kernel gets from a table what the library's does.
static void check_discrete() {
    constexpr int N = 32;
    unsigned *results;
    curandGenerator_t generator;
    curandDiscreteDistribution_t distribution;
    cudaMallocManaged(&results, 2 * N * sizeof *results);
    bool is_right = !curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) && !curandGeneratePoisson(generator, results + N, N, 1000) &&
                    !curandCreatePoissonDistribution(1000, &distribution);
    draw_discrete<<<1, N>>>(distribution, results);
    if (!is_right || cudaDeviceSynchronize() || !std::equal(results, results + N, results + N) || curandDestroyDistribution(distribution))
        puts("curand_discrete differs");
}

static void run_others(bool is_on_host) {
    run_script(CURAND_RNG_PSEUDO_MRG32K3A, is_on_host, "s81985529216486895 o4099 u7 d9001 b2 n10 N9000 b90000 l6 L6 p9 4 n3", false);
    run_script(CURAND_RNG_PSEUDO_MRG32K3A, is_on_host, "r103 b5 s7 o1099511627779 b5000 s8 n6 P5000 2500 P5000 3000 b1 r102", false);
    for (int type = CURAND_RNG_QUASI_SOBOL32; type <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64; type++)
        run_script(curandRngType_t(type), is_on_host,
                   "b5 w5 u3 q3 u9 d300 u4 o70001 b6 w6 n9 N9 l3 L3 p9 4 p9 30.5 p9 2500 p9 20000 G u3 q0 q20001 s1 r101 r201 u3 q20000 u20000", false);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        bool is_on_host = argv[1] == std::string("host");
        run_others(is_on_host);
        if (!is_on_host) check_discrete();
        return 0;
    }
    for (curandRngType_t type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
        for (const char *script : scripts) run_script(type, false, script), run_script(type, true, script);
        run_script(type, false, "s7 b3 c5000 b3");
        run_script(type, false, "s7 r104 b300000 n6 d3 o77 b3");
    }
}

// Prints what cuBLAS does at the edges: of each type's range, of what its arguments allow, and of its settings.
// NVIDIA's adds a line of its own for most mistakes, which the recorded output leaves out.
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cublas_v2.h>
#include <limits>
#include <tuple>
#include <unistd.h>
#include <vector>

static cublasHandle_t h;
template <class T, class S, class D> auto pick(S single, D other) {
    if constexpr (sizeof(T) == 4) return single; else return other;
}

// Each line has the call, its status, and the numbers that were given to `in` or `out` as they are afterwards.
template <class T> struct Line {
    static inline T *pool;
    T *next = pool ? pool : (cudaMallocManaged(&pool, 1 << 22), pool);
    std::vector<std::pair<T *, size_t>> shown;
    template <class... V> T *in(V... values) { return ((*next++ = values), ...), next - sizeof...(V); }
    template <class... V> T *out(V... values) { return shown.emplace_back(in(values...), sizeof...(V)).first; }
    T *repeated(int count, double value, int place = 0, double odd = 0) {
        for (int i = 1; i <= count; i++) in(i == place ? odd : value);
        return next - count;
    }
    void print(const char *call, int status) {
        printf("%c %s: %d", sizeof(T) == 4 ? 'S' : 'D', call, status);
        if (cudaDeviceSynchronize()) printf(" and a fault");
        for (auto [values, count] : shown)
            for (size_t i = 0; i < count; i++) printf(std::isnan(values[i]) ? "%s nan" : "%s %.5g", i ? "" : " |", values[i]);
        puts("");
    }
};
#define IN(...) line.in(__VA_ARGS__)
#define OUT(...) line.out(__VA_ARGS__)
#define MANY line.repeated
// The braces fix the order of evaluation.
#define SHOW(name, ...) { Line<T> line; line.print(#name "(" #__VA_ARGS__ ")", std::apply(pick<T>(cublasS##name, cublasD##name), std::tuple{h, __VA_ARGS__})); }
#define EXTREMES(...) {                                                                                                \
        Line<T> line;                                                                                                  \
        int high = -1, low = -1, status = pick<T>(cublasIsamax, cublasIdamax)(h, __VA_ARGS__, &high);                  \
        status |= pick<T>(cublasIsamin, cublasIdamin)(h, __VA_ARGS__, &low);                                           \
        OUT(high, low);                                                                                                \
        line.print("extremes(" #__VA_ARGS__ ")", status);                                                              \
    }
#define STATUS(...) printf("%s: %d\n", #__VA_ARGS__, __VA_ARGS__);

constexpr double inf = INFINITY, nan_ = NAN;
constexpr auto N = CUBLAS_OP_N, TR = CUBLAS_OP_T;
constexpr auto LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER, FULL = CUBLAS_FILL_MODE_FULL;
constexpr auto LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
constexpr auto GIVEN = CUBLAS_DIAG_NON_UNIT;
#define LIMITS                                                                                                         \
    using limits = std::numeric_limits<T>;                                                                             \
    [[maybe_unused]] const double most = limits::max(), big = most / 1024, small = limits::min() * 1024, tiny = limits::denorm_min()

template <class T> void reductions() {
    LIMITS;
#define NORMS(...) SHOW(nrm2, __VA_ARGS__, OUT(-1)) SHOW(asum, __VA_ARGS__, OUT(-1)) EXTREMES(__VA_ARGS__)
    NORMS(2, IN(3 * big, -4 * big), 1) NORMS(2, IN(3 * small, 4 * small), 1)
    NORMS(3, IN(small, 1, big), 1) NORMS(3, IN(small, 2, tiny), 1) NORMS(1, IN(-most), 1) NORMS(2, IN(most, most), 1)
    NORMS(2, IN(3 * sqrt(most), sqrt(most) / 64), 1) NORMS(2, IN(sqrt(small), sqrt(small) / 64), 1)
    NORMS(10000, MANY(10000, big / 16), 1) NORMS(100000, MANY(100000, 0.1), 1)
    NORMS(2, IN(0, -0.0), 1) NORMS(3, IN(1, -inf, inf), 1) NORMS(3, IN(inf, nan_, 1), 1) NORMS(3, IN(nan_, 1, 2), 1)
    NORMS(4, IN(2, nan_, 3, 1), 1) NORMS(3, IN(2, 1, nan_), 1) NORMS(2, IN(nan_, nan_), 1) NORMS(2, IN(nan_, 0), 1)
    NORMS(2, IN(nan_, inf), 1) NORMS(2, IN(inf, inf), 1) NORMS(5000, MANY(5000, 1, 1, nan_), 1)
    NORMS(5000, MANY(5000, 1, 777, nan_), 1) NORMS(5000, MANY(5000, nan_, 777, 1), 1)
    NORMS(2, IN(3, 4), -1) NORMS(2, IN(3, 4), 0) NORMS(0, nullptr, 1) NORMS(-1, nullptr, 1)
    SHOW(dot, 2, IN(3), 0, IN(1, 2), 1, OUT(-1)) SHOW(dot, 2, IN(3, 4), -1, IN(1, 2), 1, OUT(-1)) SHOW(dot, -1, nullptr, 1, nullptr, 1, OUT(-1))
    SHOW(dot, 1, IN(tiny), 1, IN(3), 1, OUT(-1)) SHOW(dot, 1, IN(big), 1, IN(big), 1, OUT(-1)) SHOW(dot, 1, IN(inf), 1, IN(0), 1, OUT(-1))
    SHOW(dot, 1, IN(-0.0), 1, IN(1), 1, OUT(-1)) SHOW(dot, 100000, MANY(100000, 0.1), 1, IN(1), 0, OUT(-1))
}

template <class T> void rotations() {
    LIMITS;
#define ROTG(a, b) SHOW(rotg, OUT(a), OUT(b), OUT(9), OUT(9))
    ROTG(3, 4) ROTG(-4, 3) ROTG(3, -4) ROTG(2, -2) ROTG(-2, 2) ROTG(0, 0) ROTG(0, -2) ROTG(-2, 0) ROTG(3 * big, 4 * big) ROTG(3 * small, 4 * small)
    ROTG(3 * tiny, 4 * tiny) ROTG(small, big) ROTG(big, small) ROTG(most, most) ROTG(nan_, 1) ROTG(0, nan_)
#define ROTMG(d1, d2, x, y) SHOW(rotmg, OUT(d1), OUT(d2), OUT(x), IN(y), OUT(9, 9, 9, 9, 9))
    ROTMG(3, 2, 5, 1) ROTMG(3, 2, 1, 5) ROTMG(1, 1, 1, 1) ROTMG(-1, 2, 3, 4) ROTMG(1, 0, 3, 4) ROTMG(1, 2, 3, 0) ROTMG(0, 2, 3, 4) ROTMG(1, 2, 0, 4)
    ROTMG(1, -2, 3, 4) ROTMG(4, -1, 3, 1) ROTMG(1e9, 2, 3, 4) ROTMG(1e-9, 2, 3, 4) ROTMG(2, 1e-9, 3, 4) ROTMG(2, 1e9, 3, 4)
    ROTMG(1e18, 2, 3, 4) ROTMG(1e-18, 1e-19, 3, 4) ROTMG(1e9, 1e-9, 3, 4) ROTMG(1e-9, 1e9, 3, 4) ROTMG(3, 2, big, big / 2) ROTMG(3, 2, small, 2 * small)
    ROTMG(tiny * 64, 1, 3, 4) ROTMG(1, 2, nan_, 4)
}

template <class T> void vectors() {
    LIMITS;
    SHOW(scal, 4, IN(0), OUT(nan_, inf, -1, 1), 1) SHOW(scal, 2, IN(2), OUT(1, 2), 0) SHOW(scal, 2, IN(2), OUT(tiny, most), 1)
    SHOW(axpy, 2, IN(0), IN(nan_, 1), 1, OUT(1, -0.0), 1) SHOW(axpy, 2, IN(2), IN(3), 0, OUT(1, 2), 1) SHOW(axpy, 1, IN(2), IN(3), 1, OUT(1), 0)
    SHOW(axpy, 1, IN(2), IN(most), 1, OUT(-most), 1) SHOW(axpy, 2, IN(2), IN(3, 3), 1, OUT(1), 0) SHOW(axpy, 1, IN(nan_), IN(0), 1, OUT(1), 1)
    SHOW(copy, 3, IN(-0.0), 0, OUT(1, 2, 3), 1) SHOW(copy, 1, IN(5), 1, OUT(1, 2), 0) SHOW(swap, 1, OUT(5), 0, OUT(1), 0)
    SHOW(rot, 1, OUT(inf), 1, OUT(2), 1, IN(1), IN(0)) SHOW(rot, 1, OUT(1), 0, OUT(2), 0, IN(2), IN(3))
    SHOW(rotm, 1, OUT(inf), 1, OUT(2), 1, IN(-2, nan_, nan_, nan_, nan_)) SHOW(rotm, 1, OUT(1), 1, OUT(2), 1, IN(0, nan_, 3, 4, nan_))
    SHOW(rotm, 1, OUT(1), 1, OUT(2), 1, IN(1, 2, nan_, nan_, 5)) SHOW(rotm, 1, OUT(1), 1, OUT(2), 1, IN(2, 2, 3, 4, 5))
    SHOW(rotm, 1, OUT(1), 1, OUT(2), 1, IN(-3, 2, 3, 4, 5)) SHOW(rotm, 1, OUT(1), 1, OUT(2), 1, IN(0.5, 2, 3, 4, 5))
}

template <class T> void matrices() {
    LIMITS;
    SHOW(gemv, N, 2, 0, IN(1), IN(1), 2, IN(1), 1, IN(3), OUT(1, 2), 1) SHOW(gemv, TR, 0, 2, IN(1), IN(1), 1, IN(1), 1, IN(0), OUT(1, 2), 1)
    SHOW(gemv, N, 1, 1, IN(1), IN(inf), 1, IN(0), 1, IN(0), OUT(1), 1)
    SHOW(gemv, N, 1, 1, IN(big), IN(small), 1, IN(big), 1, IN(0), OUT(1), 1) SHOW(gemv, N, 1, 1, IN(1), IN(tiny), 1, IN(3), 1, IN(0), OUT(1), 1)
    SHOW(ger, 1, 1, IN(1), IN(inf), 1, IN(0), 1, OUT(1), 1) SHOW(syr, LOWER, 2, IN(1), IN(0, inf), 1, OUT(1, 2, 3, 4), 2)
    SHOW(trsv, LOWER, N, GIVEN, 2, IN(0, 1, 9, 1), 2, OUT(1, 1), 1) SHOW(trsv, LOWER, N, GIVEN, 2, IN(0, 1, 9, 1), 2, OUT(0, 1), 1)
    SHOW(trsv, LOWER, N, GIVEN, 2, IN(1, 1, 9, 1), 2, OUT(1, inf), 1)
    SHOW(trsm, LEFT, LOWER, N, GIVEN, 1, 1, IN(1), IN(most), 1, OUT(most), 1)
    SHOW(trsm, LEFT, LOWER, N, GIVEN, 2, 1, IN(1), IN(1, 1, 9, 0), 2, OUT(1, 2), 2) SHOW(trsm, LEFT, LOWER, N, GIVEN, 2, 1, IN(1), IN(1, 1, 9, 1), 2, OUT(1, inf), 2)
    SHOW(trsm, LEFT, LOWER, N, GIVEN, 2, 1, IN(1), IN(small, 1, 9, small), 2, OUT(small, 1), 2)
    SHOW(trsm, RIGHT, UPPER, N, GIVEN, 1, 2, IN(1), IN(1, 9, 1, 1), 2, OUT(1, nan_), 1) SHOW(trmm, LEFT, LOWER, N, GIVEN, 2, 1, IN(1), IN(1, 1, 9, 1), 2, IN(1, inf), 2, OUT(9, 9), 2)
    SHOW(gemm, N, N, 1, 1, 0, IN(nan_), nullptr, 1, nullptr, 1, IN(2), OUT(3), 1) SHOW(gemm, N, N, 1, 1, 0, IN(1), nullptr, 1, nullptr, 1, IN(0), OUT(nan_), 1)
    SHOW(gemm, N, N, 1, 1, 1, IN(1), IN(tiny), 1, IN(3), 1, IN(0), OUT(3), 1) SHOW(gemm, N, N, 1, 1, 1, IN(1), IN(inf), 1, IN(0), 1, IN(1), OUT(3), 1)
    SHOW(gemm, N, N, 1, 1, 1, IN(small), IN(big), 1, IN(big), 1, IN(0), OUT(3), 1) SHOW(syrk, LOWER, N, 1, 0, IN(1), nullptr, 1, IN(2), OUT(3), 1)
    SHOW(gemmStridedBatched, N, N, 1, 1, 1, IN(1), IN(2), 1, 0, IN(3), 1, 0, IN(0), OUT(9), 1, 0, 1)
    SHOW(gemmStridedBatched, N, N, 1, 1, 1, IN(1), IN(2), 1, 0, IN(3), 1, 0, IN(0), OUT(9), 1, 0, 2)
    SHOW(geam, N, N, 1, 1, IN(0), nullptr, 1, IN(0), nullptr, 1, OUT(nan_), 1)
}

template <class T> void mistakes() {
    T *x = Line<T>().repeated(64, 1), *y = x + 16, *z = x + 32, one = 1, zero = 0;
    SHOW(gemm, N, N, 1, 1, 1, IN(0), nullptr, 1, nullptr, 1, IN(2), OUT(3), 1)
    SHOW(gemv, N, 0, 1, &one, x, 0, y, 1, &one, z, 1) SHOW(gemv, N, 2, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(gemv, N, -1, 1, &one, x, 1, y, 1, &one, z, 1)
    SHOW(gemv, N, 1, 1, &one, x, 1, y, 0, &one, z, 1) SHOW(gemv, N, 1, 1, &one, x, 1, y, 1, &one, z, 0)
    SHOW(gemv, N, 2, 0, &one, x, 1, y, 1, &one, z, 1) SHOW(gemv, N, 0, 0, &one, x, 1, y, 0, &one, z, 1)
    SHOW(gbmv, N, 2, 2, 1, 1, &one, x, 2, y, 1, &one, z, 1) SHOW(gbmv, N, 2, 2, -1, 1, &one, x, 2, y, 1, &one, z, 1) SHOW(sbmv, LOWER, 2, 1, &one, x, 1, y, 1, &one, z, 1)
    SHOW(symv, FULL, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(symv, LOWER, 0, &one, x, 0, y, 1, &one, z, 1) SHOW(spmv, LOWER, 1, &one, x, y, 0, &one, z, 1)
    SHOW(trmv, LOWER, N, GIVEN, 0, x, 0, y, 1) SHOW(trsv, LOWER, N, GIVEN, 0, x, 0, y, 1) SHOW(trsv, LOWER, N, cublasDiagType_t(2), 1, x, 1, y, 1)
    SHOW(tbsv, LOWER, N, GIVEN, 2, 1, x, 1, y, 1) SHOW(tpsv, LOWER, N, GIVEN, 1, x, y, 0) SHOW(ger, 0, 1, &one, x, 1, y, 1, z, 0) SHOW(ger, 1, 1, &one, x, 0, y, 1, z, 1)
    SHOW(syr, LOWER, 0, &one, x, 1, z, 0) SHOW(syr2, LOWER, 0, &one, x, 1, y, 1, z, 0) SHOW(syr, FULL, 1, &one, x, 1, z, 1) SHOW(spr2, LOWER, 1, &one, x, 1, y, 0, z)
    SHOW(gemm, N, N, 0, 1, 1, &one, x, 0, y, 1, &one, z, 1) SHOW(gemm, N, N, 0, 1, 1, &one, x, 1, y, 1, &one, z, 0) SHOW(gemm, N, N, 1, 1, 0, &one, x, 1, y, 0, &one, z, 1)
    SHOW(gemm, N, N, 2, 0, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(gemm, N, TR, 1, 2, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(gemm, N, N, 1, 1, -1, &one, x, 1, y, 1, &one, z, 1)
    SHOW(gemm, CUBLAS_OP_CONJG, N, 1, 1, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(gemm, N, N, 0, 0, 0, nullptr, nullptr, 1, nullptr, 1, nullptr, nullptr, 1)
    SHOW(gemmStridedBatched, N, N, 1, 1, 1, &one, x, 1, 1, y, 1, 1, &one, z, 1, 1, -1) SHOW(gemmStridedBatched, N, N, 1, 1, 0, &one, x, 1, 1, y, 0, 1, &one, z, 1, 1, 2)
    SHOW(gemmBatched, N, N, 1, 1, 1, &one, nullptr, 1, nullptr, 1, &one, nullptr, 1, 0) SHOW(symm, LEFT, LOWER, 0, 1, &one, x, 0, y, 0, &one, z, 0)
    SHOW(symm, cublasSideMode_t(2), LOWER, 1, 1, &one, x, 1, y, 1, &one, z, 1) SHOW(syrk, FULL, N, 1, 1, &one, x, 1, &one, z, 1) SHOW(syrk, LOWER, TR, 1, 0, &one, x, 0, &one, z, 1)
    SHOW(syr2k, LOWER, TR, 1, 0, &one, x, 1, y, 0, &one, z, 1) SHOW(trmm, LEFT, LOWER, N, GIVEN, 0, 1, &one, x, 0, y, 0, z, 0) SHOW(trsm, LEFT, LOWER, N, GIVEN, 0, 1, &one, x, 0, y, 0)
    SHOW(trsm, LEFT, FULL, N, GIVEN, 1, 1, &one, x, 1, y, 1) SHOW(trmm, LEFT, LOWER, N, GIVEN, 2, 2, &one, x, 2, y, 2, y, 3)
    SHOW(geam, TR, N, 2, 2, &one, x, 2, &one, y, 2, x, 2) SHOW(geam, N, TR, 2, 2, &one, x, 2, &one, y, 2, y, 2) SHOW(geam, N, N, 2, 2, &one, x, 2, &one, y, 2, x, 3)
    SHOW(geam, N, TR, 2, 2, &one, x, 2, &zero, y, 2, y, 2) SHOW(geam, N, N, 2, 2, &one, x, 2, &zero, y, 1, z, 2) SHOW(geam, N, N, 2, 2, &zero, x, 1, &one, y, 2, z, 2)
    SHOW(geam, N, N, 0, 2, &one, x, 0, &one, y, 0, z, 0) SHOW(geam, N, N, 2, 2, &one, x, 2, &zero, y, 3, y, 2)
}

static void settings() {
    float *x = Line<float>().repeated(64, 1), host[8] = {}, one = 1;
    int value = 0;
    STATUS(cublasSetPointerMode(h, cublasPointerMode_t(2))) STATUS(cublasSetAtomicsMode(h, cublasAtomicsMode_t(2)))
    for (int mode : {1, 2, 3, 4, 5, 8, 9, 12, 16, 17, 18, 19, 20, 24, 32, -1, 0}) printf("math mode %d: %d\n", mode, cublasSetMathMode(h, cublasMath_t(mode)));
    STATUS(cublasSetWorkspace(h, x + 1, 64)) STATUS(cublasSetWorkspace(h, nullptr, 64)) STATUS(cublasSetWorkspace(h, x, 0)) STATUS(cublasSetStream(h, nullptr))
    STATUS(cublasGetProperty(libraryPropertyType(3), &value)) STATUS(cublasSscal(nullptr, 4, &one, x, 1))
    for (int status = 0; status < 18; status++) puts(cublasGetStatusName(cublasStatus_t(status)));
    STATUS(cublasSetVector(2, 4, host, 0, x, 1)) STATUS(cublasSetVector(2, 4, host, 1, x, -1)) STATUS(cublasSetVector(0, 4, nullptr, 1, nullptr, 1))
    STATUS(cublasSetVector(-1, 4, host, 1, x, 1)) STATUS(cublasSetVector(2, 0, host, 1, x, 1)) STATUS(cublasSetVector(0, 4, host, 0, x, 0))
    STATUS(cublasSetMatrix(2, 2, 4, host, 1, x, 2)) STATUS(cublasSetMatrix(2, 1, 4, host, 1, x, 1)) STATUS(cublasGetMatrix(0, 2, 4, x, 0, host, 0))
    STATUS(cublasGetMatrix(0, 2, 4, x, 1, host, 1)) STATUS(cublasGetMatrix(-1, 2, 4, x, 1, host, 1))
    cudaGetLastError();
#define GEMM_EX(compute, algorithm) cublasGemmEx(h, N, N, 1, 1, 1, &one, x, CUDA_R_32F, 1, x, CUDA_R_32F, 1, &one, x + 4, CUDA_R_32F, 1, cublasComputeType_t(compute), cublasGemmAlgo_t(algorithm))
    for (int compute : {0, 1, 64, 68, 69, 70, 72, 74, 75, 76, 77, 78, 79, 99}) printf("compute type %d: %d\n", compute, GEMM_EX(compute, -1));
    for (int algorithm : {-2, 0, 23, 24, 99, 115, 116, 999}) printf("algorithm %d: %d\n", algorithm, GEMM_EX(68, algorithm));
    cudaDeviceSynchronize();
}

// With its scalars on the device no call waits for the stream, and each sees what the stream has made of them by then.
static void calls_do_not_wait() {
    static std::atomic<bool> is_open, gave_up;
    Line<float> line;
    static float *scalar = OUT(9, 9), **list;
    float *a = IN(2, 1, 1, 2), *x = OUT(3, 4), *c = OUT(1, 2, 3, 4), *results = OUT(9, 9, 3, 4, 9, 9), *modified = OUT(3, 2, 5, 1, 0, 0, 0, 0, 0);
    cudaMallocManaged(&list, 3 * sizeof *list);
    list[0] = list[1] = a, list[2] = c;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cublasSetStream(h, stream);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    int status = 0;
    for (bool is_held : {false, true}) { // the first round loads the kernels
        is_open = !is_held;
        cudaLaunchHostFunc(stream, [](void *) {
            for (int i = 0; !is_open && !(gave_up = i > 20000); i++) usleep(1000);
            scalar[0] = 0.5f, scalar[1] = 0.25f;
        }, nullptr);
        status |= cublasSaxpy(h, 2, scalar, a, 1, x, 1) | cublasSrot(h, 1, x, 1, x + 1, 1, scalar, scalar + 1);
        status |= cublasSgemv(h, N, 2, 2, scalar, a, 2, a, 1, scalar + 1, x, 1);
        status |= cublasSnrm2(h, 2, x, 1, results);
        status |= cublasSdot(h, 0, x, 1, x, 1, results + 1) | cublasSrotg(h, results + 2, results + 3, results + 4, results + 5);
        status |= cublasSrotmg(h, modified, modified + 1, modified + 2, modified + 3, modified + 4);
        status |= cublasSgemm(h, N, N, 2, 2, 2, scalar, a, 2, a, 2, scalar + 1, c, 2);
        status |= cublasSgemmBatched(h, N, N, 2, 2, 2, scalar, list, 2, list + 1, 2, scalar + 1, list + 2, 2, 1);
        status |= cublasSsymm(h, LEFT, LOWER, 2, 2, scalar, a, 2, a, 2, scalar + 1, c, 2);
        status |= cublasSsyrk(h, LOWER, N, 2, 2, scalar, a, 2, scalar + 1, c, 2);
        status |= cublasStrmm(h, LEFT, LOWER, N, GIVEN, 2, 2, scalar, a, 2, c, 2, c, 2);
        status |= cublasStrsm(h, LEFT, LOWER, N, GIVEN, 2, 2, scalar + 1, a, 2, c, 2);
        is_open = true;
        cudaDeviceSynchronize();
        if (!is_held) scalar[0] = scalar[1] = 9;
    }
    line.print(gave_up ? "a call waited" : "no call waited", status);
}

template <class T> void all() {
    reductions<T>(), rotations<T>(), vectors<T>(), matrices<T>();
    puts("with scalars on the device:");
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    rotations<T>(), vectors<T>(), matrices<T>();
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
}

int main() {
    if (cublasCreate(&h)) return 1;
    all<float>(), all<double>();
    mistakes<float>();
    settings();
    calls_do_not_wait();
}

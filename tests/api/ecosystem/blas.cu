// Each routine against its definition, with options drawn at random, and on only the elements that it owns.
// `blas [PLUG-IN [TRIALS]]`; see owned.cuh.
#include "owned.cuh"

#include <cublas_v2.h>
#include <functional>
#include <list>
#include <optional>
#include <random>

static cublasHandle_t h;
static std::minstd_rand dice;
template <class V> V one_of(std::initializer_list<V> values) { return values.begin()[dice() / 16 % values.size()]; }
template <class T, class S, class D> auto pick(S single, D other) {
    if constexpr (sizeof(T) == 4) return single; else return other;
}

// An entry's place in memory, if it has one.
constexpr long ABSENT = -1, UNIT = -2;
using Places = std::function<long(int, int)>;
enum Storage { FULL, BANDED, PACKED };

template <class T> struct Matrix {
    Owned<T> *memory;
    int rows, columns;
    Places place;
    int ld;
    operator T *() const { return memory->at; }
    std::optional<double> operator()(int i, int j) const {
        long at = place(i, j);
        return at == ABSENT ? std::optional<double>() : at == UNIT ? 1 : (*memory)[at];
    }
    Matrix flipped(bool flips = true) const {
        return flips ? Matrix{memory, columns, rows, [place = place](int i, int j) { return place(j, i); }, ld} : *this;
    }
    Matrix mirrored() const {
        return {memory, rows, columns, [place = place](int i, int j) { return std::max(place(i, j), place(j, i)); }, ld};
    }
    Matrix part(int first, int count) const {
        return {memory, rows, count, [=, place = place](int i, int j) { return place(i, first + j); }, ld};
    }
    template <class Action> void each(Action action) const {
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < rows; i++)
                if (place(i, j) >= 0) action(i, j, (*memory)[place(i, j)]);
    }
};

template <class T> struct Trial {
    using M = Matrix<T>;
    const int m = one_of({1, 5, 37, 64}), n = one_of({1, 6, 32, 67}), k = one_of({0, 1, 13, 64});
    const int length = one_of({1, 300, 1024, 9001}), below = one_of({0, 0, 2, 70}), above = one_of({0, 3});
    const int incx = one_of({1, 1, 3, -1, -2}), incy = one_of({1, 1, 2, -3}), padding = one_of({0, 0, 3, 4});
    const cublasFillMode_t uplo = one_of({CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER});
    const cublasOperation_t op = one_of({CUBLAS_OP_N, CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C}), other = one_of({CUBLAS_OP_N, CUBLAS_OP_T});
    const cublasSideMode_t side = one_of({CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT});
    const cublasDiagType_t diag = one_of({CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT});
    const bool on_device = one_of({false, true}), has_infinity = one_of({false, false, false, true});
    const T a = one_of<T>({1.5, 1.5, 1, -2, 0}), b = one_of<T>({0.5, 1, 0});
    // An alpha of 0 keeps only some of NVIDIA's routines from reading what it multiplies.
    const int spared = a ? READ : NO_RIGHTS, spared_by_host = on_device ? READ : spared;
    const int output = b ? READ_WRITE : WRITE, order = side ? n : m;
    std::list<Owned<T>> memories;
    const T *alpha = scalars({a}), *beta = scalars({b});
    int status = 0;

    Owned<T> &memory(long lead) { return memories.emplace_back(lead); }
    T *scalars(std::vector<T> values) {
        Owned<T> &owned = memory(1);
        for (size_t i = 0; i < values.size(); i++) owned.own(i, READ, values[i]);
        return on_device ? owned.upload() : kept.emplace_back(values).data();
    }
    static inline std::list<std::vector<T>> kept;

    M matrix(int rows, int columns, int ld, int rights, Places place) {
        M made{&memory(one_of({0, 0, 1, 6})), rows, columns, place, ld};
        made.memory->own(0, NO_RIGHTS, 0);
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < rows; i++)
                if (place(i, j) >= 0) made.memory->own(place(i, j), rights, (int(dice() / 16 % 128) - 63.5) / 64);
        return made;
    }
    M vector(int count, int step, int rights) {
        return matrix(count, 1, step, rights, [=](int i, int) { return (step < 0 ? i + 1L - count : i) * step; });
    }
    // As op(A).
    M general(int rows, int columns, int rights, bool flips = false) {
        if (flips) return general(columns, rows, rights).flipped();
        long ld = std::max(rows, 1) + padding;
        return matrix(rows, columns, ld, rights, [=](int i, int j) { return i + j * ld; });
    }
    M band(int rows, int columns, int under, int over, int rights, bool is_unit = false) {
        long ld = under + over + 1 + padding;
        return matrix(rows, columns, ld, rights, [=](int i, int j) {
            return i - j > under || j - i > over ? ABSENT : is_unit && i == j ? UNIT : over + i - j + j * ld;
        });
    }
    M triangle(Storage storage, long size, int rights, bool is_unit = false) {
        if (storage == BANDED) return band(size, size, uplo ? 0 : below, uplo ? below : 0, rights, is_unit);
        long ld = size + padding;
        return matrix(size, size, ld, rights, [=, upper = uplo](int i, int j) {
            if (upper ? i > j : i < j) return ABSENT;
            if (is_unit && i == j) return UNIT;
            return i + (storage == FULL ? j * ld : upper ? j * (j + 1) / 2 : j * (2 * size - j - 1) / 2);
        });
    }
    // One that is well conditioned.
    M solvable(Storage storage, int size, int rights) {
        M made = triangle(storage, size, rights, diag);
        made.each([&](int i, int j, double &value) { value = T(i == j ? 2 + value : value / 16); });
        return made.flipped(op);
    }
    // An infinity must reach only the results that depend on it.
    M spiked(M x) {
        if (has_infinity && a) x.each([&](int i, int j, double &value) { value *= i == x.rows / 2 && j == x.columns / 2 ? INFINITY : 1; });
        return x;
    }

    void upload() {
        for (Owned<T> &owned : memories)
            if (!owned.at) owned.upload();
        cublasSetPointerMode(h, cublasPointerMode_t(on_device));
    }
    // c = factor * (the sum of the products) + kept * c
    void expect(M c, double factor, std::vector<std::pair<M, M>> products, double kept) {
        std::vector<double> results;
        c.each([&](int i, int j, double &value) {
            double sum = 0;
            for (auto &[left, right] : products)
                for (int l = 0; factor && l < left.columns; l++)
                    if (auto first = left(i, l), second = right(l, j); first && second) sum += *first * *second;
            results.push_back(factor * sum + (kept ? kept * value : 0));
        });
        c.each([next = results.begin()](int, int, double &value) mutable { value = *next++; });
    }
    std::pair<M, M> sided(M square, M rectangle) { return side ? std::pair(rectangle, square) : std::pair(square, rectangle); }
    // Makes x a right-hand side, and gives what restores it, scaled, to the solution.
    auto pose(M x, std::pair<M, M> product, double factor) {
        std::vector<double> solution = x.memory->want;
        if (factor) expect(x, 1, {product}, 0);
        return [=] { x.each([&](int i, int j, double &value) { value = factor ? factor * solution[x.memory->lead + x.place(i, j)] : 0; }); };
    }
    template <class R, class Call> void reduce(double want, Call call) {
        R host[3] = {-1, -1, -1}, *result = host;
        upload();
        if (on_device) cudaMalloc(&result, sizeof host), cudaMemcpy(result, host, sizeof host, cudaMemcpyHostToDevice);
        status |= call(result + 1);
        if (on_device) cudaMemcpy(host, result, sizeof host, cudaMemcpyDeviceToHost), cudaFree(result);
        if (host[0] != -1 || host[2] != -1 || !(fabs(host[1] - want) <= tolerance() * (1 + fabs(want))))
            status |= !!printf("%.9g, not %.9g", double(host[1]), want);
    }
    double tolerance() { return sizeof(T) == 4 ? 2e-5 : 1e-13; }
    bool passed() {
        bool holds = !status || !printf(" status %d", status);
        for (Owned<T> &owned : memories) holds = holds && owned.holds(tolerance());
        return holds;
    }

#define NAMED(name) pick<T>(cublasS##name, cublasD##name)
#define CALL(name, ...) (upload(), status |= NAMED(name)(h, __VA_ARGS__))
#define WITH_STEP(x) x, x.ld
#define PAIRS(x_rights, y_rights) M x = vector(length, incx, x_rights), y = vector(length, incy, y_rights)
#define EACH_PAIR(...) x.each([&](int i, int, double &X) { double &Y = (*y.memory)[y.place(i, 0)]; __VA_ARGS__; })

    void axpy() { PAIRS(spared, READ_WRITE); CALL(axpy, length, alpha, WITH_STEP(x), WITH_STEP(y)); EACH_PAIR(Y += a ? a * X : 0); }
    void copy() { PAIRS(READ, WRITE); CALL(copy, length, WITH_STEP(x), WITH_STEP(y)); EACH_PAIR(Y = X); }
    void swap() { PAIRS(READ_WRITE, READ_WRITE); spiked(x); CALL(swap, length, WITH_STEP(x), WITH_STEP(y)); EACH_PAIR(std::swap(X, Y)); }
    void scal() { PAIRS(READ_WRITE, NO_RIGHTS); CALL(scal, length, alpha, WITH_STEP(x)); EACH_PAIR((void)Y, X *= incx > 0 ? a : 1); }
    void rot() {
        PAIRS(READ_WRITE, READ_WRITE);
        CALL(rot, length, WITH_STEP(x), WITH_STEP(y), alpha, beta);
        EACH_PAIR(std::tie(X, Y) = std::pair(a * X + b * Y, a * Y - b * X));
    }
    void rotm() {
        PAIRS(READ_WRITE, READ_WRITE);
        T flag = one_of({-2, -1, 0, 1}), *param = scalars({flag, 2, 3, 4, 5});
        std::vector<double> by = flag == -2 ? std::vector<double>{1, 0, 0, 1} : flag == -1 ? std::vector<double>{2, 3, 4, 5}
                                 : flag == 0 ? std::vector<double>{1, 3, 4, 1} : std::vector<double>{2, -1, 1, 5};
        CALL(rotm, length, WITH_STEP(x), WITH_STEP(y), param);
        EACH_PAIR(std::tie(X, Y) = std::pair(by[0] * X + by[2] * Y, by[1] * X + by[3] * Y));
    }
    void dot() {
        PAIRS(READ, READ);
        double sum = 0;
        EACH_PAIR(sum += X * Y);
        reduce<T>(sum, [&](T *result) { return NAMED(dot)(h, length, WITH_STEP(x), WITH_STEP(y), result); });
    }
    void norms() {
        M x = vector(length, abs(incx), READ);
        double sum = 0, squares = 0;
        int most = 0, least = 0;
        x.each([&](int i, int, double &value) {
            sum += fabs(value), squares += value * value;
            if (fabs(value) > fabs(*x(most, 0))) most = i;
            if (fabs(value) < fabs(*x(least, 0))) least = i;
        });
        reduce<T>(sum, [&](T *result) { return NAMED(asum)(h, length, WITH_STEP(x), result); });
        reduce<T>(sqrt(squares), [&](T *result) { return NAMED(nrm2)(h, length, WITH_STEP(x), result); });
        reduce<int>(most + 1, [&](int *result) { return pick<T>(cublasIsamax, cublasIdamax)(h, length, WITH_STEP(x), result); });
        reduce<int>(least + 1, [&](int *result) { return pick<T>(cublasIsamin, cublasIdamin)(h, length, WITH_STEP(x), result); });
    }

#define TIMES_VECTOR(name, matrix, ...)                                                                                \
    void name() {                                                                                                      \
        M A = matrix, x = spiked(vector(A.columns, incx, READ)), y = vector(A.rows, incy, output);                    \
        CALL(name, __VA_ARGS__, WITH_STEP(x), beta, WITH_STEP(y));                                                     \
        expect(y, a, {{A, x}}, b);                                                                                     \
    }
    TIMES_VECTOR(gemv, general(m, n, spared_by_host).flipped(op), op, m, n, alpha, WITH_STEP(A))
    TIMES_VECTOR(gbmv, band(m, n, below, above, READ).flipped(op), op, m, n, below, above, alpha, WITH_STEP(A))
    TIMES_VECTOR(symv, triangle(FULL, n, READ).mirrored(), uplo, n, alpha, WITH_STEP(A))
    TIMES_VECTOR(sbmv, triangle(BANDED, n, READ).mirrored(), uplo, n, below, alpha, WITH_STEP(A))
    TIMES_VECTOR(spmv, triangle(PACKED, n, READ).mirrored(), uplo, n, alpha, A)
#define TRIANGULAR(multiply, solve, storage, ...)                                                                      \
    void multiply() {                                                                                                  \
        M A = triangle(storage, n, READ, diag).flipped(op), x = vector(n, incx, READ_WRITE);                           \
        if (storage == BANDED) spiked(x); /* NVIDIA's others multiply by the zeros of a tile */                        \
        CALL(multiply, uplo, op, diag, n, __VA_ARGS__, WITH_STEP(x));                                                  \
        expect(x, 1, {{A, x}}, 0);                                                                                     \
    }                                                                                                                  \
    void solve() {                                                                                                     \
        M A = solvable(storage, n, READ), x = vector(n, incx, READ_WRITE);                                             \
        auto solved = pose(x, {A, x}, 1);                                                                              \
        CALL(solve, uplo, op, diag, n, __VA_ARGS__, WITH_STEP(x));                                                     \
        solved();                                                                                                      \
    }
    TRIANGULAR(trmv, trsv, FULL, WITH_STEP(A))
    TRIANGULAR(tbmv, tbsv, BANDED, below, WITH_STEP(A))
    TRIANGULAR(tpmv, tpsv, PACKED, A)
#define UPDATE(name, matrix, products, ...)                                                                            \
    void name() {                                                                                                      \
        M A = matrix, x = vector(A.rows, incx, spared_by_host), y = vector(n, incy, spared_by_host);                   \
        CALL(name, __VA_ARGS__);                                                                                       \
        expect(A, a, products, 1);                                                                                     \
    }
#define OUTER(x, y) std::pair(x, y.flipped())
#define BOTH_WAYS(x, y) (std::vector{OUTER(x, y), OUTER(y, x)})
    UPDATE(ger, general(m, n, READ_WRITE), {OUTER(x, y)}, m, n, alpha, WITH_STEP(x), WITH_STEP(y), WITH_STEP(A))
    UPDATE(syr, triangle(FULL, n, READ_WRITE), {OUTER(x, x)}, uplo, n, alpha, WITH_STEP(x), WITH_STEP(A))
    UPDATE(spr, triangle(PACKED, n, READ_WRITE), {OUTER(x, x)}, uplo, n, alpha, WITH_STEP(x), A)
    UPDATE(syr2, triangle(FULL, n, READ_WRITE), BOTH_WAYS(x, y), uplo, n, alpha, WITH_STEP(x), WITH_STEP(y), WITH_STEP(A))
    UPDATE(spr2, triangle(PACKED, n, READ_WRITE), BOTH_WAYS(x, y), uplo, n, alpha, WITH_STEP(x), WITH_STEP(y), A)

    void gemm() {
        M A = general(m, k, spared_by_host, op), B = spiked(general(k, n, spared_by_host, other)), C = general(m, n, output);
        auto type = pick<T>(CUDA_R_32F, CUDA_R_64F);
        if (diag)
            CALL(gemm, op, other, m, n, k, alpha, WITH_STEP(A), WITH_STEP(B), beta, WITH_STEP(C));
        else
            upload(), status |= cublasGemmEx(h, op, other, m, n, k, alpha, (T *)A, type, A.ld, (T *)B, type, B.ld, beta, (T *)C, type, C.ld,
                                             pick<T>(CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F), CUBLAS_GEMM_DEFAULT);
        expect(C, a, {{A, B}}, b);
    }
    // B is the same in each product, and C runs forwards or backwards.
    void gemmStridedBatched() {
        M A = general(op ? k : m, 3 * (op ? m : k), spared_by_host), B = general(k, n, spared_by_host, other), C = general(m, 3 * n, output);
        long long step = n * C.ld, first = incy < 0 ? 2 : 0, way = incy < 0 ? -1 : 1;
        CALL(gemmStridedBatched, op, other, m, n, k, alpha, WITH_STEP(A), A.ld * A.columns / 3, WITH_STEP(B), 0, beta,
             (T *)C + first * step, C.ld, way * step, 3);
        for (int i = 0; i < 3; i++) expect(C.part((first + way * i) * n, n), a, {{A.part(i * A.columns / 3, A.columns / 3).flipped(op), B}}, b);
    }
    void gemmBatched() {
        std::vector<M> parts;
        for (int i = 0; i < 3; i++) parts.insert(parts.end(), {general(m, k, READ, op), general(k, n, READ, other), general(m, n, output)});
        upload();
        T *pointers[9], **list;
        for (int i = 0; i < 9; i++) pointers[i] = parts[i % 3 * 3 + i / 3];
        cudaMalloc(&list, sizeof pointers);
        cudaMemcpy(list, pointers, sizeof pointers, cudaMemcpyHostToDevice);
        CALL(gemmBatched, op, other, m, n, k, alpha, list, parts[0].ld, list + 3, parts[1].ld, beta, list + 6, parts[2].ld, 3);
        cudaFree(list);
        for (int i = 0; i < 9; i += 3) expect(parts[i + 2], a, {{parts[i], parts[i + 1]}}, b);
    }
    void symm() {
        M A = triangle(FULL, order, READ).mirrored(), B = spiked(general(m, n, READ)), C = general(m, n, output);
        CALL(symm, side, uplo, m, n, alpha, WITH_STEP(A), WITH_STEP(B), beta, WITH_STEP(C));
        expect(C, a, {sided(A, B)}, b);
    }
    void syrk() {
        M A = general(n, k, READ, op), C = triangle(FULL, n, output);
        CALL(syrk, uplo, op, n, k, alpha, WITH_STEP(A), beta, WITH_STEP(C));
        expect(C, a, {OUTER(A, A)}, b);
    }
    void syr2k() {
        M A = general(n, k, READ, op), B = general(n, k, READ, op), C = triangle(FULL, n, output);
        CALL(syr2k, uplo, op, n, k, alpha, WITH_STEP(A), WITH_STEP(B), beta, WITH_STEP(C));
        expect(C, a, BOTH_WAYS(A, B), b);
    }
    void trmm() {
        bool is_in_place = other;
        M A = triangle(FULL, order, READ, diag).flipped(op), B = general(m, n, READ | (is_in_place ? WRITE : 0));
        M C = is_in_place ? B : general(m, n, WRITE);
        CALL(trmm, side, uplo, op, diag, m, n, alpha, WITH_STEP(A), WITH_STEP(B), WITH_STEP(C));
        expect(C, a, {sided(A, B)}, 0);
    }
    void trsm() {
        M A = solvable(FULL, order, READ), B = general(m, n, READ | WRITE);
        auto solved = pose(B, sided(A, B), a);
        CALL(trsm, side, uplo, op, diag, m, n, alpha, WITH_STEP(A), WITH_STEP(B));
        solved();
    }
    void geam() {
        bool is_in_place = !other && diag;
        M A = general(m, n, spared, op), B = general(m, n, (b ? READ : 0) | (is_in_place ? WRITE : 0), other);
        M C = is_in_place ? B : general(m, n, WRITE);
        CALL(geam, op, other, m, n, alpha, WITH_STEP(A), beta, WITH_STEP(B), WITH_STEP(C));
        C.each([&](int i, int j, double &value) { value = (a ? a * *A(i, j) : 0) + (b ? b * *B(i, j) : 0); });
    }
};

template <class T> int failures(const char *plug_in, int trials) {
#define ROW(name) {#name, &Trial<T>::name}
    static const std::pair<const char *, void (Trial<T>::*)()> routines[] = {
        ROW(axpy), ROW(copy), ROW(swap), ROW(scal), ROW(rot), ROW(rotm), ROW(dot), ROW(norms),
        ROW(gemv), ROW(gbmv), ROW(symv), ROW(sbmv), ROW(spmv), ROW(trmv), ROW(tbmv), ROW(tpmv), ROW(trsv), ROW(tbsv), ROW(tpsv),
        ROW(ger), ROW(syr), ROW(spr), ROW(syr2), ROW(spr2),
        ROW(gemm), ROW(gemmStridedBatched), ROW(gemmBatched), ROW(symm), ROW(syrk), ROW(syr2k), ROW(trmm), ROW(trsm), ROW(geam)};
    int count = !Owned<T>::watch(plug_in);
    for (auto [name, run] : routines)
        for (int i = 0; i < trials; i++) {
            Trial<T> t;
            (t.*run)();
            if (t.passed()) continue;
            count++;
            printf(": %c%s m=%d n=%d k=%d length=%d band=%d,%d inc=%d,%d uplo=%d op=%d,%d side=%d diag=%d on_device=%d infinity=%d alpha=%g beta=%g\n",
                   sizeof(T) == 4 ? 'S' : 'D', name, t.m, t.n, t.k, t.length, t.below, t.above, t.incx, t.incy, t.uplo, t.op, t.other, t.side,
                   t.diag, t.on_device, t.has_infinity, t.a, t.b);
        }
    return count;
}

__global__ void fill(float *values, float value) { values[threadIdx.x] = value; }

static bool keeps_to_its_stream() {
    float *x, host[4] = {0};
    cudaStream_t stream;
    cudaMalloc(&x, 66 * sizeof *x);
    cudaStreamCreate(&stream);
    cublasSetStream(h, stream);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    fill<<<1, 66>>>(x, 3); // the legacy stream comes before and after
    return !cublasSscal(h, 64, x + 64, x, 1) && !cublasSasum(h, 64, x, 1, x + 65) &&
           !cublasGetVector(2, sizeof *x, x + 64, 1, host, 2) && host[0] == 3 && host[2] == 576;
}

// NVIDIA's would crash or fault on the first three, and has the last.
static bool refuses_by_name() {
    float *x, host[4] = {0}, one = 1;
    cudaMalloc(&x, 66 * sizeof *x);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    return cublasSscal(h, 4, x, x, 1) == CUBLAS_STATUS_INVALID_VALUE && cublasSscal(h, 4, &one, host, 1) == CUBLAS_STATUS_INVALID_VALUE &&
           cublasSscal(h, 67, &one, x, 1) == CUBLAS_STATUS_INVALID_VALUE && cublasCsscal(h, 4, &one, (cuComplex *)x, 1) == CUBLAS_STATUS_NOT_SUPPORTED;
}

// Products this large take other kernels. B is the same in both, and the results are apart.
static bool a_large_batch_keeps_its_strides() {
    constexpr long N = 1536, SIZE = N * N, GAP = 64;
    float *a, *c, one = 1, zero = 0;
    cudaMallocManaged(&a, 2 * SIZE * sizeof *a);
    cudaMallocManaged(&c, (2 * SIZE + GAP) * sizeof *c);
    for (long i = 0; i < 2 * SIZE; i++) a[i] = 1 + i / SIZE, c[i] = -1;
    return !cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, a, N, SIZE, a, N, 0, &zero, c, N, SIZE + GAP, 2) &&
           !cudaDeviceSynchronize() && c[0] == N && c[SIZE] == -1 && c[SIZE + GAP] == 2 * N && c[2 * SIZE + GAP - 1] == 2 * N;
}

int main(int argc, char **argv) {
    if (cublasCreate(&h)) return 1;
    const char *plug_in = argc > 1 && *argv[1] ? argv[1] : nullptr;
    int trials = argc > 2 ? atoi(argv[2]) : 40, count = failures<float>(plug_in, trials);
    count += failures<double>(plug_in, trials);
    count += !plug_in && !a_large_batch_keeps_its_strides(); // too long to watch
    count += !keeps_to_its_stream();
    count += plug_in && !refuses_by_name();
    printf("%d failures\n", count + cublasDestroy(h));
}

// The complex products against their definition, in every form, and on only the elements that they own.
// `blas_complex [PLUG-IN]`; see owned.cuh.
#include "owned.cuh"

#include <complex>
#include <cublas_v2.h>
#include <random>

using Complex = std::complex<double>;
enum Form { PLAIN, TYPED, STRIDED, LISTED, BY_VECTOR, FORMS };

static cublasHandle_t handle;
static std::minstd_rand dice;
template <class V> V one_of(std::initializer_list<V> values) { return values.begin()[dice() / 16 % values.size()]; }

// A batch of op(A). With a negative step, it is a vector whose first element is the last in memory.
template <class T> struct Batch {
    Owned<T> memory{2};
    const int rows, columns, count, step;
    const cublasOperation_t op;
    const int ld = std::max(op ? columns : rows, 1) + one_of({0, 3});
    const long stride = long(ld) * (op ? rows : columns) + 1;
    void **list = nullptr;

    Batch(int rows, int columns, int count, cublasOperation_t op, int rights, int step = 1)
        : rows(rows), columns(columns), count(count), step(step), op(op) {
        for (int b = 0; b < count; b++)
            for (int i = 0; i < rows; i++)
                for (int j = 0; j < columns; j++)
                    for (int part : {0, 1}) memory.own(place(b, i, j) + part, rights, int(dice() % 9) - 4);
        memory.upload();
        cudaMallocManaged(&list, count * sizeof *list);
        for (int b = 0; b < count; b++) list[b] = memory.at + 2 * b * stride;
    }
    ~Batch() { cudaFree(list); }
    long place(int b, int i, int j) const {
        return 2 * (b * stride + (op ? j + i * ld : (step < 0 ? i + 1 - rows : i) * step + j * ld));
    }
    Complex operator()(int b, int i, int j) {
        return {memory[place(b, i, j)], memory[place(b, i, j) + 1] * (op == CUBLAS_OP_C ? -1 : 1)};
    }
};

template <class T, class Pair, class Gemm, class Strided, class Listed, class Gemv>
bool trial(Form form, Gemm gemm, Strided strided, Listed listed, Gemv gemv) {
    const bool by_vector = form == BY_VECTOR, on_device = one_of({false, true});
    const int m = one_of({1, 5, 37}), n = by_vector ? 1 : one_of({1, 6, 19}), k = one_of({by_vector ? 2 : 0, 1, 13, 32});
    const int count = form == STRIDED || form == LISTED ? 3 : 1;
    const Complex alpha = one_of<Complex>({{1.5, -2}, {0, 1}, 1, 0}), beta = one_of<Complex>({{0.5, 1}, {0, -1}, 1, 0});
    auto any_op = [] { return one_of({CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C}); };
    auto any_step = [=] { return by_vector ? one_of({1, 2, -3}) : 1; };
    Batch<T> a(m, k, count, any_op(), READ), b(k, n, count, by_vector ? CUBLAS_OP_N : any_op(), READ, any_step());
    Batch<T> c(m, n, count, CUBLAS_OP_N, beta != 0.0 ? READ_WRITE : WRITE, any_step());

    Pair on_host[] = {{T(alpha.real()), T(alpha.imag())}, {T(beta.real()), T(beta.imag())}}, *copy;
    cudaMalloc(&copy, sizeof on_host);
    cudaMemcpy(copy, on_host, sizeof on_host, cudaMemcpyHostToDevice);
    cublasSetPointerMode(handle, on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
    const Pair *scalars = on_device ? copy : on_host;
    Pair *A = (Pair *)a.memory.at, *B = (Pair *)b.memory.at, *C = (Pair *)c.memory.at;
    const cudaDataType type = sizeof(T) == 4 ? CUDA_C_32F : CUDA_C_64F;
    const int status =
        form == PLAIN   ? gemm(handle, a.op, b.op, m, n, k, scalars, A, a.ld, B, b.ld, scalars + 1, C, c.ld)
        : form == TYPED ? cublasGemmEx(handle, a.op, b.op, m, n, k, scalars, A, type, a.ld, B, type, b.ld, scalars + 1, C,
                                       type, c.ld, sizeof(T) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                                       CUBLAS_GEMM_DEFAULT)
        : form == STRIDED ? strided(handle, a.op, b.op, m, n, k, scalars, A, a.ld, a.stride, B, b.ld, b.stride,
                                    scalars + 1, C, c.ld, c.stride, count)
        : form == LISTED  ? listed(handle, a.op, b.op, m, n, k, scalars, (Pair **)a.list, a.ld, (Pair **)b.list, b.ld,
                                   scalars + 1, (Pair **)c.list, c.ld, count)
                          : gemv(handle, a.op, a.op ? k : m, a.op ? m : k, scalars, A, a.ld, B, b.step, scalars + 1, C, c.step);

    for (int each = 0; each < count; each++)
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                Complex sum = beta != 0.0 ? beta * c(each, i, j) : 0;
                for (int l = 0; l < k; l++) sum += alpha * a(each, i, l) * b(each, l, j);
                c.memory[c.place(each, i, j)] = sum.real(), c.memory[c.place(each, i, j) + 1] = sum.imag();
            }
    const bool holds = !status && c.memory.holds(0) && a.memory.holds(0) && b.memory.holds(0);
    if (!holds) printf(": form %d of %d x %d x %d, status %d\n", form, m, n, k, status);
    cudaFree(copy);
    return holds;
}

int main(int count, char **words) {
    if (cublasCreate(&handle)) return 1;
    int failures = 0;
    const char *plug_in = count > 1 ? words[1] : nullptr;
    failures += !Owned<float>::watch(plug_in);
    for (int i = 0; i < 20 * FORMS; i++)
        failures += !trial<float, cuComplex>(Form(i % FORMS), cublasCgemm, cublasCgemmStridedBatched, cublasCgemmBatched,
                                             cublasCgemv);
    failures += !Owned<double>::watch(plug_in);
    for (int i = 0; i < 4 * FORMS; i++)
        failures += !trial<double, cuDoubleComplex>(Form(i % FORMS), cublasZgemm, cublasZgemmStridedBatched,
                                                    cublasZgemmBatched, cublasZgemv);
    printf("%d failures\n", failures);
}

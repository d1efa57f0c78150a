// Plays NVIDIA's libraries, whose own functions must never run, except for those that only describe the library.
enum { RAN_NVIDIAS = -1 };

__attribute__((section(".nv_fatbin"))) const char kernels[] = "closed";

#define CLOSED(name)                                                                                                   \
    __attribute__((aligned(16))) int name(void) { return RAN_NVIDIAS; }
CLOSED(cublasCreate_v2)
CLOSED(cublasSetMatrix)
CLOSED(cublasGetVector)
CLOSED(cublasOfTomorrow)
CLOSED(cublasGetProperty)
CLOSED(cublas_wrapper_)
CLOSED(cusparseCreate)

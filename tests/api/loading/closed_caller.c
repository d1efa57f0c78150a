// Calls closed_library.c: with arguments on the stack, twice in a row, and by names that twinwarp lacks or leaves.
#include <stdio.h>

int cudaMalloc(void *pointer, size_t bytes);
int cublasCreate_v2(void *handle);
int cublasSetMatrix(int rows, int columns, int bytes, const void *from, int from_pitch, void *to, int to_pitch);
int cublasGetVector(int count, int bytes, const void *from, int from_step, void *to, int to_step);
int cublasOfTomorrow(void), cublasGetProperty(void), cublas_wrapper_(void), cusparseCreate(void);

int main(void) {
    int sent[] = {2, 7}, back[2] = {0};
    void *handle = NULL, *matrix = NULL;
    int status = cublasCreate_v2(&handle) | cudaMalloc(&matrix, 4 * sizeof(int));
    status |= cublasSetMatrix(1, 2, sizeof(int), sent, 1, matrix, 3);
    status |= cublasGetVector(2, sizeof(int), matrix, 3, back, 1);
    printf("status %d, values %d %d\n", status, back[0], back[1]);
    printf("lacking %d %d %d\n", cublasOfTomorrow(), cublasOfTomorrow(), cusparseCreate());
    printf("left alone %d %d\n", cublasGetProperty(), cublas_wrapper_());
}

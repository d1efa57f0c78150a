// The calls of the CUDA runtime that the libraries make as any program would.
#pragma once

#include "frontend-cuda/common/abi.h"

cuda_error cudaMalloc(void **pointer, size_t bytes);
cuda_error cudaFree(void *pointer);
cuda_error cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum direction direction, cuda_handle stream);
cuda_error cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                             size_t rows, enum direction direction, cuda_handle stream);
cuda_error cudaStreamSynchronize(cuda_handle stream);

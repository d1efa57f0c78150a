// The calls of CUDA that the libraries make as any program would.
#pragma once

#include "frontend-cuda/common/abi.h"

cuda_error cudaMalloc(void **pointer, size_t bytes);
cuda_error cudaFree(void *pointer);
cuda_error cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum direction direction, cuda_handle stream);
cuda_error cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                             size_t rows, enum direction direction, cuda_handle stream);
cuda_error cudaMemsetAsync(const void *to, int value, size_t bytes, cuda_handle stream);
cuda_error cudaStreamSynchronize(cuda_handle stream);
cuda_error cudaEventCreate(cuda_handle *event);
cuda_error cudaEventDestroy(cuda_handle event);
cuda_error cudaEventRecord(cuda_handle event, cuda_handle stream);
cuda_error cudaEventSynchronize(cuda_handle event);
cuda_error cudaEventElapsedTime(float *milliseconds, cuda_handle start, cuda_handle end);
cuda_error cuTensorMapEncodeTiled(void *map, unsigned type, unsigned rank, uint64_t address, const uint64_t *sizes,
                                  const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                                  unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill);

#pragma once

#define CUDART_VERSION 12080
// The helpers of NVIDIA's samples, which many programs copy, look for these two.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline __attribute__((always_inline))

#ifdef __CUDA__
#define __CUDACC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __managed__ _Pragma("GCC error \"clang has no __managed__ variables; use cudaMallocManaged\"")
// Without lines of its own, its instructions count on the line that calls it.
#define TW_DEVICE static __device__ __forceinline__ __attribute__((nodebug))
#else
#define __global__
#define __device__
#define __host__
#endif

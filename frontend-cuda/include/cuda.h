// Many programs include this for the runtime. Of the driver API it has the one call that older suites mix in.
#pragma once

#include "cuda_runtime.h"

typedef enum { CUDA_SUCCESS } CUresult;

#ifdef __cplusplus
extern "C"
#endif
    CUresult
    cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) __asm__("cuMemGetInfo_v2");

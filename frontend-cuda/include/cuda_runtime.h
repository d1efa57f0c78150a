// CUDA for `twinwarp cc`, which puts this before every file. It needs clang, and no CUDA toolkit.
#pragma once

#include "twinwarp/keywords.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#error "CUDA_API_PER_THREAD_DEFAULT_STREAM needs nvcc; pass cudaStreamPerThread as the stream"
#endif

// Device functions come before the C++ library's of the same names, which would otherwise serve both sides.
#ifdef __CUDA__
#include "twinwarp/math.h"
#endif

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "twinwarp/runtime_api.h"
#include "twinwarp/textures.h"

#ifdef __CUDA__
#include "twinwarp/atomics.h"
#include "twinwarp/intrinsics.h"
#include "twinwarp/texture_fetch.h"
#include "twinwarp/threads.h"
#ifdef __USE_FAST_MATH__
#include "twinwarp/fast_math.h"
#endif

#include <new>
#endif

// VkFFT, which writes and builds OpenCL kernels for one transform.
#pragma once

#include "libraries/call.h"
#include "libraries/fft/transform.h"

// For a route's core. NULL after a failure.
struct vkfft *vkfft_build(struct call *call, const struct route *route);
// An inverse real transform may overwrite its input. `scratch` is NULL if the route has none.
void vkfft_run(struct call *call, struct vkfft *vkfft, cl_mem input, cl_mem output, cl_mem scratch);
// Launches that are queued or captured keep what they need.
void vkfft_free(struct vkfft *vkfft);

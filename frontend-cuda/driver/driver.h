// The driver API. calls.def maps each of its names to a function: most to the runtime's own, and the rest to the files
// here, which translate. Every one runs within the frame of entry_points.c, which holds the runtime's lock.
#pragma once

#include "frontend-cuda/common/runtime.h"
#include "frontend-cuda/driver/abi.h"

#define DRIVER(name, ...) cuda_error driver_##name(__VA_ARGS__)

// The driver's nearest code to one of the runtime's.
cuda_error as_driver_error(cuda_error error);
// One that is not destroyed.
cuda_error find_context(cuda_handle key, struct device **context);
cuda_error translate_copy(const struct driver_copy *copy, struct copy_description *description);

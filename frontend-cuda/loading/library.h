// Code that a program loads at run time: the libraries of both APIs, and the driver API's modules.
#pragma once

#include "frontend-cuda/loading/module.h"

extern const struct handle_type module_type;

// Loads an image for one context or, without `home`, for all. The name is for messages.
cuda_error load_image(cuda_handle *result, struct bytes image, const char *name, struct device *home,
                      const struct jit *jit);
cuda_error load_memory(cuda_handle *result, const void *image, struct device *home, struct jit_options options);
cuda_error load_file(cuda_handle *result, const char *path, struct device *home, struct jit_options options);
// As map_file, but it reports a failure. An empty file gives nothing, and is no failure.
cuda_error map_code_file(const char *path, struct bytes *file);

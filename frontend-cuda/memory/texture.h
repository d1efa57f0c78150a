// What texture objects and texture references share.
#pragma once

#include "device/memory/texture.h"
#include "frontend-cuda/common/runtime.h"

cuda_error describe_texture(const struct resource_description *resource, const struct sampling_description *sampling,
                            struct ir_texture *texture);
// A program may change a bound reference's fields, and the next launch sees that. This may wait.
cuda_error update_texture_references(void);

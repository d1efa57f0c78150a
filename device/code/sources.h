// What a front end knows of a kernel's source, and the PTX does not say.
#pragma once

#include "device/code/module.h"

// The type of each parameter, such as "float4*". The list must last as long as the kernel.
EXPORT void tw_kernel_declare_types(struct tw_kernel *kernel, const char *const *types);

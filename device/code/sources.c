#include "device/code/sources.h"

#include "device/code/kernel.h"

void tw_kernel_declare_types(struct tw_kernel *kernel, const char *const *types) { kernel->declared_types = types; }

// Kernel names as people read them.
#pragma once

#include "base/util.h"

// Demangled, without return type or parameter list: "transpose_tiled<32>". The caller frees it.
EXPORT char *kernel_display_name(const char *mangled);

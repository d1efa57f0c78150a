// What ptxas decided for a kernel, which its PTX does not say.
#pragma once

#include "base/array.h"

enum tw_usage_source {
    TW_USAGE_ESTIMATED,
    TW_USAGE_FROM_PTXAS,       // the installed one, which need not be what a driver would use
    TW_USAGE_FROM_OTHER_CUBIN, // of another build of the kernel
    TW_USAGE_FROM_CUBIN,
};

struct tw_usage {
    const char *kernel; // as in the PTX
    enum tw_usage_source source;
    uint32_t registers;
    uint32_t frame_bytes; // its local variables and what it spills
};

struct tw_usages {
    ARRAY_FIELDS(struct tw_usage);
};

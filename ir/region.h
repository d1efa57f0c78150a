// How the executor sees global memory.
#pragma once

#include "base/util.h"

// Generic addresses of the other spaces lie in windows of 4 GiB from here on, where no host or device memory does.
#define IR_WINDOWS UINT64_C(0x1f0000000000)

// A run of global addresses with contiguous backing. `host` and `address` are equal modulo 128, as `physical` is.
struct ir_region {
    uint64_t address, bytes;
    char *host;
    uint64_t physical;  // below 2^39, and the same in every run
    bool stray;         // mapped, as on hardware, but part of no allocation
    bool host_visible;  // the host may change it while a kernel runs
    bool is_registered; // the program's own memory, which it may share with other processes
    bool is_read_only;
};

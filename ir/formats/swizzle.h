// How tensor copies and wgmma spread a tile over the banks of shared memory.
#pragma once

#include <stdint.h>

// Moves each 16 bytes within their row of 16, 32, 64 or 128 bytes, by the number of the 128 bytes that hold them.
static inline uint32_t ir_swizzle(uint32_t address, unsigned width_bytes) {
    return address ^ (address >> 3 & (width_bytes - 16));
}

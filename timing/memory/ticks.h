// The memory side counts time in ticks, fractions of an SM cycle, so that each domain keeps its own clock.
#pragma once

#include "base/util.h"
#include "timing/config/config.h"

enum { TICKS_PER_CYCLE = 1024 };

static inline uint64_t ticks_of(uint64_t cycles, uint32_t clock_mhz, const struct gpu_config *config) {
    return divide_up(cycles * TICKS_PER_CYCLE * config->gpu_clock_mhz, clock_mhz);
}

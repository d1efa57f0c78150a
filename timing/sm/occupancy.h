// What blocks take of an SM.
#pragma once

#include "timing/config/config.h"

struct resources {
    uint32_t blocks, warps, registers, shared_bytes;
    uint32_t carveout; // of a block: the shared memory that its SM sets aside, or 0 for as much as its blocks can use
};

struct resources block_needs(const struct gpu_config *config, uint32_t threads, uint32_t thread_registers,
                             uint32_t shared_bytes);
// How many more such blocks fit an SM of which `used` is taken.
uint32_t blocks_that_fit(const struct gpu_config *config, struct resources used, struct resources needs);
// The same, as each resource alone would allow.
struct resources occupancy_limits(const struct gpu_config *config, struct resources used, struct resources needs);
// The least size that an SM's shared memory can be set to, and that holds so much.
uint32_t carveout_holding(const struct gpu_config *config, uint64_t bytes);
// The most threads that a block can have with so many registers each.
uint32_t threads_that_fit(const struct gpu_config *config, uint32_t thread_registers);

static inline void resources_add(struct resources *used, struct resources needs, int blocks) {
    used->blocks += blocks * needs.blocks;
    used->warps += blocks * needs.warps;
    used->registers += blocks * needs.registers;
    used->shared_bytes += blocks * needs.shared_bytes;
}

// The simulated GPUs of this process. Every tw_ function may be called from any thread.
#pragma once

#include "device/status.h"
#include "timing/config/config.h"

enum tw_api { TW_CUDA, TW_OPENCL, TW_API_COUNT };

enum tw_limit {
    TW_LIMIT_STACK_BYTES,
    TW_LIMIT_HEAP_BYTES,
    TW_LIMIT_PRINTF_BYTES,
    TW_LIMIT_L2_FILL_BYTES,
    TW_LIMIT_PERSISTING_BYTES,
    TW_LIMIT_PENDING_LAUNCHES, // that kernels have made
    TW_LIMIT_SYNC_DEPTH,       // of a kernel that waits for its children
    TW_LIMIT_COUNT
};

struct tw_gpu;

// The first call reads the TWINWARP_ variables. If they are wrong it says why, and there are no GPUs.
EXPORT unsigned tw_gpu_count(void);
EXPORT struct tw_gpu *tw_gpu_at(unsigned index);
EXPORT unsigned tw_gpu_index(const struct tw_gpu *gpu);
EXPORT const struct gpu_config *tw_gpu_config(const struct tw_gpu *gpu);
// Threads have had program counters of their own only since Volta.
static inline bool runs_in_lockstep(const struct gpu_config *config) { return config->gpu_compute_major < 7; }
EXPORT uint64_t tw_gpu_limit(const struct tw_gpu *gpu, enum tw_limit limit);
// The heap's size is fixed once a kernel has used it.
EXPORT enum tw_status tw_gpu_set_limit(struct tw_gpu *gpu, enum tw_limit limit, uint64_t value);
// Makes the persisting lines of L2 normal ones, for the launches that are queued from now on.
EXPORT void tw_gpu_reset_persisting(struct tw_gpu *gpu);
// Makes it a fault for its kernels to use the device memory of these GPUs, a bit for each. At first none is barred.
EXPORT void tw_gpu_bar_peers(struct tw_gpu *gpu, uint64_t peers);
// Clears the fault, empties the device heap and restores the limits. The caller first waits for its kernels.
EXPORT void tw_gpu_reset(struct tw_gpu *gpu);

// The simulated time that the host has seen so far.
EXPORT uint64_t tw_now_ns(void);
// cudaProfilerStop and cudaProfilerStart: launches queued while timing is paused run functionally.
EXPORT void tw_pause_timing(bool paused);

// CUDA's environment variables. docs/cuda-settings.md lists them all, with those that cannot matter here.
#pragma once

#include "frontend-cuda/common/runtime.h"

enum { MAX_CONNECTIONS = 32 };

struct cuda_variables {
    bool loads_eagerly;
    unsigned kernel_connections, copy_connections; // 0 for as many as there are streams
    enum { AS_INSTANTIATED, STREAM_PRIORITY, NODE_PRIORITY } graph_priority;
};

extern struct cuda_variables cuda_variables;

// Fills `cuda_variables`, and gives the GPUs that the program sees, in their order. It says why if it fails.
cuda_error read_cuda_variables(struct tw_gpu *visible[MAX_DEVICES], unsigned *count);
// Adds a line to CUDA_LOG_FILE, if that is set.
void log_mistake(const char *call, const char *text);

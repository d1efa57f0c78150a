// Formats what a kernel passes to printf.
#pragma once

#include "device/gpu.h"

#include <stdio.h>

// Reads a thread's generic addresses. Returns false for one that would fault.
struct thread_memory {
    void *context;
    bool (*read)(void *context, uint64_t address, void *to, size_t bytes);
};

// Prints one call to `out` and returns what the kernel's printf returns in that API. Each argument lies at its natural
// alignment from `arguments` on: scalars promoted as in C, OpenCL's vectors as they are.
int device_printf(FILE *out, enum tw_api api, struct thread_memory memory, uint64_t format, uint64_t arguments);

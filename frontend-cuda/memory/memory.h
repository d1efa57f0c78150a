// Memory that the program allocates or registers, and frees, by its address.
#pragma once

#include "frontend-cuda/common/runtime.h"

// Where managed memory is wanted or has been sent. It has no pages to move here, so this is only read back.
struct placement {
    uint64_t begin, end;
    int attribute;
    int device, value; // `device` tells apart placements of one attribute that hold at the same time
};

struct memory {
    struct handle handle;
    enum tw_memory_kind kind;
    uint64_t id;                        // never used again, unlike its address
    ARRAY(struct placement) placements; // oldest first
};

extern const struct handle_type memory_type;

// Allocates memory that the program cannot free itself. It never waits.
cuda_error reserve(struct device *device, enum tw_memory_kind kind, uint64_t bytes, unsigned flags, uint64_t *address);
// As cudaFree does.
cuda_error free_device_memory(const void *pointer);
// As cudaFreeAsync does with memory that no pool gave.
cuda_error free_in_stream_order(const void *pointer, struct stream *stream);
// A tw_callback that frees what `reserve` gave.
void free_allocation(void *pointer, enum tw_status status);
// Whether the host could read the range without a fault.
bool is_mapped(uint64_t address, uint64_t bytes);
// A device's number, or HOST_DEVICE_ID.
cuda_error resolve_location(struct location location, int *device);

// The heap behind a kernel's malloc and free. Its bookkeeping lies outside device memory, where no kernel can damage
// it. The caller holds the device lock.
#pragma once

#include "device/gpu.h"
#include "device/memory/spans.h"

struct heap {
    uint64_t address; // 0 until the first malloc
    struct span_pool unused;
    struct span_set blocks;
};

// Gives 0 if there is no room. The first call takes `heap_bytes` of the GPU's memory.
uint64_t heap_allocate(struct heap *heap, struct tw_gpu *gpu, uint64_t heap_bytes, uint64_t bytes);
// Fails for anything but the start of a live block.
bool heap_free(struct heap *heap, uint64_t address);
void heap_destroy(struct heap *heap);

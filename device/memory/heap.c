#include "device/memory/heap.h"

#include "base/alloc.h"
#include "device/memory/address_space.h"
#include "device/observers/events.h"

enum { ALIGNMENT = 16 };

uint64_t heap_allocate(struct heap *heap, struct tw_gpu *gpu, uint64_t heap_bytes, uint64_t bytes) {
    if (bytes > heap_bytes) return 0;
    if (!heap->address) {
        // Whole pages, so that no region which the running kernel has looked up changes.
        if (memory_allocate(gpu, TW_MEMORY_DEVICE, round_up(heap_bytes, PAGE_BYTES), 0, &heap->address)) return 0;
        observe_purpose(heap->address, &(struct tw_purpose){.is_runtimes = true});
        span_pool_give(&heap->unused, (struct span){heap->address, heap_bytes});
    }
    struct span span = {.bytes = round_up(MAX(bytes, 1), ALIGNMENT)};
    if (!span_pool_take(&heap->unused, span.bytes, &span.start)) return 0;
    struct span *block = NEW(struct span);
    *block = span;
    span_set_add(&heap->blocks, block);
    observe_heap(span.start, bytes, false);
    return span.start;
}

bool heap_free(struct heap *heap, uint64_t address) {
    struct span *block = span_set_search(&heap->blocks, address).holder;
    if (!block || block->start != address) return false;
    observe_heap(address, 0, true);
    span_set_remove(&heap->blocks, block);
    span_pool_give(&heap->unused, *block);
    free(block);
    return true;
}

void heap_destroy(struct heap *heap) {
    if (heap->address) memory_free(heap->address);
    span_pool_free(&heap->unused);
    span_set_free(&heap->blocks);
    heap->address = 0;
}

// A warp's local memory. Threads often declare large arrays and touch little of them, and thousands of warps are
// resident, so all but small stacks lie on pages that the host backs only when they are touched.
#include "ir/exec/warp.h"

#include <string.h>
#include <sys/mman.h>

enum { LARGEST_DENSE = 16 << 10 };

void warp_free_local(struct exec_warp *warp) {
    if (warp->local_capacity > LARGEST_DENSE)
        munmap(warp->local, warp->local_capacity);
    else
        dense_free(warp->local, warp->local_capacity);
}

// The mapping holds all that the launch allows, so what a running warp has touched there is never copied.
static void map_whole_stack(struct exec_warp *warp, uint32_t bytes) {
    uint32_t capacity = MAX(bytes, warp->block->launch->stack_limit) * WARP_LANES;
    char *mapped = must_map(capacity);
    madvise(mapped, capacity, MADV_NOHUGEPAGE);
    if (warp->local_bytes) memcpy(mapped, warp->local, (size_t)warp->local_bytes * WARP_LANES);
    warp_free_local(warp);
    warp->local = mapped;
    warp->local_capacity = capacity;
}

void warp_reserve_local(struct exec_warp *warp, uint32_t bytes) {
    if (bytes <= warp->local_bytes) return;
    uint32_t wanted = bytes * WARP_LANES, capacity = warp->local_capacity;
    if (wanted > LARGEST_DENSE && capacity < MAX(bytes, warp->block->launch->stack_limit) * WARP_LANES) {
        map_whole_stack(warp, bytes);
    } else if (wanted > capacity) {
        warp->local_capacity = MIN(MAX(wanted, capacity + capacity / 2), LARGEST_DENSE);
        warp->local = dense_grow(warp->local, capacity, warp->local_capacity);
    }
    warp->local_bytes = bytes;
}

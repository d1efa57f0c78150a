// The lines of a bulk copy.
#pragma once

#include "ir/exec/core.h"
#include "timing/memory/l1.h"

// Whether its global memory is another GPU's.
static inline bool bulk_is_on_peer(const struct exec_host *host, const struct bulk_copy *copy) {
    if (!host->is_on_peer || copy->direction == BULK_WITHIN_CLUSTER) return false;
    each_run(run, copy) if (run->host) return host->is_on_peer(host->context, run->address);
    return false;
}

// The line that holds the byte `*done` of the run, with the sectors that the run has there. Moves on to the next.
// As in a write's packet, `rounds` is its bytes if they are less than most of one sector.
ALWAYS_INLINE struct line_access next_line_of(const struct bulk_run *run, uint32_t *done) {
    uint64_t start = run->physical + *done;
    unsigned first = start % LINE_BYTES, bytes = MIN(run->bytes - *done, LINE_BYTES - first);
    *done += bytes;
    return (struct line_access){start / LINE_BYTES,
                                (2U << (first + bytes - 1) / SECTOR_BYTES) - (1U << first / SECTOR_BYTES),
                                bytes < SECTOR_BYTES ? bytes : 0};
}

// A bulk copy is first listed as runs, which checks it and changes nothing. Then the runs are moved.
#pragma once

#include "ir/exec/memory/access.h"

struct listing {
    struct exec_core *core;
    struct bulk_copy *copy;
    struct exec_range range; // the allocation of the last run
};

// These return false after a fault, of which the first two raise an illegal instruction and an illegal address.
bool refuse_copy(const struct listing *listing, const char *cause);
bool refuse_place(const struct listing *listing, const char *cause);
// Checks that the block has these bytes of shared memory, and that their start is aligned.
bool check_shared(const struct listing *listing, uint32_t address, uint64_t bytes, unsigned alignment);
bool check_global_alignment(struct listing *listing, uint64_t address);
bool find_allocation(struct listing *listing, uint64_t address);
// `offsets` are im2col's, and otherwise zeros.
bool list_box(struct listing *listing, const struct ir_tensor *tensor, const int32_t *start, const uint16_t *offsets,
              uint32_t shared);

ALWAYS_INLINE void list_run(const struct listing *listing, struct bulk_run run) {
    array_push(&listing->core->host->workers[listing->core->worker].bulk.runs, run);
    listing->copy->run_count++;
}

ALWAYS_INLINE bool list_global(struct listing *listing, uint64_t address, uint32_t shared, uint32_t bytes) {
    const struct exec_range *range = &listing->range;
    for (uint32_t piece; bytes; bytes -= piece, address += piece, shared += piece) {
        if (UNLIKELY(address - range->start >= range->end - range->start) && !find_allocation(listing, address))
            return false;
        uint64_t offset = address - range->start;
        piece = MIN(bytes, range->end - address);
        list_run(listing, (struct bulk_run){range->host + offset, address, range->physical + offset, shared, piece});
    }
    return true;
}

// Whether an access that the core has deferred may yet change what the copy reads, or come after what it writes.
bool is_unsettled(struct exec_core *core, const struct bulk_copy *copy);
// `shared` stands for the start of shared memory.
void load_runs(const struct exec_core *core, const struct bulk_copy *copy, char *shared);
void store_runs(struct exec_core *core, const struct bulk_copy *copy, const char *shared);
// `image` is shared memory as the load has left it.
void pack_for_peers(struct exec_core *core, struct bulk_copy *copy, const char *image);
void send_to_peers(struct exec_core *core, const struct bulk_copy *copy);

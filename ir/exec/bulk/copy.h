// Bulk copies: cp.async.bulk and cp.reduce.async.bulk, with a tensor map or without. Each lane that executes one makes
// a copy of its own, but lanes that all store the same make only one. As with all asynchronous work (ir/exec/async.h),
// the bytes move at once and the signal is held back. Here is what a step has copied, as the executor tells the timing
// model and the observers.
#pragma once

#include "ir/exec/span.h"
#include "ir/formats/tensor_map.h"

// Bytes that lie together both in global memory and, before the swizzle, in shared memory: at most a row of a box.
struct bulk_run {
    char *host;                 // NULL outside the tensor, where a load fills and a store does nothing
    uint64_t address, physical; // global
    uint32_t shared, bytes;
};

enum __attribute__((packed)) bulk_direction {
    BULK_TO_SHARED,
    BULK_TO_GLOBAL,
    BULK_TO_L2,          // a prefetch. That of a tensor map has no runs.
    BULK_WITHIN_CLUSTER, // its one run's `host` and `address` are those of the source, in the block's shared memory
};

struct bulk_copy {
    const struct exec_op *op;
    const struct bulk_run *runs;
    uint32_t run_count;
    uint32_t bytes;    // that a load tells its mbarrier of, fill included
    uint32_t mbarrier; // a load's, in shared memory
    uint64_t map;      // its generic address, or 0
    uint64_t filter;   // stands for its allocations in the log's filters
    uint8_t lane;
    uint8_t phase;   // of that mbarrier in its own block, before the copy
    uint8_t swizzle; // the width, for ir_swizzle
    enum bulk_direction direction;
    struct exec_reduction reduction;
    bool fills_nan, rounds_to_tf32;

    // A load's destinations, which all have its bytes and its mbarrier at the same offsets.
    bool reaches_own_block;
    uint16_t peers; // a bit for each rank
    uint32_t parcel_count;
    struct exec_parcel *parcels; // for those, until it completes
};

#define each_run(run, copy)                                                                                            \
    for (const struct bulk_run *run = (copy)->runs; (run) < (copy)->runs + (copy)->run_count; (run)++)

static inline bool bulk_is_load(const struct bulk_copy *copy) {
    return copy->direction == BULK_TO_SHARED || copy->direction == BULK_WITHIN_CLUSTER;
}
// What it does to global memory.
static inline enum exec_access bulk_access(const struct bulk_copy *copy) {
    return copy->direction != BULK_TO_GLOBAL ? EXEC_READ : copy->reduction.type ? EXEC_UPDATE : EXEC_WRITE;
}

// A host thread's room for the copies of one step.
struct bulk_scratch {
    struct bulk_copy copies[WARP_LANES];
    ARRAY(struct bulk_run) runs;
    ARRAY(char) image; // stands in for shared memory, where a load does not reach its own block
};

struct exec_warp;
// Makes a load's signal, and sends its parcels. A driver with a clock calls this when the copy has completed, which
// must be before the warp's block retires.
void exec_bulk_complete(struct exec_core *core, struct exec_warp *warp, const struct bulk_copy *copy);

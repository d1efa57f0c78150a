// A cluster: blocks that run together, on several cores, and reach each other's shared memory. Its other blocks are a
// block's *peers*. Cores share nothing writable within an epoch, so all that a block does to a peer waits for the
// commit: its accesses are deferred, and the rest travels in parcels (parcel.h).
#pragma once

#include "ir/exec/core.h"

enum { MAX_CLUSTER_BLOCKS = 16 };

// There is none for a cluster of one block.
struct exec_cluster {
    const struct exec_launch *launch;
    uint64_t number; // in the grid of clusters, with x fastest
    // By rank. A block fills in its own, which others read only at the commit.
    struct exec_member {
        struct exec_core *core;
        struct exec_block *block; // NULL once it has retired
    } members[MAX_CLUSTER_BLOCKS];
    uint16_t sms[MAX_CLUSTER_BLOCKS]; // the numbers of their cores

    // Its barrier, with a bit for each rank.
    uint32_t arrived, exited;
    uint64_t last_arrival; // on the drivers' clock
};

// As on hardware, the top byte of an address of shared memory is its block's rank, so it means the same in every
// block. In a kernel that has no means to work with peers, that byte is always 0.
static inline uint32_t shared_offset(uint32_t address) { return address & low_bits(RANK_SHIFT); }
static inline bool is_peer_address(const struct exec_block *block, uint32_t address) {
    return address - shared_offset(address) != block->shared_base;
}
static inline unsigned rank_at(const struct exec_block *block, uint32_t address) {
    return is_peer_address(block, address) ? address >> RANK_SHIFT : block->rank;
}

// A span of IR_SHARED has an offset for its address. One of IR_PEER has the rank too, and no `host` that can be used.
static inline unsigned rank_of_span(const struct exec_span *span) { return span->address >> RANK_SHIFT; }

// The block's index in the grid, with x fastest.
uint64_t cluster_block_index(const struct exec_cluster *cluster, unsigned rank);
// As exec_block_start. All blocks of a cluster must start in one epoch.
struct exec_block *cluster_start_block(struct exec_core *core, struct exec_cluster *cluster, unsigned rank);
// Whether all its blocks have retired. Only between epochs, and not before that in which they start.
bool cluster_has_ended(const struct exec_cluster *cluster);

// A thread that has done something to a peer, and may be gone by the time that it takes effect.
struct exec_origin {
    struct exec_cluster *cluster;
    const struct exec_op *op;
    uint16_t thread; // in its block
    uint8_t rank;
};
static inline struct exec_origin origin_of(const struct exec_core *core, const struct exec_op *op, unsigned lane) {
    const struct exec_warp *warp = core->warp;
    return (struct exec_origin){warp->block->cluster, op, warp->number * WARP_LANES + lane, warp->block->rank};
}
// Notes on a core that what the thread did to the block of this rank has failed.
void cluster_raise(struct exec_core *core, enum exec_fault_kind kind, struct exec_origin origin, unsigned rank);
// Likewise that it had ended. That is only a warning if nothing waited for it, and the thread's block has ended too.
void cluster_raise_for_ended(struct exec_core *core, struct exec_origin origin, unsigned rank, bool is_awaited);

// Whether a lane of the running warp may access these bytes of the block with this rank. If not, raises its fault.
bool cluster_check_access(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank,
                          uint32_t offset, uint32_t bytes);
// Leaves a span of IR_PEER to the commit, as log_defer does one of global memory.
void cluster_defer(struct exec_core *core, struct exec_part part, const struct exec_span *span,
                   const uint32_t *const *rows, unsigned row_count);
// Applies those, before the log is cleared. Returns whether memory changed.
bool cluster_commit_accesses(struct exec_core *core);

// The block's live warps have changed, or one of them has arrived at the cluster's barrier.
void cluster_barrier_review(struct exec_core *core, struct exec_block *block);
// All the cluster's threads have arrived, so the block's go on.
void cluster_barrier_open(struct exec_core *core, struct exec_block *block);
// Whether some of the block's warps wait only for its peers.
static inline bool waits_for_peers(const struct exec_block *block) {
    return block->cluster_barrier.waiting && block->cluster_barrier.stage != BLOCK_GATHERS;
}

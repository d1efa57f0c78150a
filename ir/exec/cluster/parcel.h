// A parcel takes bytes, a signal to an mbarrier or news of the cluster's barrier from one core to another. The sender
// leaves it in its core's outbox. Its driver routes it after the commit, and delivers it in a later epoch. So a peer
// that gets it also sees all that the sender had stored.
#pragma once

#include "ir/exec/cluster/cluster.h"
#include "ir/exec/sync/mbarrier.h"

enum __attribute__((packed)) parcel_kind {
    PARCEL_GOODS,   // bytes, a signal, or both
    PARCEL_ARRIVAL, // to the cluster: all the block's warps have arrived at its barrier
    PARCEL_EXIT,    // or have exited
    PARCEL_OPENING, // from the cluster: all blocks have
    PARCEL_ACCESS,  // only for a watcher: a peer's store or atomic has changed these bytes, at the commit
};

struct exec_parcel {
    uint64_t time; // on the driver's clock: when it was sent, until the driver makes that when it arrives
    struct exec_origin origin;
    enum parcel_kind kind;
    uint8_t rank;      // of its target
    bool is_multicast; // its bytes come from L2, and not from the sender's SM
    uint32_t offset, bytes;
    char *payload;
    // Puts the payload at `to`, which is `offset` into the target's shared memory. NULL for a plain copy.
    void (*land)(const struct exec_parcel *parcel, char *to);
    uint32_t mbarrier; // its offset, if there is a change to make after that
    struct mbarrier_change change;

    // From parcel_route:
    struct exec_block *block;
    uint32_t generation;
};

// For a lane of the running warp: makes a parcel for a peer, with room for its payload and no signal. Returns false
// after a fault.
bool parcel_open(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank, uint32_t offset,
                 uint32_t bytes, struct exec_parcel *parcel);
// It leaves at core->clock, and its block must not have retired. The outbox takes the payload over.
void parcel_send(struct exec_core *core, const struct exec_parcel *parcel);
// Opens and sends one that has only a signal.
void parcel_send_signal(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank,
                        uint32_t mbarrier, struct mbarrier_change change);
static inline void parcel_free(const struct exec_parcel *parcel) { free(parcel->payload); }

// After the commit: turns a parcel of the core's outbox into those that must be delivered, and returns their number.
unsigned parcel_route(struct exec_core *core, const struct exec_parcel *sent,
                      struct exec_parcel routed[MAX_CLUSTER_BLOCKS]);
// The number of the core that a routed parcel is for.
static inline uint32_t parcel_destination(const struct exec_parcel *parcel) {
    return parcel->origin.cluster->sms[parcel->rank];
}
// Whether its block has retired since it was routed.
static inline bool parcel_is_stale(const struct exec_parcel *parcel) {
    return parcel->generation != parcel->block->generation;
}
// Also frees it. A stale one has no effect.
void parcel_deliver(struct exec_core *core, const struct exec_parcel *parcel);

// Drops what the core has yet to send.
void cluster_free_mail(struct exec_core *core);

// The network between the SMs of a GPC, over which a cluster's blocks reach each other. It carries parcels
// (ir/exec/cluster/parcel.h), and the requests and replies that give accesses to a peer their time.
//
// An SM has a port to it, with a link each way. While clusters are timed an epoch is no longer than the network's
// latency, so what is sent in one epoch arrives in a later one.
#pragma once

#include "ir/exec/cluster/parcel.h"
#include "timing/launch.h"

struct chip;

struct peer_message {
    uint64_t time; // of its arrival
    enum { PEER_REQUEST, PEER_REPLY, PEER_PARCEL } kind;
    uint8_t launch;   // its slot
    uint16_t sectors; // that it holds a link for
    union {
        struct peer_trip {
            uint16_t from, to; // SMs, of the request
            uint16_t passes;   // over the target's banks
            uint16_t cycles;   // for which it holds the target's link in
            uint8_t sectors;   // of the reply
            bool is_awaited, loads_gpc;
            uint32_t tag; // a pending load if it is awaited, and otherwise the warp
        } trip;
        struct exec_parcel parcel;
    };
};

// What the SMs share of it.
struct network_state {
    uint64_t barriers_expected_until; // a cycle
    uint64_t *gpc_free;               // in ticks, for each GPC; NULL until clusters are timed
};

struct peer_port {
    uint64_t send_free;              // in ticks
    uint64_t receive_free;           // in cycles
    size_t posted;                   // how many parcels of the core's outbox have been given their times
    ARRAY(struct peer_message) sent; // this epoch's requests and replies
    FIFO(struct peer_message) inbox; // in the order of their times
};

static inline uint64_t peer_port_next_event(const struct peer_port *port) {
    return fifo_length(&port->inbox) ? fifo_front(&port->inbox)->time : NEVER;
}

// A pair of blocks has a way of its own, where larger clusters share what their GPC can carry.
static inline bool loads_gpc(const struct chip_launch *launch) { return launch->exec.cluster_blocks > PAIR; }

// The longest that the next epoch may be.
uint64_t network_epoch_cycles(const struct chip *chip);
// After the commit: takes what the SMs have sent to their targets.
void network_route(struct chip *chip);
// The launch leaves timing, so the functional model is to deliver its parcels.
void network_hand_over(struct chip *chip, const struct chip_launch *launch);
// The launch has ended. Drops what is still on its way to blocks that have.
void network_forget(struct chip *chip, const struct chip_launch *launch);
// Whether bytes or signals are on their way, which may yet release a kernel that seems stuck.
bool network_carries_goods(const struct chip *chip);

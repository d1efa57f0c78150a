// A memory partition's share of L2: sectored, write-back slices on one or two sides of the chip.
// A line's home is on its DRAM channel's side. SMs on the other side keep a copy in a slice of their own.
//
// slices.h finds a line's slices, requests.h serves what the SMs send, and fills.h is the path to DRAM and back.
#pragma once

#include "timing/memory/address_map.h"
#include "timing/memory/crossbar/memory_port.h"
#include "timing/memory/data_cache.h"
#include "timing/memory/dram.h"
#include "timing/memory/misses.h"
#include "timing/memory/recency.h"

enum { MAX_SIDES = 2 };

struct slice {
    struct cache cache;
    struct slice *opposite;       // the one for the same lines on the other side, or NULL
    struct dram_channel *channel; // on its side
    struct partial_line *partial; // by a hash of the key; NULL until there is one
    uint32_t last_modified;       // the key, plus one, of the last line that it read in order to write
    struct slice_links links;
    uint64_t sectors, hits; // since the start
};

// A request that waits for DRAM.
struct pending_request {
    struct packet packet;
    uint32_t misses;
};

struct l2 {
    const struct gpu_config *config;
    const struct policies *policies;
    struct memory_port *port;
    struct dram_channel *channels;   // by side
    counters *counters;              // by launch slot
    struct l2_hooks *hooks;          // NULL under the default policies
    struct persistence *persistence; // NULL until a launch has a window
    uint32_t sides, side_slices, fill_bytes;
    bool is_prefetched;                   // the host has all its tags and misses cached for this epoch
    uint64_t cycle, latency, far_latency; // in ticks
    struct slice *slices;                 // side by side
    POOL(struct pending_request) pending;
    struct misses misses; // their waiters are in `pending`
};

static inline uint32_t slice_count(const struct l2 *l2) { return l2->sides * l2->side_slices; }

void l2_init(struct l2 *l2, const struct policies *policies, struct memory_port *port, struct dram_channel *channels,
             counters *launch_counters);
void l2_free(struct l2 *l2);
void l2_flush(struct l2 *l2);
// Takes up what a launch asks of it.
void l2_start_launch(struct l2 *l2, const struct chip_launch *launch);
// Changes what the slices hold as that access would, but takes no time and counts nothing. `cause` is the
// launch whose access policy window applies, or NULL.
void l2_warm(struct l2 *l2, struct line_place place, struct touch touch, const struct chip_launch *cause);

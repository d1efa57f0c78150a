// A memory partition: one DRAM channel on each side of the chip, and the L2 slices that cache those channels.
// A line's home is on its channel's side. SMs on the other side keep a copy in a slice of their own.
#pragma once

#include "timing/memory/address_map.h"
#include "timing/memory/cache.h"
#include "timing/memory/dram.h"
#include "timing/memory/message.h"
#include "timing/memory/misses.h"
#include "timing/memory/recency.h"

enum { MAX_SIDES = 2, OPEN_READS = 512 };

// A line with sectors that were written in part, and never read from DRAM.
struct partial_line {
    uint32_t key;
    uint8_t lacking[LINE_SECTORS]; // bytes
};

struct slice {
    struct cache cache;
    struct slice *opposite;       // the one for the same lines on the other side, or NULL
    struct dram_channel *channel; // on its side
    struct partial_line *partial; // by a hash of the key; NULL until there is one
    uint32_t last_modified;       // the key, plus one, of the last line that it read in order to write
    uint64_t free_at[2];          // in ticks: its port for its own side, and its link to the other
    uint64_t sectors, hits;       // since the start
};

// A request that waits for DRAM.
struct parked {
    struct packet packet;
    uint32_t misses;
};

// A read under way, which later ones from the same GPC can join.
struct open_read {
    uint64_t until; // in ticks
    uint32_t key;
    uint16_t gpc;
    uint8_t sectors, reads;
};

struct partition {
    _Alignas(HOST_LINE_BYTES) const struct gpu_config *config;
    const struct policies *policies;
    struct l2_hooks *hooks;          // NULL under the default policies
    struct persistence *persistence; // NULL until a launch has a window
    uint32_t number, sides, side_slices, fill_bytes;
    bool is_warm;                                 // the host has all its tags and misses cached for this epoch
    uint64_t cycle, sector, latency, far_latency; // in ticks
    uint64_t look_up;                             // in ticks: the least that a request holds a slice for
    struct slice *slices;                         // side by side
    struct dram_channel channels[MAX_SIDES];
    struct open_read open_reads[OPEN_READS];
    struct misses misses;
    POOL(struct parked) parked;
    packet_list *replies;               // by SM: where this epoch's go
    uint64_t first_reply;               // the earliest time among them, or NEVER
    uint64_t reply_count, reply_cycles; // since the start; the second adds up their round trips
    counters *counters;                 // by launch slot
};

// Within a partition a line is known by its key: its number in its channel, and then that channel's side.
// There are one or two sides, so this serves as a shift and as a mask.
static inline uint32_t side_bit(const struct partition *partition) { return partition->sides > 1; }
static inline uint32_t key_of(const struct partition *partition, uint32_t channel, uint32_t line) {
    return line << side_bit(partition) | (channel & side_bit(partition));
}
static inline uint32_t home_of(const struct partition *partition, uint32_t key) { return key & side_bit(partition); }
static inline uint32_t line_of(const struct partition *partition, uint32_t key) { return key >> side_bit(partition); }

static inline struct slice *slice_for(const struct partition *partition, uint32_t side, uint32_t key) {
    uint32_t count = partition->side_slices;
    return &partition->slices[count == 1 ? side : side * count + line_of(partition, key) % count];
}

// A slice gets one of every few lines, and chooses a set by the line's number among its own.
ALWAYS_INLINE uint32_t key_within_slice(const struct partition *partition, uint32_t key) {
    uint32_t count = partition->side_slices;
    return count == 1 ? key : key_of(partition, key, line_of(partition, key) / count);
}

ALWAYS_INLINE uint32_t set_in_slice(const struct partition *partition, const struct slice *slice, uint32_t key) {
    return cache_set_of(&slice->cache, key_within_slice(partition, key));
}

ALWAYS_INLINE struct line_state *slice_peek(const struct partition *partition, const struct slice *slice,
                                            uint32_t key) {
    return cache_peek_in(&slice->cache, set_in_slice(partition, slice, key), key);
}

ALWAYS_INLINE struct line_state *slice_use(const struct partition *partition, struct slice *slice, uint32_t key,
                                           struct eviction *evicted) {
    return cache_use_in(&slice->cache, set_in_slice(partition, slice, key), key, evicted);
}

static inline uint32_t gpc_of(const struct partition *partition, const struct packet *packet) {
    return packet->sm % partition->config->crossbar_clusters;
}

static inline uint32_t open_read_for(uint32_t key, uint32_t gpc) {
    return (key * 0x9e3779b9 + gpc * 0x85ebca6b) / (UINT32_MAX / OPEN_READS + 1);
}

void partition_init(struct partition *partition, uint32_t number, const struct gpu_config *config,
                    const struct policies *policies);
void partition_free(struct partition *partition);
// Serves the epoch's requests, which are in the order of their times, and runs on up to the cycle `horizon`.
void partition_run(struct partition *partition, const packet_list *requests, packet_list *replies, uint64_t horizon);
// The first cycle at which it has something to do unasked, or NEVER.
uint64_t partition_next_event(const struct partition *partition);
void partition_flush(struct partition *partition);
// Changes what the slices hold as that access would, but takes no time and counts nothing. `cause` is the
// launch whose access policy window applies, or NULL.
void partition_warm(struct partition *partition, struct line_place place, struct touch touch,
                    const struct timed_launch *cause);

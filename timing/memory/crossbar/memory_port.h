// The crossbar's far end, at a memory partition. It adds the latency of both trips, merges reads, and gives each L2
// slice its bandwidth. Times are in ticks, except in packets.
#pragma once

#include "timing/memory/cache.h"
#include "timing/memory/crossbar/coalescer.h"
#include "timing/memory/ticks.h"

enum { OPEN_READS = 512 };

// A read under way. Later ones for its sectors from the same GPC ride on it, so that no slice sees them.
struct open_read {
    uint64_t until; // its reply reaches the GPC
    uint32_t line;
    uint16_t gpc;
    uint8_t sectors, reads;
};

struct memory_port {
    uint32_t number;
    uint32_t latency; // one way, in cycles
    uint32_t gpcs, most_merged;
    bool has_coalescer;
    uint64_t sector_ticks, least_ticks; // that a sector holds a slice's link for, and that any request does
    // Of this epoch, from crossbar_connect:
    const packet_list *requests; // in the order of their times, and then of their SMs
    packet_list *replies;        // by SM
    uint64_t first_reply;        // the cycle at which the first of them lands, or NEVER

    uint64_t reply_count, reply_cycles;      // since the start; the second adds up their round trips
    struct open_read open_reads[OPEN_READS]; // by a hash of the line and the GPC
    struct coalescer coalescer;
};

// A slice's two links: to the SMs on its own side of the chip, and to the other side.
struct slice_links {
    uint64_t free_at[2];
};
enum slice_link { NEAR_LINK, FAR_LINK };

static inline void memory_port_init(struct memory_port *port, const struct gpu_config *config, uint32_t number) {
    port->number = number;
    port->latency = config->crossbar_latency;
    port->gpcs = config->crossbar_clusters;
    port->most_merged = config->crossbar_merged_reads;
    port->has_coalescer = config->gpu_compute_major >= 9 && config->crossbar_merged_reads > 1;
    port->coalescer.gpcs = port->gpcs;
    port->coalescer.sides = config->l2_sides;
    port->sector_ticks = ticks_of(SECTOR_BYTES, config->l2_clock_mhz * config->l2_slice_bytes, config);
    port->least_ticks = ticks_of(LINE_BYTES, config->l2_clock_mhz * MAX(config->l2_slice_bytes, LINE_BYTES), config);
    port->first_reply = NEVER;
}

// When what leaves an SM at this cycle gets here.
ALWAYS_INLINE uint64_t memory_port_arrival(const struct memory_port *port, uint64_t cycle) {
    return (cycle + port->latency) * TICKS_PER_CYCLE;
}

// Answers a request. The reply leaves at `time`.
ALWAYS_INLINE void memory_port_reply(struct memory_port *port, const struct packet *request, uint64_t time) {
    struct packet *reply = array_add(&port->replies[request->sm]);
    host_prefetch(reply + 3);
    *reply = *request;
    reply->time = divide_up(time, TICKS_PER_CYCLE) + port->latency;
    port->first_reply = MIN(port->first_reply, reply->time);
    port->reply_count++;
    port->reply_cycles += reply->time - request->time;
}

// Holds a link for a request that has arrived, behind those before it. Returns when it is through.
ALWAYS_INLINE uint64_t memory_port_hold_link(const struct memory_port *port, struct slice_links *links,
                                             enum slice_link link, uint64_t arrival, uint64_t ticks) {
    return links->free_at[link] = MAX(links->free_at[link], arrival) + MAX(ticks, port->least_ticks);
}

static inline uint32_t gpc_of(const struct memory_port *port, const struct packet *request) {
    return request->sm % port->gpcs;
}

static inline uint32_t open_read_for(uint32_t line, uint32_t gpc) {
    return (line * 0x9e3779b9 + gpc * 0x85ebca6b) / (UINT32_MAX / OPEN_READS + 1);
}

// Returns the read that this one has joined or, failing that, opened. `line` tells the lines behind this port apart.
ALWAYS_INLINE struct open_read *memory_port_join_read(struct memory_port *port, const struct packet *request,
                                                      uint32_t line, uint64_t arrival) {
    uint32_t gpc = gpc_of(port, request);
    struct open_read *read = &port->open_reads[open_read_for(line, gpc)];
    bool can_join = read->line == line && read->gpc == gpc && read->until > arrival &&
                    !(request->sectors & ~read->sectors) && read->reads < port->most_merged;
    if (!can_join) *read = (struct open_read){.line = line, .gpc = gpc, .sectors = request->sectors};
    read->reads++;
    return read;
}

ALWAYS_INLINE bool was_joined(const struct open_read *read) { return read->reads > 1; }

// When a reply that leaves at `time` lands. Until then, others can join its read.
ALWAYS_INLINE uint64_t memory_port_landing(const struct memory_port *port, uint64_t time) {
    return time + (uint64_t)port->latency * TICKS_PER_CYCLE;
}

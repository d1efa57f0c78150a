// How L2 serves a read, a write and an atomic. It is a header so that a partition's loop is compiled as one piece.
#pragma once

#include "timing/memory/l2/fills.h"

static inline void occupy_slice(struct transaction *request, struct slice *slice, uint64_t ticks,
                                unsigned hit_sectors) {
    if (request->is_merged) return;
    if (request->has_hooks) l2_hooks_look_up(request->l2->hooks, slice, hit_sectors);
    // One unit does all that modifies a line in place, wherever it comes from.
    bool is_from_afar = (slice != request->near) & !is_atomic(request->packet->kind) & !request->is_repeat;
    uint64_t through = memory_port_hold_link(request->l2->port, &slice->links, is_from_afar ? FAR_LINK : NEAR_LINK,
                                             request->arrival, ticks);
    request->time = MAX(request->time, through);
    unsigned hits =
        hit_sectors == ALL_SECTORS ? request->sector_count : sector_count(request->packet->sectors & hit_sectors);
    request->counters[L2_SECTORS] += request->sector_count;
    request->counters[L2_HITS] += hits;
    slice->sectors += request->sector_count;
    slice->hits += hits;
    request->hits = hits;
}

// An atomic or a partial write reads a sector and writes it back, so those to one line cannot overlap.
static inline void note_modification(struct transaction *request, struct slice *slice) {
    request->is_repeat = slice->last_modified == request->key + 1;
    slice->last_modified = request->key + 1;
}

static inline uint64_t transfer_ticks(struct transaction *request, struct slice *slice) {
    const struct l2 *l2 = request->l2;
    if (request->is_echo) return 0;
    if (request->packet->rounds) note_modification(request, slice);
    uint64_t merging = request->packet->rounds ? l2->cycle * l2->config->l2_partial_write_cycles : 0;
    return request->sector_count * MAX(l2->port->sector_ticks, merging);
}

// Tries the copy on the SM's side, and then the home. Returns when the reply leaves. For a read that waits for DRAM,
// that is the least that it can be.
static inline uint64_t look_up(struct transaction *read) {
    const struct l2 *l2 = read->l2;
    unsigned sectors = read->packet->sectors;
    if (is_far(read)) {
        const struct line_state *copy = use_line(read, read->near);
        occupy_slice(read, read->near, transfer_ticks(read, read->near), copy->valid);
        if (!(sectors & ~copy->valid)) {
            reply(read, false);
            return reply_time(read, false);
        }
    }
    struct line_state *state = use_line(read, read->home);
    unsigned known = state->valid | state->pending;
    occupy_slice(read, read->home, transfer_ticks(read, read->home), known);
    uint64_t dram = sectors & ~state->valid ? l2->channels->latency + l2->channels->cl : 0;
    reply_when_valid(read, state);
    if (!read->is_merged) data_cache_train(&read->home->cache, sectors & known, read->has_hooks);
    return reply_time(read, is_far(read)) + dram;
}

// `until` is when the reply that it rides on lands.
static inline void serve_merged_read(struct transaction *read, uint64_t until) {
    read->is_merged = true;
    read->time = MAX(read->time, MIN(until - read->l2->latency, read->near->links.free_at[NEAR_LINK]));
    look_up(read);
}

// Returns when its reply lands.
static inline uint64_t serve_own_read(struct transaction *read) {
    read->counters[L2_READ_SECTORS] += read->sector_count;
    uint64_t leaves = look_up(read);
    read->counters[L2_READ_HITS] += read->hits;
    return memory_port_landing(read->l2->port, leaves);
}

static inline void serve_read(struct transaction *read) {
    struct memory_port *port = read->l2->port;
    uint64_t *until;
    bool rides;
    if (read->packet->kind == PACKET_READ && port->has_coalescer) {
        struct coalesced_line *entry = coalescer_entry(&port->coalescer, read->packet->sm, read->key);
        enum coalescing outcome = coalescer_take(&port->coalescer, entry, read->packet, read->key, read->arrival);
        read->is_echo = outcome == REPEATS_REPLY;
        rides = outcome == RIDES_ON_REPLY;
        until = &entry->until;
    } else {
        struct open_read *open = memory_port_join_read(port, read->packet, read->key, read->arrival);
        rides = was_joined(open);
        until = &open->until;
    }
    if (rides)
        serve_merged_read(read, *until);
    else
        *until = serve_own_read(read);
}

ALWAYS_INLINE unsigned write_home_line(const struct transaction *request) {
    struct write write = plan_home_write(request->home, request->key, request->packet->sectors, request->packet->rounds,
                                         request->has_hooks);
    return write_at_home(request->home, &write, write.takes_line ? use_line(request, request->home) : NULL);
}

// A write counts as a hit.
static inline void serve_write(struct transaction *write) {
    struct l2 *l2 = write->l2;
    unsigned sectors = write->packet->sectors, bytes = write->packet->rounds;
    write->counters[L2_WRITE_SECTORS] += write->sector_count;
    if (is_far(write)) {
        use_line(write, write->near)->valid |= sectors;
        occupy_slice(write, write->near, transfer_ticks(write, write->near), ALL_SECTORS);
    } else {
        drop_copy(l2, write->home, write->key, sectors);
    }
    unsigned were_valid = write_home_line(write);
    occupy_slice(write, write->home, transfer_ticks(write, write->home), ALL_SECTORS);
    struct displaced displaced = note_written_bytes(l2, write->home, write->key, sectors, bytes, were_valid);
    if (displaced.incomplete)
        complete_from_dram(write, displaced);
    else
        reply_from_home(write);
}

// An atomic runs at its line's home.
static inline void serve_atomic(struct transaction *atomic) {
    const struct l2 *l2 = atomic->l2;
    drop_copy(l2, atomic->home, atomic->key, atomic->packet->sectors);
    struct line_state *state = use_line(atomic, atomic->home);
    mark_dirty(state, atomic->packet->sectors);
    note_modification(atomic, atomic->home);
    uint32_t cycles = atomic->is_repeat ? l2->config->l2_same_line_cycles : l2->config->l2_atomic_cycles;
    // An integer's sum is there for the next atomic a cycle later.
    cycles = atomic->packet->rounds ? cycles * atomic->packet->rounds : atomic->is_repeat ? 1 : cycles;
    occupy_slice(atomic, atomic->home, l2->cycle * cycles, state->valid | state->pending);
    reply_when_valid(atomic, state);
}

// Requests come in the order of their arrivals, which are in ticks.
static inline void l2_serve(struct l2 *l2, const struct packet *packet, uint64_t arrival, bool has_hooks) {
    struct transaction request = transaction_for(l2, packet, arrival, has_hooks);
    if (is_read(packet->kind))
        serve_read(&request);
    else if (packet->kind == PACKET_WRITE)
        serve_write(&request);
    else
        serve_atomic(&request);
}

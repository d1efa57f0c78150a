// L2's path to DRAM: write-backs, misses, the requests that wait for them, and the fills that end them.
#pragma once

#include "timing/memory/l2/partial_writes.h"
#include "timing/memory/l2/transaction.h"

// Sectors of a line on their way to its channel or from it.
struct dram_transfer {
    struct dram_channel *channel;
    uint64_t time; // in ticks
    uint32_t key;
    unsigned sectors;
};

static inline void l2_write_dram(const struct l2 *l2, struct dram_transfer write, uint64_t *launch_counters) {
    dram_write(write.channel, write.time, line_of(l2, write.key), write.sectors);
    launch_counters[DRAM_WRITE_BYTES] += SECTOR_BYTES * sector_count(write.sectors);
}

// Opens a miss, whose fill makes the sectors `filled` valid. `waiter` is a pending request, or NO_LINK.
static inline void l2_read_dram(struct l2 *l2, struct dram_transfer read, unsigned filled, uint32_t waiter,
                                uint64_t *launch_counters) {
    dram_read(read.channel, read.time, line_of(l2, read.key), read.sectors,
              misses_open(&l2->misses, read.key, filled, waiter));
    launch_counters[DRAM_READ_BYTES] += SECTOR_BYTES * sector_count(read.sectors);
}

// Uses the request's line in one of its slices, and writes back what that evicts.
static inline struct line_state *use_line(const struct transaction *request, struct slice *slice) {
    struct eviction evicted;
    struct line_state *state =
        slice_use(request->l2, slice, request->key, request->packet, &evicted, request->has_hooks);
    if (evicted.dirty)
        l2_write_dram(request->l2,
                      (struct dram_transfer){slice->channel, request->arrival, evicted.line, evicted.dirty},
                      request->counters);
    return state;
}

// Data that crosses to the other side leaves a copy there.
static inline void reply_from_home(const struct transaction *request) {
    if (is_far(request) && is_read(request->packet->kind))
        use_line(request, request->near)->valid |= request->packet->sectors;
    reply(request, is_far(request));
}

// Replies if the home line has the sectors. Otherwise fetches them, and the request waits.
static inline void reply_when_valid(const struct transaction *request, struct line_state *state) {
    struct l2 *l2 = request->l2;
    unsigned absent = request->packet->sectors & ~state->valid;
    if (!absent) {
        reply_from_home(request);
        return;
    }
    unsigned coming = absent & state->pending, unasked = absent & ~state->pending;
    uint32_t waiter = pool_take(&l2->pending);
    unsigned misses = coming ? misses_join(&l2->misses, request->key, coming, waiter) : 0;
    if (unasked) {
        unsigned fetched = widen_sectors(unasked, l2->fill_bytes);
        mark_pending(state, fetched);
        l2_read_dram(l2, (struct dram_transfer){request->home->channel, request->arrival, request->key, fetched},
                     fetched, waiter, request->counters);
    }
    l2->pending.items[waiter] = (struct pending_request){*request->packet, misses + (unasked != 0)};
}

// DRAM takes only whole sectors, so the rest of each is read first. The write that needs the room waits for that.
static inline void complete_from_dram(const struct transaction *write, struct displaced displaced) {
    struct l2 *l2 = write->l2;
    uint32_t waiter = pool_take(&l2->pending);
    l2->pending.items[waiter] = (struct pending_request){*write->packet, 1};
    struct dram_transfer transfer = {write->home->channel, write->arrival, displaced.key, displaced.incomplete};
    l2_read_dram(l2, transfer, 0, waiter, write->counters);
    transfer.sectors = displaced.dirty;
    if (displaced.dirty) l2_write_dram(l2, transfer, write->counters);
}

// Takes data from the channel on one side, and answers the requests that waited only for it.
static inline void l2_fill(struct l2 *l2, uint32_t side, struct dram_request fill, bool has_hooks) {
    struct miss miss = misses_close(&l2->misses, fill.tag);
    if (has_hooks) l2_hooks_fill(l2, &miss, fill.time);
    const struct slice *slice = slice_for(l2, side, miss.line);
    mark_filled(slice_peek(l2, slice, miss.line), miss.sectors);
    do {
        if (UNLIKELY(miss.waiter == NO_LINK)) continue; // L2 asked by itself
        struct pending_request *pending = &l2->pending.items[miss.waiter];
        if (--pending->misses) continue;
        struct transaction request = transaction_for(l2, &pending->packet, fill.time, has_hooks);
        request.time = MAX(fill.time, slice->links.free_at[NEAR_LINK]);
        reply_from_home(&request);
        pool_give(&l2->pending, miss.waiter);
    } while (misses_next_waiter(&l2->misses, &miss));
}

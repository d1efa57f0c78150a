// Between two of a partition's epochs, the SMs push it out of the host's cache. These bring it back before it is
// needed, and change no result.
#pragma once

#include "timing/memory/l2/slices.h"

ALWAYS_INLINE void prefetch_sets(const struct l2 *l2, uint32_t key) {
    const struct slice *slice = slice_for(l2, 0, key);
    data_cache_prefetch_host(&slice->cache, key_within_slice(l2, key));
    if (slice->opposite) data_cache_prefetch_host(&slice->opposite->cache, key_within_slice(l2, key));
}

// What a fill needs comes in two steps, since its miss names the rest.
static inline void prefetch_fills(const struct l2 *l2, const dram_queue *served) {
    if (fifo_length(served) > 4) host_prefetch(&l2->misses.open.items[fifo_front(served)[4].tag]);
    if (fifo_length(served) <= 2) return;
    const struct miss *miss = misses_prefetch(&l2->misses, fifo_front(served)[2].tag);
    prefetch_sets(l2, miss->line);
    if (miss->waiter != NO_LINK) host_prefetch(&l2->pending.items[miss->waiter]);
}

static inline void prefetch_request(const struct l2 *l2, const struct packet *packet) {
    uint32_t key = key_of(l2, packet->channel, packet->line);
    prefetch_sets(l2, key);
    if (!is_read(packet->kind)) return;
    host_prefetch(&l2->port->open_reads[open_read_for(key, gpc_of(l2->port, packet))]);
    host_prefetch(&l2->misses.buckets[miss_bucket(key)]);
}

// Where many lines will be looked up, streaming all the tags in costs the host less than fetching each.
static inline void prefetch_all_if_busy(struct l2 *l2, size_t requests) {
    size_t slices = slice_count(l2);
    l2->is_prefetched = requests > slices * cache_host_lines(&l2->slices->cache) / 10;
    if (!l2->is_prefetched) return;
    for (size_t i = 0; i < slices; i++) cache_warm_up(&l2->slices[i].cache);
    host_touch(l2->port->open_reads, sizeof l2->port->open_reads);
    misses_warm_up(&l2->misses);
    array_touch(&l2->pending);
    for (uint32_t side = 0; side < l2->sides; side++) dram_warm_up(&l2->channels[side]);
}

// Between two of a partition's epochs, the SMs push it out of the host's cache. These bring it back before it is
// needed, and change no result.
#pragma once

#include "timing/memory/partition.h"

static inline void prefetch_sets(const struct partition *partition, uint32_t key) {
    const struct slice *slice = slice_for(partition, 0, key);
    cache_prefetch(&slice->cache, key_within_slice(partition, key));
    if (slice->opposite) cache_prefetch(&slice->opposite->cache, key_within_slice(partition, key));
}

// What a fill needs comes in two steps, since its miss names the rest.
static inline void prefetch_fills(const struct partition *partition, const dram_queue *served) {
    if (fifo_length(served) > 4) host_prefetch(&partition->misses.open.items[fifo_front(served)[4].tag]);
    if (fifo_length(served) <= 2 || partition->hooks) return;
    const struct miss *miss = misses_prefetch(&partition->misses, fifo_front(served)[2].tag);
    prefetch_sets(partition, miss->line);
    host_prefetch(&partition->parked.items[miss->waiter]);
}

static inline void prefetch_request(const struct partition *partition, const struct packet *packet) {
    uint32_t key = key_of(partition, packet->channel, packet->line);
    prefetch_sets(partition, key);
    if (packet->kind > PACKET_READ) return;
    host_prefetch(&partition->open_reads[open_read_for(key, gpc_of(partition, packet))]);
    host_prefetch(&partition->misses.buckets[miss_bucket(key)]);
}

// Where many lines will be looked up, streaming all the tags in costs the host less than fetching each.
static inline void warm_partition(struct partition *partition, size_t requests) {
    size_t slices = (size_t)partition->sides * partition->side_slices;
    partition->is_warm = requests > slices * cache_host_lines(&partition->slices->cache) / 10;
    if (!partition->is_warm) return;
    for (size_t i = 0; i < slices; i++) cache_warm_up(&partition->slices[i].cache);
    host_touch(partition->open_reads, sizeof partition->open_reads);
    misses_warm_up(&partition->misses);
    array_touch(&partition->parked);
    for (uint32_t side = 0; side < partition->sides; side++) dram_warm_up(&partition->channels[side]);
}

// The tags of a set-associative cache with sectored lines. It holds no data: values never come from the timing model.
#pragma once

#include "base/util.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SECTOR_BYTES = 32, LINE_SECTORS = 4, ALL_SECTORS = 0xf };

// Each is a mask of sectors.
struct line_state {
    uint8_t valid, pending, dirty;
};

typedef int8_t eight_ranks __attribute__((vector_size(8)));

// One line of the host's cache. A set's ways fill in order, so while its first eight have room the others are not read.
struct eight_ways {
    _Alignas(HOST_LINE_BYTES) uint32_t tags[8]; // a line's number plus one, so that zeroed memory is empty
    eight_ranks ranks;                          // as in policies/lru.c
    struct line_state states[8];
};

struct cache {
    struct eight_ways *sets;   // the first ways of each; NULL until the first use
    struct eight_ways *deeper; // the other ways, set by set; NULL until a set needs them
    uint32_t set_count, ways;
    uint32_t deep_sets;         // how many use more than eight ways
    struct policy_cache *hooks; // under any but the default policies it has the tags, and `sets` stays NULL
};

struct eviction {
    uint32_t line;
    uint8_t dirty;
};

// The most ways, up to `most`, with which so many lines make whole sets.
static inline uint32_t ways_that_divide(uint64_t lines, uint32_t most) {
    while (most > 1 && lines % most) most--;
    return most;
}

// Empties the cache too.
void cache_configure(struct cache *cache, uint64_t bytes, uint32_t ways);
void cache_free(struct cache *cache);

// Makes a line that it has the next of its set to go, unless it is used again.
void cache_demote(struct cache *cache, uint32_t set, uint32_t line);

// For a cache that has no sectors or policies. It is indexed by the low bits, so what is no larger than it fits in it.
// Uses the line, and returns whether it was there.
bool cache_touch(struct cache *cache, uint32_t line);
bool cache_holds(const struct cache *cache, uint32_t line);

// What cache_peek and cache_use do for a set with more than eight ways in use, or that has not been built.
struct line_state *cache_peek_deep(const struct cache *cache, uint32_t set, uint32_t line);
struct line_state *cache_use_deep(struct cache *cache, uint32_t set, uint32_t line, struct eviction *evicted);

ALWAYS_INLINE uint32_t cache_set_of(const struct cache *cache, uint32_t line) {
    return (uint64_t)(line * 0x9e3779b9) * cache->set_count >> 32;
}

// Returns the way that has the line, or 8.
ALWAYS_INLINE unsigned way_with(const struct eight_ways *ways, uint32_t line) {
#ifdef __SSE2__
    __m128i tag = _mm_set1_epi32((int)(line + 1));
    const __m128i *tags = (const __m128i *)ways->tags;
    __m128i matches = _mm_packs_epi32(_mm_cmpeq_epi32(tags[0], tag), _mm_cmpeq_epi32(tags[1], tag));
    return __builtin_ctz(_mm_movemask_epi8(matches) | 1 << 16) / 2U;
#else
    unsigned way = 0;
    while (way < 8 && ways->tags[way] != line + 1) way++;
    return way;
#endif
}

// Returns 8 if the set's oldest way is not among these.
ALWAYS_INLINE unsigned oldest_way(const struct eight_ways *ways) {
    eight_ranks is_oldest = ways->ranks == 0;
    uint64_t bits;
    memcpy(&bits, &is_oldest, sizeof bits);
    return bits ? __builtin_ctzll(bits) / 8U : 8;
}

// Closes the gap that a way leaves when it becomes the newest.
ALWAYS_INLINE void age_ways(struct eight_ways *ways, int8_t rank) { ways->ranks += ways->ranks > rank; }

ALWAYS_INLINE void replace_way(struct eight_ways *ways, unsigned way, uint32_t line, struct eviction *evicted) {
    *evicted = (struct eviction){ways->tags[way] - 1, ways->states[way].dirty};
    ways->tags[way] = line + 1;
    ways->states[way] = (struct line_state){0};
}

ALWAYS_INLINE bool is_shallow(const struct cache *cache, uint32_t set) {
    return LIKELY(cache->sets) && (cache->ways <= 8 || !cache->sets[set].tags[7]);
}

ALWAYS_INLINE struct line_state *cache_peek_in(const struct cache *cache, uint32_t set, uint32_t line) {
    if (!is_shallow(cache, set)) return cache_peek_deep(cache, set, line);
    unsigned way = way_with(&cache->sets[set], line);
    return way < 8 ? &cache->sets[set].states[way] : NULL;
}

// Returns NULL if the line is absent. Changes nothing.
ALWAYS_INLINE struct line_state *cache_peek(const struct cache *cache, uint32_t line) {
    return cache_peek_in(cache, cache_set_of(cache, line), line);
}

ALWAYS_INLINE struct line_state *cache_use_in(struct cache *cache, uint32_t set, uint32_t line,
                                              struct eviction *evicted) {
    if (!is_shallow(cache, set)) return cache_use_deep(cache, set, line, evicted);
    struct eight_ways *ways = &cache->sets[set];
    unsigned way = way_with(ways, line);
    evicted->dirty = 0;
    if (way == 8) replace_way(ways, way = oldest_way(ways) % 8, line, evicted);
    age_ways(ways, ways->ranks[way]);
    ((int8_t *)&ways->ranks)[way] = (int8_t)(cache->ways - 1);
    return &ways->states[way];
}

// Uses the line, making room for it if it is absent.
ALWAYS_INLINE struct line_state *cache_use(struct cache *cache, uint32_t line, struct eviction *evicted) {
    return cache_use_in(cache, cache_set_of(cache, line), line, evicted);
}

ALWAYS_INLINE bool is_often_deep(const struct cache *cache) { return cache->deep_sets > cache->set_count / 8; }

// Asks the host for a set that will soon be needed.
ALWAYS_INLINE void cache_prefetch(const struct cache *cache, uint32_t line) {
    if (UNLIKELY(!cache->sets)) return;
    uint32_t set = cache_set_of(cache, line);
    host_prefetch(&cache->sets[set]);
    if (is_often_deep(cache)) host_prefetch(&cache->deeper[(size_t)set * ((cache->ways - 1) / 8)]);
}

// The lines of the host's cache that all its sets take, and a way to bring them there.
size_t cache_host_lines(const struct cache *cache);
void cache_warm_up(const struct cache *cache);

static inline unsigned sector_count(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 7; }

// Adds the rest of each aligned piece of `bytes` that holds one of the sectors.
static inline unsigned widen_sectors(unsigned sectors, unsigned bytes) {
    unsigned granule = bytes / SECTOR_BYTES, widened = 0;
    each_bit (sector, sectors) widened |= low_bits(granule) << (sector & -granule);
    return widened;
}

#include "timing/memory/cache.h"

#include "base/dense.h"
#include "ir/exec/op.h"
#include "timing/policy/adapters/cache.h"

#include <string.h>

static unsigned depth_of(const struct cache *cache) { return divide_up(cache->ways, 8); }
static size_t layer_bytes(const struct cache *cache) { return cache->set_count * sizeof *cache->sets; }

void cache_configure(struct cache *cache, uint64_t bytes, uint32_t ways) {
    if (cache->hooks) policy_cache_configure(cache->hooks, bytes, ways);
    cache_free(cache);
    cache->set_count = MAX(bytes / LINE_BYTES / ways, 1);
    cache->ways = ways;
}

void cache_free(struct cache *cache) {
    dense_free(cache->sets, layer_bytes(cache));
    dense_free(cache->deeper, (depth_of(cache) - 1) * layer_bytes(cache));
    cache->sets = cache->deeper = NULL;
    cache->deep_sets = 0;
}

ALWAYS_INLINE struct eight_ways *ways_at(const struct cache *cache, uint32_t set, unsigned layer, unsigned depth) {
    return layer ? &cache->deeper[(size_t)set * (depth - 1) + layer - 1] : &cache->sets[set];
}

// These two return a way, or 8 * depth for none.
ALWAYS_INLINE unsigned find_line(const struct cache *cache, uint32_t set, uint32_t line, unsigned depth) {
    unsigned found = 8 * depth;
    for (unsigned layer = 0; layer < depth; layer++) {
        unsigned way = way_with(ways_at(cache, set, layer, depth), line);
        found = way < 8 ? 8 * layer + way : found;
    }
    return found;
}

ALWAYS_INLINE unsigned find_oldest(const struct cache *cache, uint32_t set, unsigned depth) {
    unsigned found = 8 * depth;
    for (unsigned layer = depth; layer-- > 0;) {
        unsigned way = oldest_way(ways_at(cache, set, layer, depth));
        found = way < 8 ? 8 * layer + way : found;
    }
    return found;
}

ALWAYS_INLINE struct line_state *peek_in(const struct cache *cache, uint32_t set, uint32_t line, unsigned depth) {
    unsigned way = find_line(cache, set, line, depth);
    return way < 8 * depth ? &ways_at(cache, set, way / 8, depth)->states[way % 8] : NULL;
}

ALWAYS_INLINE struct line_state *use_in(struct cache *cache, uint32_t set, uint32_t line, struct eviction *evicted,
                                        unsigned depth) {
    unsigned way = find_line(cache, set, line, depth);
    bool is_absent = way == 8 * depth;
    if (is_absent) way = find_oldest(cache, set, depth);
    struct eight_ways *ways = ways_at(cache, set, way / 8, depth);
    evicted->dirty = 0;
    if (is_absent) {
        cache->deep_sets += way == 8 && !ways->tags[0];
        replace_way(ways, way % 8, line, evicted);
    }
    int8_t rank = ways->ranks[way % 8];
    for (unsigned layer = 0; layer < depth; layer++) age_ways(ways_at(cache, set, layer, depth), rank);
    ((int8_t *)&ways->ranks)[way % 8] = (int8_t)(cache->ways - 1);
    return &ways->states[way % 8];
}

HOT struct line_state *cache_peek_deep(const struct cache *cache, uint32_t set, uint32_t line) {
    if (UNLIKELY(!cache->sets)) return cache->hooks ? policy_cache_peek(cache->hooks, line) : NULL;
    if (LIKELY(cache->deeper && depth_of(cache) == 2)) return peek_in(cache, set, line, 2);
    return peek_in(cache, set, line, cache->deeper ? depth_of(cache) : 1);
}

HOT struct line_state *cache_use_deep(struct cache *cache, uint32_t set, uint32_t line, struct eviction *evicted) {
    if (UNLIKELY(!cache->sets)) {
        if (cache->hooks) return policy_cache_use(cache->hooks, line, evicted);
        cache->sets = dense_alloc(layer_bytes(cache));
        return use_in(cache, set, line, evicted, 1);
    }
    if (UNLIKELY(!cache->deeper)) cache->deeper = dense_alloc((depth_of(cache) - 1) * layer_bytes(cache));
    return depth_of(cache) == 2 ? use_in(cache, set, line, evicted, 2)
                                : use_in(cache, set, line, evicted, depth_of(cache));
}

void cache_demote(struct cache *cache, uint32_t set, uint32_t line) {
    if (cache->hooks) policy_cache_demote(cache->hooks, line);
    unsigned depth = depth_of(cache), last = cache->ways - 1;
    // Until a set is full nothing goes.
    if (!cache->sets || (depth > 1 && !cache->deeper) || !ways_at(cache, set, last / 8, depth)->tags[last % 8]) return;
    unsigned demoted = find_line(cache, set, line, depth);
    int8_t rank = ways_at(cache, set, demoted / 8, depth)->ranks[demoted % 8];
    for (unsigned way = 0; way <= last; way++) {
        int8_t *own = (int8_t *)&ways_at(cache, set, way / 8, depth)->ranks + way % 8;
        *own = (int8_t)(way == demoted ? 0 : *own + (*own < rank));
    }
}

bool cache_touch(struct cache *cache, uint32_t line) {
    struct eviction evicted;
    struct line_state *state = cache_use_in(cache, line % cache->set_count, line, &evicted);
    bool was_there = state->valid;
    state->valid = ALL_SECTORS;
    return was_there;
}

bool cache_holds(const struct cache *cache, uint32_t line) {
    return cache_peek_deep(cache, line % cache->set_count, line);
}

size_t cache_host_lines(const struct cache *cache) {
    return (size_t)cache->set_count * (is_often_deep(cache) ? depth_of(cache) : 1);
}

void cache_warm_up(const struct cache *cache) {
    if (cache->sets) host_touch(cache->sets, layer_bytes(cache));
    if (is_often_deep(cache)) host_touch(cache->deeper, (depth_of(cache) - 1) * layer_bytes(cache));
}

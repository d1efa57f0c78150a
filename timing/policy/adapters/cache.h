// A cache whose every decision is a policy's: an L1, or an L2 slice. It knows lines by the keys that its owner gives
// them, and serves the request that its site holds.
#pragma once

#include "timing/memory/cache.h"
#include "timing/policy/policy.h"

struct policy_cache;

// What differs between the levels.
struct cache_port {
    enum tw_level level;
    const char *section;
    // Reads sectors for which no request waits.
    void (*fetch)(struct policy_cache *cache, uint32_t key, unsigned sectors);
    void (*write_back)(struct policy_cache *cache, uint32_t key, unsigned sectors);
    // Finds the key and the address of a line that the prefetcher names. Returns false if it cannot be asked for now.
    bool (*find)(struct policy_cache *cache, uint64_t line, uint32_t *key, uint64_t *address);
};

struct policy_cache {
    const struct cache_port *port;
    void *owner;
    struct site *site;
    uint32_t unit;
    bool is_ideal;
    // A slice's keys end in a bit for their home side, if there are two, and it gets one of every `interleave` lines.
    uint32_t side_bit, side, interleave;
    struct policy *replacement, *index, *write_policy, *write_allocate, *allocation, *prefetcher;

    uint32_t set_count, ways;
    uint32_t *tags; // keys plus one; NULL until the first use
    struct line_state *states;
    char *replacement_state;
    uint64_t *demoted_at, demotions; // for each way, the count when it was, or 0; NULL until there is one
    // Lines that are on their way, and take their places only when they arrive.
    ARRAY(uint32_t) awaited_tags;
    ARRAY(struct line_state) awaited_states;
    struct line_state always_valid;
    bool may_be_dirty, is_prefetching;
};

struct policy_cache *policy_cache_create(const struct policies *policies, const struct cache_port *port, void *owner,
                                         struct site *site, uint32_t unit);
void policy_cache_destroy(struct policy_cache *cache);
// These four stand in for their namesakes in timing/memory/cache.h.
void policy_cache_configure(struct policy_cache *cache, uint64_t bytes, uint32_t ways);
struct line_state *policy_cache_peek(struct policy_cache *cache, uint32_t key);
struct line_state *policy_cache_use(struct policy_cache *cache, uint32_t key, struct eviction *evicted);
void policy_cache_demote(struct policy_cache *cache, uint32_t key);
// As policy_cache_use, and writes back what it evicts.
struct line_state *policy_cache_take(struct policy_cache *cache, uint32_t key);

struct write_outcome {
    unsigned hits;
    bool goes_on; // to the next level, now
};
// Whatever the policy says, a store that `must_go_on` is not kept back.
struct write_outcome policy_cache_write(struct policy_cache *cache, uint32_t key, unsigned sectors, bool is_partial,
                                        bool must_go_on);
// Removes a line, and writes back what is dirty in it.
void policy_cache_evict(struct policy_cache *cache, uint32_t key);
void policy_cache_write_back_all(struct policy_cache *cache);
// Data is about to arrive, so a line that has waited for it takes its place.
void policy_cache_fill(struct policy_cache *cache, uint32_t key);
// Lets the prefetcher see a load. It may evict any line.
void policy_cache_train(struct policy_cache *cache, unsigned hits);
bool policy_cache_serve_prefetch(struct tw_self *self, uint64_t line, unsigned sectors);

#include "timing/policy/adapters/cache.h"

#include <assert.h>
#include <string.h>
#include <wchar.h>

struct policy_cache *policy_cache_create(const struct policies *policies, const struct cache_port *port, void *owner,
                                         struct site *site, uint32_t unit) {
    struct policy_cache *cache = NEW(struct policy_cache);
    *cache = (struct policy_cache){.port = port, .owner = owner, .site = site, .unit = unit, .interleave = 1};
    cache->is_ideal = port->level == TW_L1 ? policies->config->l1_ideal : policies->config->l2_ideal;
#define START(name, kind) cache->name = policy_start(policies, port->section, kind, site, unit, cache)
    START(replacement, TW_REPLACEMENT);
    START(index, TW_INDEX);
    START(write_policy, TW_WRITE_POLICY);
    START(write_allocate, TW_WRITE_ALLOCATE);
    START(allocation, TW_ALLOCATION);
    START(prefetcher, TW_PREFETCHER);
#undef START
    return cache;
}

static void empty(struct policy_cache *cache) {
    free(cache->tags);
    free(cache->states);
    free(cache->replacement_state);
    free(cache->demoted_at);
    cache->demoted_at = NULL, cache->tags = NULL, cache->states = NULL, cache->replacement_state = NULL;
    array_free(&cache->awaited_tags);
    array_free(&cache->awaited_states);
    cache->may_be_dirty = false;
}

void policy_cache_destroy(struct policy_cache *cache) {
    empty(cache);
    free(cache);
}

void policy_cache_configure(struct policy_cache *cache, uint64_t bytes, uint32_t ways) {
    empty(cache);
    cache->set_count = MAX(bytes / TW_LINE_BYTES / ways, 1);
    cache->ways = ways;
}

// The C library's search is vectorised.
static int find_tag(const uint32_t *tags, size_t count, uint32_t tag) {
    _Static_assert(sizeof(wchar_t) == sizeof *tags, "a tag is a wide character");
    const wchar_t *found = count ? wmemchr((const wchar_t *)tags, (wchar_t)tag, count) : NULL;
    return found ? (int)(found - (const wchar_t *)tags) : -1;
}

// Where a line is, or would be.
struct spot {
    struct tw_set set;
    uint32_t *tags;
    struct line_state *states;
    int way;     // or -1
    int awaited; // its position among the awaited lines, or -1
};

static struct spot locate(struct policy_cache *cache, uint32_t key) {
    size_t way_bytes = cache->replacement->hooks->way_bytes, lines = (size_t)cache->set_count * cache->ways;
    if (UNLIKELY(!cache->tags || !cache->states)) {
        cache->tags = NEW_ARRAY(uint32_t, lines);
        cache->states = NEW_ARRAY(struct line_state, lines);
        cache->replacement_state = NEW_ARRAY(char, lines *way_bytes + 1);
    }
    uint32_t line = (key >> cache->side_bit) / cache->interleave << cache->side_bit | (key & cache->side_bit);
    uint32_t set =
        policy_answer(cache->index, "set_of", cache->index->hooks->set_of(&cache->index->self, line, cache->set_count),
                      cache->set_count);
    size_t first = (size_t)set * cache->ways;
    int way = find_tag(cache->tags + first, cache->ways, key + 1);
    return (struct spot){{set, cache->ways, cache->replacement_state + first * way_bytes},
                         cache->tags + first,
                         cache->states + first,
                         way,
                         way < 0 ? find_tag(cache->awaited_tags.items, cache->awaited_tags.count, key + 1) : -1};
}

static struct line_state *state_at(struct policy_cache *cache, const struct spot *spot) {
    return spot->way >= 0       ? &spot->states[spot->way]
           : spot->awaited >= 0 ? &cache->awaited_states.items[spot->awaited]
                                : NULL;
}

static struct line_state *ideal_line(struct policy_cache *cache) {
    cache->always_valid = (struct line_state){.valid = ALL_SECTORS};
    return &cache->always_valid;
}

struct line_state *policy_cache_peek(struct policy_cache *cache, uint32_t key) {
    if (cache->is_ideal) return ideal_line(cache);
    struct spot spot = locate(cache, key);
    return state_at(cache, &spot);
}

static uint64_t *demotions_in(const struct policy_cache *cache, const struct spot *spot) {
    return cache->demoted_at ? cache->demoted_at + (size_t)spot->set.number * cache->ways : NULL;
}

void policy_cache_demote(struct policy_cache *cache, uint32_t key) {
    struct spot spot = locate(cache, key);
    if (spot.way < 0 || find_tag(spot.tags, cache->ways, 0) >= 0) return;
    if (!cache->demoted_at) cache->demoted_at = NEW_ARRAY(uint64_t, (size_t)cache->set_count * cache->ways);
    demotions_in(cache, &spot)[spot.way] = ++cache->demotions;
}

// Returns -1 if the set has no such line.
static int last_demoted(const struct policy_cache *cache, const struct spot *spot) {
    const uint64_t *demoted_at = demotions_in(cache, spot);
    int last = -1;
    for (int way = 0; demoted_at && way < (int)cache->ways; way++)
        if (demoted_at[way] > (last < 0 ? 0 : demoted_at[last])) last = way;
    return last;
}

static struct line_state *insert(struct policy_cache *cache, const struct spot *spot, uint32_t key,
                                 struct eviction *evicted) {
    struct policy *policy = cache->replacement;
    const struct tw_request *request = cache->site->request;
    int way = find_tag(spot->tags, cache->ways, 0);
    if (way < 0) way = last_demoted(cache, spot);
    if (way < 0)
        way = (int)policy_answer(policy, "pick_victim", policy->hooks->pick_victim(&policy->self, &spot->set, request),
                                 cache->ways);
    *evicted = (struct eviction){spot->tags[way] - 1, spot->states[way].dirty};
    if (cache->demoted_at) demotions_in(cache, spot)[way] = 0;
    spot->tags[way] = key + 1;
    spot->states[way] = (struct line_state){0};
    if (spot->awaited >= 0) {
        assert(cache->awaited_states.items && cache->awaited_tags.items);
        spot->states[way] = cache->awaited_states.items[spot->awaited];
        cache->awaited_states.items[spot->awaited] = array_pop(&cache->awaited_states);
        cache->awaited_tags.items[spot->awaited] = array_pop(&cache->awaited_tags);
    }
    if (policy->hooks->on_insert) policy->hooks->on_insert(&policy->self, &spot->set, way, request);
    return &spot->states[way];
}

// Only a line's home slice is filled from DRAM, so a copy on the other side cannot wait.
static bool waits_for_fill(struct policy_cache *cache, uint32_t key) {
    const struct tw_request *request = cache->site->request;
    return (request->kind == TW_LOAD || request->kind == TW_PREFETCH) && (key & cache->side_bit) == cache->side &&
           cache->allocation->hooks->waits_for_fill(&cache->allocation->self, request);
}

struct line_state *policy_cache_use(struct policy_cache *cache, uint32_t key, struct eviction *evicted) {
    evicted->dirty = 0;
    if (cache->is_ideal) return ideal_line(cache);
    struct spot spot = locate(cache, key);
    struct policy *policy = cache->replacement;
    if (spot.way >= 0) {
        if (cache->demoted_at) demotions_in(cache, &spot)[spot.way] = 0;
        if (policy->hooks->on_hit) policy->hooks->on_hit(&policy->self, &spot.set, spot.way, cache->site->request);
        return &spot.states[spot.way];
    }
    if (!waits_for_fill(cache, key)) return insert(cache, &spot, key, evicted);
    if (spot.awaited >= 0) return state_at(cache, &spot);
    array_push(&cache->awaited_tags, key + 1);
    array_push(&cache->awaited_states, {0});
    return &array_last(&cache->awaited_states);
}

struct line_state *policy_cache_take(struct policy_cache *cache, uint32_t key) {
    struct eviction evicted;
    struct line_state *state = policy_cache_use(cache, key, &evicted);
    if (evicted.dirty) cache->port->write_back(cache, evicted.line, evicted.dirty);
    return state;
}

void policy_cache_fill(struct policy_cache *cache, uint32_t key) {
    if (!cache->awaited_tags.count) return;
    struct spot spot = locate(cache, key);
    struct eviction evicted = {0};
    if (spot.awaited >= 0) insert(cache, &spot, key, &evicted);
    if (evicted.dirty) cache->port->write_back(cache, evicted.line, evicted.dirty);
}

void policy_cache_evict(struct policy_cache *cache, uint32_t key) {
    struct spot spot = locate(cache, key);
    if (spot.way < 0) return;
    struct line_state *state = &spot.states[spot.way];
    if (state->dirty) cache->port->write_back(cache, key, state->dirty);
    state->valid = state->dirty = 0;
    if (!state->pending) spot.tags[spot.way] = 0;
}

void policy_cache_write_back_all(struct policy_cache *cache) {
    for (size_t i = 0; cache->may_be_dirty && i < (size_t)cache->set_count * cache->ways; i++) {
        if (cache->states[i].dirty) cache->port->write_back(cache, cache->tags[i] - 1, cache->states[i].dirty);
        cache->states[i].dirty = 0;
    }
    cache->may_be_dirty = false;
}

static enum tw_write_policy ask_write_policy(const struct policy_cache *cache) {
    struct policy *policy = cache->write_policy;
    return policy_answer(policy, "on_write", policy->hooks->on_write(&policy->self, cache->site->request),
                         TW_WRITE_EVICT + 1);
}

static enum tw_write_allocate ask_write_allocate(const struct policy_cache *cache) {
    struct policy *policy = cache->write_allocate;
    return policy_answer(policy, "on_write_miss", policy->hooks->on_write_miss(&policy->self, cache->site->request),
                         TW_FETCH_ALWAYS + 1);
}

struct write_outcome policy_cache_write(struct policy_cache *cache, uint32_t key, unsigned sectors, bool is_partial,
                                        bool must_go_on) {
    if (cache->is_ideal) return (struct write_outcome){sectors, must_go_on};
    const struct line_state *found = policy_cache_peek(cache, key);
    struct write_outcome outcome = {found ? sectors & found->valid : 0, true};
    enum tw_write_policy how = ask_write_policy(cache);
    if (how == TW_WRITE_EVICT) {
        policy_cache_evict(cache, key);
        return outcome;
    }
    enum tw_write_allocate allocate = outcome.hits == sectors ? TW_ALLOCATE_LAZILY : ask_write_allocate(cache);
    if (!found && allocate == TW_ALLOCATE_NOTHING) return outcome;

    struct line_state *state = policy_cache_take(cache, key);
    if (allocate == TW_FETCH_ALWAYS || (allocate == TW_FETCH_IF_PARTIAL && is_partial)) {
        unsigned missing = sectors & ~(state->valid | state->pending);
        state->pending |= missing;
        if (missing) cache->port->fetch(cache, key, missing);
    } else if (!is_partial || cache->port->level == TW_L2) { // L2 notes which bytes have been written
        state->valid |= sectors;
    }
    outcome.goes_on = how == TW_WRITE_THROUGH || must_go_on;
    if (!outcome.goes_on) state->dirty |= sectors;
    cache->may_be_dirty |= !outcome.goes_on;
    return outcome;
}

void policy_cache_train(struct policy_cache *cache, unsigned hits) {
    if (cache->is_ideal) return;
    cache->is_prefetching = true;
    cache->prefetcher->hooks->on_load(&cache->prefetcher->self, cache->site->request, hits);
    cache->is_prefetching = false;
}

bool policy_cache_serve_prefetch(struct tw_self *self, uint64_t line, unsigned sectors) {
    struct policy *policy = (struct policy *)self;
    struct policy_cache *cache = policy->owner;
    if (policy->hooks->kind != TW_PREFETCHER || !cache->is_prefetching || sectors > ALL_SECTORS) {
        policy_blame(policy, "called tw_prefetch outside on_load, or with more than four sectors");
        return false;
    }
    struct tw_request *load = cache->site->request, prefetch = *load;
    uint32_t key = 0;
    if (!cache->port->find(cache, line, &key, &prefetch.address)) return false;
    const struct line_state *found = policy_cache_peek(cache, key);
    if (found) sectors &= ~(found->valid | found->pending);
    if (!sectors) return false;
    prefetch.kind = TW_PREFETCH;
    prefetch.line = line;
    prefetch.sectors = sectors;
    cache->site->request = &prefetch;
    policy_cache_take(cache, key)->pending |= sectors;
    cache->port->fetch(cache, key, sectors);
    cache->site->request = load;
    return true;
}

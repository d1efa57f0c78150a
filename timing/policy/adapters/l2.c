// A partition's L2 slices under their policies.
#include "ir/exec/memory/access.h"
#include "timing/policy/adapters/hooks.h"

struct l2_hooks {
    struct partition *partition;
    uint32_t first_channel;
    struct sm *const *sms;
    struct site *site;
    uint64_t time;         // in ticks
    unsigned hits;         // of the last look-up
    struct tw_request own; // one that comes from no SM
    bool is_warming;       // so DRAM sees nothing of it
};

static struct policy_cache *home_cache(const struct partition *partition, uint32_t key) {
    return slice_for(partition, home_of(partition, key), key)->cache.hooks;
}

static uint64_t address_of(const struct l2_hooks *hooks, uint32_t key) {
    const struct partition *partition = hooks->partition;
    struct line_place place = {hooks->first_channel + home_of(partition, key), line_of(partition, key)};
    return line_at(partition->policies, place) * LINE_BYTES;
}

static void fetch(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    const struct l2_hooks *hooks = cache->owner;
    struct partition *partition = hooks->partition;
    if (hooks->is_warming) {
        struct line_state *state = policy_cache_peek(cache, key);
        state->valid |= sectors;
        state->pending &= ~sectors;
        return;
    }
    dram_read(&partition->channels[cache->side], hooks->time, line_of(partition, key), sectors,
              misses_open(&partition->misses, key, sectors, NO_LINK));
    partition->counters[hooks->site->launch][DRAM_READ_BYTES] += SECTOR_BYTES * sector_count(sectors);
}

static void write_back(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    const struct l2_hooks *hooks = cache->owner;
    struct partition *partition = hooks->partition;
    if (hooks->is_warming) return;
    dram_write(&partition->channels[cache->side], hooks->time, line_of(partition, key), sectors);
    partition->counters[hooks->site->launch][DRAM_WRITE_BYTES] += SECTOR_BYTES * sector_count(sectors);
}

static bool find(struct policy_cache *cache, uint64_t line, uint32_t *key, uint64_t *address) {
    const struct l2_hooks *hooks = cache->owner;
    const struct gpu_config *config = hooks->partition->config;
    if (line >= INT32_MAX / config->l2_slices) return false;
    *key = key_of(hooks->partition, cache->side, line * cache->interleave + cache->unit % cache->interleave);
    *address = address_of(hooks, *key);
    return fifo_length(&hooks->partition->channels[cache->side].reads) < config->dram_window;
}

void l2_hooks_attach(struct partition *partition, struct sm *const *sms) {
    static const struct cache_port port = {TW_L2, "l2", fetch, write_back, find};
    if (!partition->policies->hooks_memory) return;
    struct l2_hooks *hooks = partition->hooks = NEW(struct l2_hooks);
    *hooks = (struct l2_hooks){.partition = partition,
                               .first_channel = partition->number * partition->sides,
                               .sms = sms,
                               .site = site_create(partition->policies)};
    for (uint32_t side = 0; side < partition->sides; side++)
        dram_hooks_attach(&partition->channels[side], hooks->first_channel + side, partition, hooks->site);
    for (uint32_t i = 0; i < partition->sides * partition->side_slices; i++) {
        struct policy_cache *cache = policy_cache_create(partition->policies, &port, hooks, hooks->site,
                                                         hooks->first_channel * partition->side_slices + i);
        cache->side_bit = side_bit(partition);
        cache->side = i / partition->side_slices;
        cache->interleave = partition->side_slices;
        partition->slices[i].cache.hooks = cache;
    }
    partition_flush(partition);
}

void l2_hooks_free(struct partition *partition) {
    if (!partition->hooks) return;
    for (uint32_t i = 0; i < partition->sides * partition->side_slices; i++)
        policy_cache_destroy(partition->slices[i].cache.hooks);
    free(partition->hooks);
}

// `line` counts within its channel.
static void serve(struct l2_hooks *hooks, struct tw_request *request, uint32_t line, uint64_t time) {
    hooks->site->request = request;
    hooks->time = time;
    hooks->is_warming = false;
    request->cycle = time / TICKS_PER_CYCLE;
    request->line = line / hooks->partition->side_slices;
}

void l2_hooks_visit(struct partition *partition, const struct packet *packet, uint64_t time) {
    struct l2_hooks *hooks = partition->hooks;
    hooks->site->launch = packet->launch;
    struct tw_request *request = l1_hooks_origin(hooks->sms[packet->sm], packet);
    request->sectors = packet->sectors; // later stores may have joined it
    serve(hooks, request, packet->line, time);
}

struct tw_request *l2_hooks_cause(const struct partition *partition, const struct miss *miss) {
    if (miss->waiter == NO_LINK) return NULL;
    const struct packet *packet = &partition->parked.items[miss->waiter].packet;
    return l1_hooks_origin(partition->hooks->sms[packet->sm], packet);
}

void l2_hooks_fill(struct partition *partition, const struct miss *miss, uint64_t time) {
    struct l2_hooks *hooks = partition->hooks;
    struct policy_cache *cache = home_cache(partition, miss->line);
    if (!cache->awaited_tags.count) return;
    if (miss->waiter == NO_LINK) {
        hooks->own = (struct tw_request){TW_PREFETCH, miss->sectors, .address = address_of(hooks, miss->line)};
        serve(hooks, &hooks->own, line_of(partition, miss->line), time);
    } else {
        l2_hooks_visit(partition, &partition->parked.items[miss->waiter].packet, time);
    }
    policy_cache_fill(cache, miss->line);
}

void l2_hooks_warm(struct partition *partition, struct touch touch, const struct timed_launch *launch, uint64_t now) {
    static const enum tw_request_kind kinds[] = {
        [TOUCH_READ] = TW_LOAD, [TOUCH_WRITE] = TW_STORE, [TOUCH_ATOMIC] = TW_ATOMIC};
    struct l2_hooks *hooks = partition->hooks;
    uint64_t address = (uint64_t)touch.line * LINE_BYTES;
    hooks->site->launch = launch->slot;
    hooks->own = (struct tw_request){touch.is_transfer ? TW_TRANSFER : kinds[touch.kind],
                                     touch.sectors,
                                     .address = address,
                                     .lines = !touch.is_transfer,
                                     .is_local = address >= LOCAL_PHYSICAL,
                                     .warp = touch.is_transfer ? NULL : &no_warp};
    serve(hooks, &hooks->own, place_line(partition->policies, touch.line).line, now * TICKS_PER_CYCLE);
    hooks->is_warming = true;
}

void l2_hooks_look_up(struct slice *slice, unsigned hits) {
    struct policy_cache *cache = slice->cache.hooks;
    struct l2_hooks *hooks = cache->owner;
    hooks->hits = hits & hooks->site->request->sectors;
    if (is_traced(TW_L2)) trace_access(hooks->site, TW_L2, cache->unit)->hits = hooks->hits;
}

void l2_hooks_load(const struct partition *partition, uint32_t key) {
    policy_cache_train(home_cache(partition, key), partition->hooks->hits);
}

unsigned l2_hooks_write(struct partition *partition, uint32_t key, unsigned sectors, bool is_partial) {
    struct policy_cache *cache = home_cache(partition, key);
    const struct line_state *state = policy_cache_peek(cache, key);
    unsigned known = state ? state->valid | state->pending : 0;
    if (!policy_cache_write(cache, key, sectors, is_partial, false).goes_on) {
        state = policy_cache_peek(cache, key);
        return cache->is_ideal || !state ? ALL_SECTORS : known | state->pending;
    }
    write_back(cache, key, sectors);
    return ALL_SECTORS;
}

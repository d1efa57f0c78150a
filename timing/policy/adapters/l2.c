// A partition's L2 slices under their policies.
#include "ir/exec/span.h"
#include "timing/memory/l2/fills.h"
#include "timing/policy/adapters/hooks.h"

struct l2_hooks {
    struct l2 *l2;
    uint32_t first_channel;
    struct sm *const *sms;
    struct site *site;
    uint64_t time;         // in ticks
    unsigned hits;         // of the last look-up
    struct tw_request own; // one that comes from no SM
    bool is_warming;       // so DRAM sees nothing of it
};

static struct policy_cache *home_cache(const struct l2 *l2, uint32_t key) { return home_slice(l2, key)->cache.hooks; }

static uint64_t address_of(const struct l2_hooks *hooks, uint32_t key) {
    const struct l2 *l2 = hooks->l2;
    struct line_place place = {hooks->first_channel + home_of(l2, key), line_of(l2, key)};
    return line_at(l2->policies, place) * LINE_BYTES;
}

static struct dram_transfer transfer_of(const struct policy_cache *cache, uint32_t key, unsigned sectors) {
    const struct l2_hooks *hooks = cache->owner;
    return (struct dram_transfer){&hooks->l2->channels[cache->side], hooks->time, key, sectors};
}

static void fetch(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    const struct l2_hooks *hooks = cache->owner;
    if (hooks->is_warming)
        mark_filled(policy_cache_peek(cache, key), sectors);
    else
        l2_read_dram(hooks->l2, transfer_of(cache, key, sectors), sectors, NO_LINK,
                     hooks->l2->counters[hooks->site->launch]);
}

static void write_back(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    const struct l2_hooks *hooks = cache->owner;
    if (!hooks->is_warming)
        l2_write_dram(hooks->l2, transfer_of(cache, key, sectors), hooks->l2->counters[hooks->site->launch]);
}

static bool find(struct policy_cache *cache, uint64_t line, uint32_t *key, uint64_t *address) {
    const struct l2_hooks *hooks = cache->owner;
    const struct gpu_config *config = hooks->l2->config;
    if (line >= INT32_MAX / config->l2_slices) return false;
    *key = key_of(hooks->l2, cache->side, line * cache->interleave + cache->unit % cache->interleave);
    *address = address_of(hooks, *key);
    return fifo_length(&hooks->l2->channels[cache->side].reads) < config->dram_window;
}

void l2_hooks_attach(struct l2 *l2, struct sm *const *sms) {
    static const struct cache_port port = {TW_L2, "l2", fetch, write_back, find};
    if (!l2->policies->hooks_memory) return;
    struct l2_hooks *hooks = l2->hooks = NEW(struct l2_hooks);
    *hooks = (struct l2_hooks){
        .l2 = l2, .first_channel = l2->port->number * l2->sides, .sms = sms, .site = site_create(l2->policies)};
    for (uint32_t side = 0; side < l2->sides; side++)
        dram_hooks_attach(&l2->channels[side], hooks->first_channel + side, l2, hooks->site);
    for (uint32_t i = 0; i < slice_count(l2); i++) {
        struct policy_cache *cache =
            policy_cache_create(l2->policies, &port, hooks, hooks->site, hooks->first_channel * l2->side_slices + i);
        cache->side_bit = side_bit(l2);
        cache->side = i / l2->side_slices;
        cache->interleave = l2->side_slices;
        l2->slices[i].cache.hooks = cache;
    }
    l2_flush(l2);
}

void l2_hooks_free(struct l2 *l2) {
    if (!l2->hooks) return;
    for (uint32_t i = 0; i < slice_count(l2); i++) policy_cache_destroy(l2->slices[i].cache.hooks);
    free(l2->hooks);
}

// `line` counts within its channel.
static void serve(struct l2_hooks *hooks, struct tw_request *request, uint32_t line, uint64_t time) {
    hooks->site->request = request;
    hooks->time = time;
    hooks->is_warming = false;
    request->cycle = time / TICKS_PER_CYCLE;
    request->line = line / hooks->l2->side_slices;
}

void l2_hooks_visit(struct l2 *l2, const struct packet *packet, uint64_t time) {
    struct l2_hooks *hooks = l2->hooks;
    hooks->site->launch = packet->launch;
    struct tw_request *request = l1_hooks_origin(&hooks->sms[packet->sm]->l1, packet);
    request->sectors = packet->sectors; // later stores may have joined it
    serve(hooks, request, packet->line, time);
}

struct tw_request *l2_hooks_cause(const struct l2 *l2, const struct miss *miss) {
    if (miss->waiter == NO_LINK) return NULL;
    const struct packet *packet = &l2->pending.items[miss->waiter].packet;
    return l1_hooks_origin(&l2->hooks->sms[packet->sm]->l1, packet);
}

void l2_hooks_fill(struct l2 *l2, const struct miss *miss, uint64_t time) {
    struct l2_hooks *hooks = l2->hooks;
    struct policy_cache *cache = home_cache(l2, miss->line);
    if (!cache->awaited_tags.count) return;
    if (miss->waiter == NO_LINK) {
        hooks->own = (struct tw_request){TW_PREFETCH, miss->sectors, .address = address_of(hooks, miss->line)};
        serve(hooks, &hooks->own, line_of(l2, miss->line), time);
    } else {
        l2_hooks_visit(l2, &l2->pending.items[miss->waiter].packet, time);
    }
    policy_cache_fill(cache, miss->line);
}

void l2_hooks_warm(struct l2 *l2, struct touch touch, const struct timed_launch *launch, uint64_t now) {
    static const enum tw_request_kind kinds[] = {
        [TOUCH_READ] = TW_LOAD, [TOUCH_WRITE] = TW_STORE, [TOUCH_ATOMIC] = TW_ATOMIC};
    struct l2_hooks *hooks = l2->hooks;
    uint64_t address = (uint64_t)touch.line * LINE_BYTES;
    hooks->site->launch = launch->slot;
    hooks->own = (struct tw_request){touch.is_transfer ? TW_TRANSFER : kinds[touch.kind],
                                     touch.sectors,
                                     .address = address,
                                     .lines = !touch.is_transfer,
                                     .is_local = address >= LOCAL_PHYSICAL,
                                     .warp = touch.is_transfer ? NULL : &no_warp};
    serve(hooks, &hooks->own, place_line(l2->policies, touch.line).line, now * TICKS_PER_CYCLE);
    hooks->is_warming = true;
}

void l2_hooks_look_up(struct slice *slice, unsigned hits) {
    struct policy_cache *cache = slice->cache.hooks;
    struct l2_hooks *hooks = cache->owner;
    hooks->hits = hits & hooks->site->request->sectors;
    if (is_traced(TW_L2)) trace_access(hooks->site, TW_L2, cache->unit)->hits = hooks->hits;
}

void l2_hooks_load(const struct l2 *l2, uint32_t key) { policy_cache_train(home_cache(l2, key), l2->hooks->hits); }

unsigned l2_hooks_write(struct l2 *l2, uint32_t key, unsigned sectors, bool is_partial) {
    struct policy_cache *cache = home_cache(l2, key);
    const struct line_state *state = policy_cache_peek(cache, key);
    unsigned known = state ? state->valid | state->pending : 0;
    if (!policy_cache_write(cache, key, sectors, is_partial, false).goes_on) {
        state = policy_cache_peek(cache, key);
        return cache->is_ideal || !state ? ALL_SECTORS : known | state->pending;
    }
    write_back(cache, key, sectors);
    return ALL_SECTORS;
}

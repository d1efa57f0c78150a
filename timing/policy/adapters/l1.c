// L1 under its policies. A line's key is its physical number.
#include "ir/exec/span.h"
#include "timing/policy/adapters/hooks.h"

// What stays on the SM while a packet is away, so that packets need not grow.
struct origin {
    struct described_request what;
    uint32_t tag; // the packet's own
};

struct l1_hooks {
    struct sm *sm;
    struct policy *bypass;
    const struct l1_access *access;   // the one being served
    struct described_request current; // and its line
    struct packet reply;
    POOL(struct origin) origins;
};

static struct l1_hooks *hooks_of(const struct l1 *l1) { return l1->cache.hooks->owner; }

static void note_origin(struct l1_hooks *hooks, struct packet *packet, enum tw_request_kind reason,
                        struct line_access line) {
    uint32_t number = pool_take(&hooks->origins);
    struct origin *origin = &hooks->origins.items[number];
    *origin = (struct origin){hooks->current, packet->tag};
    origin->what.request.kind = reason;
    origin->what.request.sectors = line.sectors;
    origin->what.request.address = (uint64_t)line.line * LINE_BYTES;
    origin->what.request.is_local = origin->what.request.address >= LOCAL_PHYSICAL;
    packet->tag = number;
}

void l1_hooks_send(struct l1 *l1, struct packet *request, struct line_access line) {
    note_origin(hooks_of(l1), request, hooks_of(l1)->current.request.kind, line);
}

static void fetch(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    struct l1_hooks *hooks = cache->owner;
    struct line_access line = {key, sectors, 0};
    note_origin(hooks, l1_prefetch(&hooks->sm->l1, hooks->access, line), TW_PREFETCH, line);
}

static void write_back(struct policy_cache *cache, uint32_t key, unsigned sectors) {
    struct l1_hooks *hooks = cache->owner;
    struct line_access line = {key, sectors, 0};
    note_origin(hooks, l1_write_back(&hooks->sm->l1, hooks->access, line), TW_WRITE_BACK, line);
}

static bool find(struct policy_cache *cache, uint64_t line, uint32_t *key, uint64_t *address) {
    const struct sm *sm = ((struct l1_hooks *)cache->owner)->sm;
    *key = line;
    *address = line * LINE_BYTES;
    return line < UINT32_MAX && !l1_is_full(&sm->l1);
}

void l1_hooks_attach(struct sm *sm) {
    static const struct cache_port port = {TW_L1, "l1", fetch, write_back, find};
    if (!sm->policies->hooks_memory) return;
    struct l1_hooks *hooks = NEW(struct l1_hooks);
    struct site *site = site_create(sm->policies);
    site->request = &hooks->current.request;
    hooks->sm = sm;
    hooks->bypass = policy_start(sm->policies, "l1", TW_BYPASS, site, sm->core->number, hooks);
    sm->l1.cache.hooks = policy_cache_create(sm->policies, &port, hooks, site, sm->core->number);
}

void l1_hooks_free(struct sm *sm) {
    if (!sm->l1.cache.hooks) return;
    pool_free(&hooks_of(&sm->l1)->origins);
    free(hooks_of(&sm->l1));
    policy_cache_destroy(sm->l1.cache.hooks);
}

// `cost` is NULL where L1 acts by itself.
static struct tw_request *begin(struct l1_hooks *hooks, const struct l1_access *access, const struct op_cost *cost) {
    struct described_request *current = &hooks->current;
    hooks->access = access;
    hooks->sm->l1.cache.hooks->site->launch = access->launch;
    describe_warp(hooks->sm, access->warp, &current->warp);
    const struct timed_warp *warp = &hooks->sm->warps[access->warp];
    if (cost) {
        current->instruction = warp->block->launch->costs->described[cost - warp->costs];
        current->warp.instruction = &current->instruction;
    }
    current->request = (struct tw_request){.cycle = hooks->sm->now, .warp = &current->warp};
    return &current->request;
}

void l1_hooks_begin(struct l1 *l1, const struct l1_access *access, const struct op_cost *cost,
                    const struct buffered_span *span) {
    struct tw_request *request = begin(hooks_of(l1), access, cost);
    request->kind = request_kind_of(span->access);
    request->is_local = span->space == IR_LOCAL;
    request->lines = span->lines;
}

void l1_hooks_look_up(struct l1 *l1, struct line_access line, unsigned position) {
    struct tw_request *request = &hooks_of(l1)->current.request;
    request->line = line.line;
    request->address = request->line * LINE_BYTES;
    request->sectors = line.sectors;
    request->position = position;
}

bool l1_hooks_bypasses(const struct l1 *l1) {
    const struct l1_hooks *hooks = hooks_of(l1);
    return !l1->cache.hooks->is_ideal && hooks->bypass->hooks->bypasses(&hooks->bypass->self, &hooks->current.request);
}

void l1_hooks_served(struct l1 *l1, unsigned hits) {
    const struct policy_cache *cache = l1->cache.hooks;
    if (is_traced(TW_L1)) trace_access(cache->site, TW_L1, cache->unit)->hits = hits;
}

const struct packet *l1_hooks_receive(struct l1 *l1, const struct packet *reply) {
    struct l1_hooks *hooks = hooks_of(l1);
    struct sm *sm = hooks->sm;
    const struct origin *origin = &hooks->origins.items[reply->tag];
    hooks->reply = *reply;
    hooks->reply.tag = origin->tag;
    if (reply->kind == PACKET_FILL && sm->l1.cache.hooks->awaited_tags.count) {
        hooks->current = origin->what;
        struct tw_request *request = request_in(&hooks->current);
        request->cycle = sm->now;
        request->line = request->address / LINE_BYTES;
        sm->l1.cache.hooks->site->launch = reply->launch;
        struct l1_access access = lsu_access_for(sm, request->warp->slot, reply->launch);
        hooks->access = &access;
        policy_cache_fill(sm->l1.cache.hooks, request->line);
        hooks->access = NULL;
    }
    pool_give(&hooks->origins, reply->tag);
    return &hooks->reply;
}

void l1_hooks_write_back(struct sm *sm, unsigned slot) {
    struct l1_access access = lsu_access_for(sm, slot, sm->warps[slot].launch);
    begin(hooks_of(&sm->l1), &access, NULL);
    policy_cache_write_back_all(sm->l1.cache.hooks);
    hooks_of(&sm->l1)->access = NULL;
}

struct tw_request *l1_hooks_origin(const struct l1 *l1, const struct packet *packet) {
    return request_in(&hooks_of(l1)->origins.items[packet->tag].what);
}

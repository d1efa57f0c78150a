// L1 under its policies. A line's key is its physical number.
#include "ir/exec/memory/access.h"
#include "timing/policy/adapters/hooks.h"

// What stays on the SM while a packet is away, so that packets need not grow.
struct origin {
    struct described_request what;
    uint32_t tag; // the packet's own
};

struct l1_hooks {
    struct sm *sm;
    struct policy *bypass;
    struct access *access;            // the one being served
    struct described_request current; // and its line
    struct packet reply;
    POOL(struct origin) origins;
};

static struct l1_hooks *hooks_of(const struct sm *sm) { return sm->l1.hooks->owner; }

static void send(struct l1_hooks *hooks, struct access *access, enum packet_kind kind, enum tw_request_kind reason,
                 struct line_access line, uint32_t tag) {
    lsu_send(access, kind, line, tag);
    struct packet *packet = &array_last(&hooks->sm->outbox);
    uint32_t number = pool_take(&hooks->origins);
    struct origin *origin = &hooks->origins.items[number];
    *origin = (struct origin){hooks->current, packet->tag};
    origin->what.request.kind = reason;
    origin->what.request.sectors = line.sectors;
    origin->what.request.address = (uint64_t)line.line * LINE_BYTES;
    origin->what.request.is_local = origin->what.request.address >= LOCAL_PHYSICAL;
    packet->tag = number;
}

// L1's own request goes out when the access that causes it does, but that access does not wait for it.
static struct access own_access(const struct l1_hooks *hooks) {
    struct access access = *hooks->access;
    access.is_partial = false;
    return access;
}

static void fetch(struct policy_cache *cache, uint32_t line, unsigned sectors) {
    struct l1_hooks *hooks = cache->owner;
    struct access access = own_access(hooks);
    send(hooks, &access, PACKET_FILL, TW_PREFETCH, (struct line_access){line, sectors, 0},
         misses_open(&hooks->sm->misses, line, sectors, NO_LINK));
}

static void write_back(struct policy_cache *cache, uint32_t line, unsigned sectors) {
    struct access access = own_access(cache->owner);
    send(cache->owner, &access, PACKET_WRITE, TW_WRITE_BACK, (struct line_access){line, sectors, 0}, 0);
}

static bool find(struct policy_cache *cache, uint64_t line, uint32_t *key, uint64_t *address) {
    const struct sm *sm = ((struct l1_hooks *)cache->owner)->sm;
    *key = line;
    *address = line * LINE_BYTES;
    return line < UINT32_MAX && sm->requests < sm->config->l1_max_requests;
}

void l1_hooks_attach(struct sm *sm) {
    static const struct cache_port port = {TW_L1, "l1", fetch, write_back, find};
    if (!sm->policies->hooks_memory) return;
    struct l1_hooks *hooks = NEW(struct l1_hooks);
    struct site *site = site_create(sm->policies);
    site->request = &hooks->current.request;
    hooks->sm = sm;
    hooks->bypass = policy_start(sm->policies, "l1", TW_BYPASS, site, sm->core->number, hooks);
    sm->l1.hooks = policy_cache_create(sm->policies, &port, hooks, site, sm->core->number);
}

void l1_hooks_free(struct sm *sm) {
    if (!sm->l1.hooks) return;
    pool_free(&hooks_of(sm)->origins);
    free(hooks_of(sm));
    policy_cache_destroy(sm->l1.hooks);
}

static bool is_bypassed(const struct l1_hooks *hooks) {
    return !hooks->sm->l1.hooks->is_ideal &&
           hooks->bypass->hooks->bypasses(&hooks->bypass->self, &hooks->current.request);
}

// These return the sectors that hit.
static unsigned load(struct l1_hooks *hooks, struct access *access, struct line_access line) {
    struct sm *sm = access->sm;
    if (access->cost->bypasses_l1 || access->span->is_deferred || is_bypassed(hooks)) {
        send(hooks, access, PACKET_READ, TW_LOAD, line, access->load);
        return 0;
    }
    struct line_state *state = policy_cache_take(sm->l1.hooks, line.line);
    unsigned coming = line.sectors & state->pending & ~state->valid, known = state->valid | state->pending;
    unsigned missing = widen_sectors(line.sectors & ~known, sm->config->l1_fill_bytes) & ~known;
    if (coming) access->replies += misses_join(&sm->misses, line.line, coming, access->load);
    state->pending |= missing;
    if (missing)
        send(hooks, access, PACKET_FILL, TW_LOAD, (struct line_access){line.line, missing, 0},
             misses_open(&sm->misses, line.line, missing, access->load));
    policy_cache_train(sm->l1.hooks, line.sectors & known);
    return line.sectors & known;
}

static unsigned store(struct l1_hooks *hooks, struct access *access, struct line_access line) {
    struct policy_cache *cache = access->sm->l1.hooks;
    struct write_outcome outcome = {.goes_on = true};
    if (is_bypassed(hooks))
        policy_cache_evict(cache, line.line);
    else
        outcome = policy_cache_write(cache, line.line, line.sectors, access->is_partial, access->cost->bypasses_l1);
    if (outcome.goes_on && !lsu_merge_write(access, line)) send(hooks, access, PACKET_WRITE, TW_STORE, line, 0);
    return outcome.hits;
}

static struct tw_request *begin(struct l1_hooks *hooks, struct access *access) {
    struct described_request *current = &hooks->current;
    hooks->access = access;
    hooks->sm->l1.hooks->site->launch = access->launch;
    describe_warp(hooks->sm, access->warp, &current->warp);
    const struct timed_warp *warp = &hooks->sm->warps[access->warp];
    if (access->cost) {
        current->instruction = warp->block->launch->costs->described[access->cost - warp->costs];
        current->warp.instruction = &current->instruction;
    }
    current->request = (struct tw_request){.cycle = hooks->sm->now, .warp = &current->warp};
    return &current->request;
}

unsigned l1_hooks_access(struct access *access, const struct line_access *lines, unsigned count, bool has_result) {
    struct policy_cache *cache = access->sm->l1.hooks;
    struct l1_hooks *hooks = cache->owner;
    struct tw_request *request = begin(hooks, access);
    request->kind = request_kind_of(access->span->access);
    request->is_local = access->span->space == IR_LOCAL;
    request->lines = count;
    unsigned hit_count = 0;
    for (const struct line_access *line = lines; line < lines + count; line++) {
        request->line = line->line;
        request->address = request->line * LINE_BYTES;
        request->sectors = line->sectors;
        request->position = line - lines;
        unsigned hits = 0;
        if (request->kind == TW_ATOMIC)
            send(hooks, access, has_result ? PACKET_ATOMIC : PACKET_REDUCTION, TW_ATOMIC, *line, access->load);
        else
            hits = request->kind == TW_LOAD ? load(hooks, access, *line) : store(hooks, access, *line);
        if (is_traced(TW_L1)) trace_access(cache->site, TW_L1, cache->unit)->hits = hits;
        hit_count += sector_count(hits);
    }
    return hit_count;
}

const struct packet *l1_hooks_receive(struct sm *sm, const struct packet *reply) {
    struct l1_hooks *hooks = hooks_of(sm);
    const struct origin *origin = &hooks->origins.items[reply->tag];
    hooks->reply = *reply;
    hooks->reply.tag = origin->tag;
    if (reply->kind == PACKET_FILL && sm->l1.hooks->awaited_tags.count) {
        hooks->current = origin->what;
        struct tw_request *request = request_in(&hooks->current);
        request->cycle = sm->now;
        request->line = request->address / LINE_BYTES;
        sm->l1.hooks->site->launch = reply->launch;
        hooks->access =
            &(struct access){.sm = sm, .time = sm->now, .warp = request->warp->slot, .launch = reply->launch};
        policy_cache_fill(sm->l1.hooks, request->line);
        hooks->access = NULL;
    }
    pool_give(&hooks->origins, reply->tag);
    return &hooks->reply;
}

void l1_hooks_write_back(struct sm *sm, unsigned slot) {
    struct access access = {.sm = sm, .time = sm->now, .warp = slot, .launch = sm->warps[slot].launch};
    begin(hooks_of(sm), &access);
    policy_cache_write_back_all(sm->l1.hooks);
    hooks_of(sm)->access = NULL;
}

struct tw_request *l1_hooks_origin(const struct sm *sm, const struct packet *packet) {
    return request_in(&hooks_of(sm)->origins.items[packet->tag].what);
}

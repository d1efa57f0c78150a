// An SM's load/store unit: shared memory, the write-through L1, and the ports to the crossbar.
#include "timing/sm/load_store/lsu.h"

#include "timing/memory/address_map.h"
#include "timing/policy/adapters/hooks.h"
#include "timing/sm/prefetch.h"
#include "timing/sm/subcore/scoreboard.h"
#include "timing/sm/subcore/turns.h"

ALWAYS_INLINE void count(const struct access *access, enum counter counter, uint64_t amount) {
    count_event(access->counters, access->op_counters, counter, amount);
}

ALWAYS_INLINE struct access access_by(struct sm *sm, const struct timed_warp *warp, bool is_profiled) {
    return (struct access){.sm = sm,
                           .cost = warp->cost,
                           .counters = warp->counters,
                           .op_counters = is_profiled ? sm_op_counters(sm, warp) : NULL,
                           .load = NO_LINK,
                           .warp = warp->slot,
                           .launch = warp->launch};
}

uint64_t lsu_shuffle(struct sm *sm, struct timed_warp *warp) {
    struct access access = access_by(sm, warp, sm->is_profiled);
    count(&access, SHARED_WAVEFRONTS, 1);
    uint64_t done = take_passes(sm, 1) + sm->config->shared_latency;
    return MAX(done, sm->now + access.cost->latency);
}

// Shared memory has no floating-point adder. The warp loops on a compare-and-swap, which one lane of each bank wins.
ALWAYS_INLINE unsigned loop_until_swapped(const struct access *access, unsigned turns) {
    const struct gpu_config *config = access->sm->config;
    struct timed_warp *warp = &access->sm->warps[access->warp];
    uint64_t instructions = (uint64_t)turns * config->expand_shared_float_atomic - 1;
    count(access, WARP_INSTRUCTIONS, instructions);
    count(access, THREAD_INSTRUCTIONS, instructions * access->span->lanes * 2 / (turns + 1));
    warp->not_before = MAX(warp->not_before, access->sm->now + (uint64_t)turns * config->shared_float_atomic_cycles);
    warp->held_for = STALL_SHORT_SCOREBOARD;
    return turns * config->shared_float_atomic_passes;
}

ALWAYS_INLINE uint64_t access_shared(const struct access *access) {
    unsigned passes = access->span->passes;
    count(access, BANK_CONFLICTS, passes - access->span->ideal);
    if (UNLIKELY(access->cost->is_float && access->span->access == EXEC_UPDATE))
        passes = loop_until_swapped(access, passes);
    count(access, SHARED_WAVEFRONTS, passes);
    return take_passes(access->sm, passes) + access->sm->config->shared_latency;
}

ALWAYS_INLINE void send(struct access *access, enum packet_kind kind, struct line_access line, uint32_t tag) {
    struct sm *sm = access->sm;
    uint64_t leaves =
        MAX(sm->send_free, access->time * TICKS_PER_CYCLE) + (uint64_t)translate(sm, line.line) * TICKS_PER_CYCLE;
    sm->send_free = leaves + (kind <= PACKET_READ
                                  ? TICKS_PER_CYCLE
                                  : sm->send_ticks[sector_count(line.sectors)] + access->is_partial * TICKS_PER_CYCLE);
    struct line_place place = place_line(sm->policies, line.line);
    bool is_store = kind == PACKET_WRITE || kind == PACKET_REDUCTION;
    *array_add(&sm->outbox) = (struct packet){leaves / TICKS_PER_CYCLE,
                                              place.line,
                                              is_store ? access->warp : tag,
                                              sm->number,
                                              place.channel,
                                              kind,
                                              line.sectors,
                                              line.rounds,
                                              access->launch,
                                              access->is_on_peer};
    sm->sent++;
    sm->requests++;
    sm->residencies[access->launch]->requests++;
    sm->warps[access->warp].stores += is_store;
    access->replies += !is_store;
}

void lsu_send(struct access *access, enum packet_kind kind, struct line_access line, uint32_t tag) {
    send(access, kind, line, tag);
}

bool lsu_merge_write(struct access *access, struct line_access line) {
    struct sm *sm = access->sm;
    uint32_t *last = &sm->last_writes[line.line * 0x9e3779b9 / (UINT32_MAX / MERGED_WRITES + 1)];
    uint32_t distance = sm->sent - *last;
    if (distance < MIN(sm->config->l1_merged_lines, fifo_length(&sm->outbox))) {
        struct packet *waiting = &array_last(&sm->outbox) - distance;
        struct line_place place = place_line(sm->policies, line.line);
        if (waiting->kind == PACKET_WRITE && waiting->line == place.line && waiting->channel == place.channel &&
            waiting->launch == access->launch && waiting->time > access->time) {
            unsigned bytes = line.rounds + (line.sectors & waiting->sectors ? waiting->rounds : 0);
            sm->send_free += sm->send_ticks[sector_count(line.sectors & ~waiting->sectors)];
            waiting->rounds = waiting->rounds && line.rounds && bytes < SECTOR_BYTES ? bytes : 0;
            waiting->sectors |= line.sectors;
            return true;
        }
    }
    *last = sm->sent + 1;
    return false;
}

// Returns the sectors that hit. One that is on its way counts, as it does for Nsight Compute.
static unsigned read_through_l1(struct access *access, struct line_access line) {
    struct sm *sm = access->sm;
    struct eviction evicted;
    struct line_state *state = cache_use(&sm->l1, line.line, &evicted);
    unsigned coming = line.sectors & state->pending & ~state->valid,
             missing = line.sectors & ~(state->valid | state->pending);
    if (coming) access->replies += misses_join(&sm->misses, line.line, coming, access->load);
    state->pending |= missing;
    if (missing)
        send(access, PACKET_FILL, (struct line_access){line.line, missing, 0},
             misses_open(&sm->misses, line.line, missing, access->load));
    return line.sectors & ~missing;
}

static unsigned write_through_l1(struct access *access, struct line_access line) {
    struct eviction evicted;
    struct line_state *state = cache_use(&access->sm->l1, line.line, &evicted);
    unsigned hits = line.sectors & state->valid;
    if (!access->is_partial) state->valid |= line.sectors;
    if (!lsu_merge_write(access, line)) send(access, PACKET_WRITE, line, 0);
    return hits;
}

struct sector_counts {
    unsigned all, hits;
};

// Under the default policies.
ALWAYS_INLINE struct sector_counts access_lines(struct access *access, const struct line_access *lines,
                                                bool has_result) {
    struct sector_counts sectors = {0};
    const struct line_access *end = lines + access->span->lines;
    bool skips_l1 =
        access->cost->bypasses_l1 || access->span->is_deferred; // a deferred value is not there before the commit
    enum exec_access kind = access->span->access;
    if (kind != EXEC_UPDATE && !access->sm->is_l1_warm)
        for (const struct line_access *line = lines + 1; line < end; line++)
            prefetch_line(access->sm, line->line, kind == EXEC_READ);
    for (const struct line_access *line = lines; line < end; line++) {
        sectors.all += sector_count(line->sectors);
        if (kind == EXEC_READ && !skips_l1)
            sectors.hits += sector_count(read_through_l1(access, *line));
        else if (kind == EXEC_WRITE)
            sectors.hits += sector_count(write_through_l1(access, *line));
        else
            send(access,
                 kind == EXEC_READ ? PACKET_READ
                 : has_result      ? PACKET_ATOMIC
                                   : PACKET_REDUCTION,
                 *line, access->load);
    }
    access->sm->l1_uses += kind == EXEC_UPDATE ? 0 : access->span->lines;
    return sectors;
}

static struct sector_counts access_with_hooks(struct access *access, const struct line_access *lines, bool has_result) {
    struct sector_counts sectors = {.hits = l1_hooks_access(access, lines, access->span->lines, has_result)};
    for (unsigned i = 0; i < access->span->lines; i++) sectors.all += sector_count(lines[i].sectors);
    return sectors;
}

// Lanes of an atomic that share an address pass L1 one after another.
static unsigned atomic_sectors(const struct line_access *lines, unsigned count) {
    unsigned sectors = 0;
    for (unsigned i = 0; i < count; i++) sectors += MAX(lines[i].rounds, 1);
    return sectors;
}

static void count_sectors(const struct access *access, const struct line_access *lines, unsigned sectors,
                          unsigned hits) {
    const struct buffered_span *span = access->span;
    count(access, L1_SECTORS, span->access == EXEC_UPDATE ? atomic_sectors(lines, span->lines) : sectors);
    count(access, L1_HITS, hits);
    if (UNLIKELY(access->cost->accesses_texels)) {
        count(access, TEXTURE_SECTORS, sectors);
        count(access, TEXTURE_HITS, hits);
        return;
    }
    count(access, span->space == IR_LOCAL ? LOCAL_SECTORS : GLOBAL_SECTORS, sectors);
    if (span->space != IR_LOCAL) {
        count(access, GLOBAL_REQUESTS, 1);
        count(access, GLOBAL_IDEAL_SECTORS, span->ideal);
    }
    if (span->access == EXEC_UPDATE) return;
    enum counter first = (span->space == IR_LOCAL ? LOCAL_LOAD_SECTORS : GLOBAL_LOAD_SECTORS) + 2 * span->access;
    count(access, first, sectors);
    count(access, first + 1, hits);
}

// `is_general` is constant: whether L1 may have policies, or the launch a profile.
ALWAYS_INLINE uint64_t access_global(struct access *access, const struct line_access *lines, bool has_result,
                                     bool is_general) {
    struct sm *sm = access->sm;
    access->time = MAX(sm->lsu_free, sm->now);
    access->is_partial = access->span->is_partial;
    access->is_on_peer = access->span->is_on_peer;
    if (access->load == NO_LINK) access->load = pool_take(&sm->loads);
    struct sector_counts sectors = is_general && sm->l1.hooks ? access_with_hooks(access, lines, has_result)
                                                              : access_lines(access, lines, has_result);
    count_sectors(access, lines, sectors.all, sectors.hits);
    return take_passes(sm, access->span->passes) + access->cost->hit_cycles;
}

ALWAYS_INLINE uint64_t access_spans(struct sm *sm, struct timed_warp *warp, bool has_result, bool is_general) {
    struct run_ahead_buffer *buffer = &warp->ahead;
    struct access access = access_by(sm, warp, is_general && sm->is_profiled);
    uint64_t ready_at = sm->now + access.cost->latency;
    do {
        access.span = &buffer->items[buffer->next].span;
        const struct line_access *lines = &buffer->items[buffer->next + 1].line;
        buffer->next += 1 + access.span->lines;
        if (!access.span->passes) break;
        uint64_t done =
            access.span->space == IR_SHARED ? access_shared(&access)
            : reads_constants(access.span->space, access.span->is_deferred)
                ? constants_read(&sm->constants, sm->config, sm->now, access.span->passes, lines, access.span->lines)
                : access_global(&access, lines, has_result, is_general);
        ready_at = MAX(ready_at, done);
    } while (!access.span->is_last);
    host_prefetch(buffer->items + buffer->next);
    if (!access.replies) {
        if (access.load != NO_LINK) pool_give(&sm->loads, access.load);
        return ready_at;
    }
    uint32_t copy = access.cost->kind == KIND_COPY ? sm->copies[warp->slot].entered : 0;
    sm->loads.items[access.load] = (struct pending_load){access.cost, ready_at, copy, access.replies, warp->slot};
    warp->loads++;
    return NEVER;
}

HOT uint64_t lsu_access(struct sm *sm, struct timed_warp *warp, bool has_result) {
    if (UNLIKELY(sm->l1.hooks || sm->is_profiled)) return access_spans(sm, warp, has_result, true);
    return access_spans(sm, warp, has_result, false);
}

static void look_again_at(struct sm *sm, unsigned slot) {
    if (!(sm->loading >> slot & 1)) return;
    sm->loading &= ~(UINT64_C(1) << slot);
    sm_schedule(sm, slot);
}

static void count_reply(struct sm *sm, uint32_t number, uint64_t ready_at) {
    if (UNLIKELY(number == NO_LINK)) return; // L1 asked by itself
    struct pending_load *load = &sm->loads.items[number];
    load->ready_at = MAX(load->ready_at, ready_at);
    host_prefetch(sm->warps[load->warp].ahead.items + sm->warps[load->warp].ahead.next);
    if (--load->replies) return;
    if (load->cost->kind == KIND_COPY) copies_land(sm, load);
    struct timed_warp *warp = &sm->warps[load->warp];
    uint32_t entry = scoreboard_entry(sm, load->ready_at, STALL_LONG_SCOREBOARD);
    for (unsigned i = 0; i < load->cost->write_count; i++) warp->scoreboard[load->cost->places[i]] = entry;
    warp->loads--;
    pool_give(&sm->loads, number);
    look_again_at(sm, warp->slot);
}

HOT void lsu_receive(struct sm *sm, const struct packet *reply) {
    if (UNLIKELY(sm->l1.hooks)) reply = l1_hooks_receive(sm, reply);
    sm->requests--;
    sm->residencies[reply->launch]->requests--;
    sm->residencies[reply->launch]->last_reply = sm->now;
    if (sm->starved && sm->requests < sm->config->l1_max_requests) turns_reopen(sm);
    if (!brings_data(reply)) {
        if (!--sm->warps[reply->tag].stores) look_again_at(sm, reply->tag);
        return;
    }
    sm->receive_free =
        MAX(sm->receive_free, sm->now * TICKS_PER_CYCLE) + sm->receive_ticks[sector_count(reply->sectors)];
    uint64_t ready_at = divide_up(sm->receive_free, TICKS_PER_CYCLE) + sm->config->l1_latency;
    if (reply->kind != PACKET_FILL) {
        count_reply(sm, reply->tag, ready_at);
        return;
    }
    struct miss miss = misses_close(&sm->misses, reply->tag);
    struct line_state *state = cache_peek(&sm->l1, miss.line);
    if (state) {
        state->valid |= miss.sectors;
        state->pending &= ~miss.sectors;
    }
    do count_reply(sm, miss.waiter, ready_at);
    while (misses_next_waiter(&sm->misses, &miss));
}

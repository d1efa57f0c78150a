#include "timing/sm/bulk/tma.h"

#include "timing/policy/adapters/l1.h"
#include "timing/sm/bulk/lines.h"
#include "timing/sm/load_store/lsu.h"

enum { MOST_CACHED_MAPS = 64 };
enum { BURST_CYCLES = 16 }; // it sends requests this far ahead of the clock, which spares the host most alarms

struct timed_copy {
    uint32_t unsent, unanswered; // lines
    uint32_t entry;              // a store's, in its warp's groups
    uint8_t warp;
    bool is_on_peer;
    bool holds_warp; // until there is room for it in the queue
    uint64_t issued_at, starts_at;
    const struct op_cost *cost;
    struct bulk_copy executed; // without its runs
};

struct cached_map {
    uint64_t launch, address;
};

struct tma {
    POOL(struct timed_copy) copies;
    FIFO(uint32_t) queue;                     // the copies that have lines to send
    FIFO(struct line_access) lines;           // theirs. One outside its tensor has no sectors, and only takes its turn.
    uint64_t free_at;                         // in ticks
    uint32_t request_ticks[LINE_SECTORS + 1]; // by the number of sectors
    uint32_t reads;                           // in flight
    uint32_t unfinished[CORE_WARPS];          // copies
    struct async_queue groups[CORE_WARPS];
    uint64_t held_warps;
    struct cached_map maps[MOST_CACHED_MAPS];
    unsigned oldest_map;
};

static struct tma *tma_create(const struct gpu_config *config) {
    struct tma *tma = NEW(struct tma);
    for (unsigned sectors = 0; sectors <= LINE_SECTORS; sectors++)
        tma->request_ticks[sectors] =
            MAX(TICKS_PER_CYCLE, sectors * SECTOR_BYTES * TICKS_PER_CYCLE / config->tma_bytes_per_cycle);
    return tma;
}

void tma_free(struct tma *tma) {
    if (!tma) return;
    pool_free(&tma->copies);
    fifo_free(&tma->queue);
    fifo_free(&tma->lines);
    for (unsigned slot = 0; slot < CORE_WARPS; slot++) async_queue_free(&tma->groups[slot]);
    free(tma);
}

// Returns how many sectors they have.
static uint64_t list_lines(struct tma *tma, const struct bulk_copy *copy) {
    uint64_t sectors = 0;
    if (copy->direction == BULK_WITHIN_CLUSTER) return 0; // the link to the peer times its bytes
    each_run(run, copy) for (uint32_t done = 0; done < run->bytes;) {
        struct line_access line = next_line_of(run, &done);
        if (!run->host) line.sectors = 0;
        sectors += sector_count(line.sectors);
        fifo_push(&tma->lines, line);
    }
    return sectors;
}

// Returns the cycles that it takes to fetch the map, if it must.
static uint32_t look_up_map(const struct sm *sm, const struct timed_warp *warp, uint64_t address) {
    const struct gpu_config *config = sm->config;
    struct tma *tma = sm->tma;
    uint64_t launch = ((const struct ir_launch_words *)warp->block->launch->exec.bank)->gridid;
    for (const struct cached_map *map = tma->maps; map < tma->maps + config->tma_cached_maps; map++)
        if (map->address == address && map->launch == launch) return 0;
    tma->maps[tma->oldest_map] = (struct cached_map){launch, address};
    if (++tma->oldest_map == config->tma_cached_maps) tma->oldest_map = 0;
    return ir_space_at(address) == IR_PARAM ? config->tma_parameter_map_cycles : config->tma_global_map_cycles;
}

// From its issue. A load that is all fill takes as long as a trip to L2.
static uint32_t cycles_to_start(const struct sm *sm, const struct timed_warp *warp, const struct bulk_copy *copy,
                                uint64_t sectors) {
    const struct gpu_config *config = sm->config;
    bool only_fills = copy->direction == BULK_TO_SHARED && !sectors;
    return config->tma_latency + (copy->map ? look_up_map(sm, warp, copy->map) : 0) +
           (only_fills ? 2 * config->crossbar_latency + config->l2_latency : 0);
}

static void hold_warp(struct sm *sm, unsigned slot) {
    sm->at_bulk_wait |= UINT64_C(1) << slot;
    sm->warps[slot].not_before = NEVER;
    sm->warps[slot].held_for = STALL_LONG_SCOREBOARD;
}

static void release_warp(struct sm *sm, unsigned slot, uint64_t cycle) {
    sm->at_bulk_wait &= ~(UINT64_C(1) << slot);
    sm->tma->held_warps &= ~(UINT64_C(1) << slot);
    sm->warps[slot].not_before = MAX(sm->now + 1 + sm->config->tma_issue_cycles, cycle);
}

static void enter(struct sm *sm, struct timed_warp *warp, const struct bulk_copy *executed) {
    struct tma *tma = sm->tma;
    struct async_queue *groups = &tma->groups[warp->slot];
    bool stores = executed->direction == BULK_TO_GLOBAL;
    size_t earlier_lines = fifo_length(&tma->lines);
    uint64_t sectors = list_lines(tma, executed);
    if (executed->direction != BULK_TO_L2)
        count_event(warp->counters, sm_op_counters(sm, warp),
                    !stores                    ? TMA_LOAD_BYTES
                    : executed->reduction.type ? TMA_REDUCTION_BYTES
                                               : TMA_STORE_BYTES,
                    sectors * SECTOR_BYTES);
    uint32_t number = pool_take(&tma->copies);
    struct timed_copy *copy = &tma->copies.items[number];
    *copy = (struct timed_copy){.unsent = fifo_length(&tma->lines) - earlier_lines,
                                .entry = groups->entered,
                                .warp = warp->slot,
                                .is_on_peer = bulk_is_on_peer(sm->core->host, executed),
                                .issued_at = sm->now,
                                .starts_at = sm->now + cycles_to_start(sm, warp, executed, sectors),
                                .cost = warp->cost,
                                .executed = *executed};
    if (stores) async_queue_issue(groups, warp->executing);
    if (!fifo_length(&tma->queue)) sm_set_alarm(sm, copy->starts_at);
    fifo_push(&tma->queue, number);
    tma->unfinished[warp->slot]++;
    sm->copying |= UINT64_C(1) << warp->slot;
}

static void look_at_groups(struct sm *sm, unsigned slot) {
    struct async_queue *groups = &sm->tma->groups[slot];
    async_queue_advance(groups);
    if ((sm->at_bulk_wait & ~sm->tma->held_warps) >> slot & 1 && async_queue_wait_is_over(groups))
        release_warp(sm, slot, groups->ready_at);
}

void tma_issue(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    struct exec_core *core = sm->core;
    const struct ir_inst *inst = warp->executing->ops[next_pc_of(warp)].inst;
    if (!core->has_bulk_work) return;
    core->has_bulk_work = false;
    if (!sm->tma) sm->tma = tma_create(sm->config);
    for (unsigned i = 0; i < core->copy_count; i++) enter(sm, warp, &exec_copies(core)[i]);
    warp->not_before += (uint64_t)MAX(core->copy_count, 1) * sm->config->tma_issue_cycles;
    if (core->copy_count && fifo_length(&sm->tma->queue) > sm->config->tma_queue) {
        sm->tma->copies.items[array_last(&sm->tma->queue)].holds_warp = true;
        sm->tma->held_warps |= UINT64_C(1) << slot;
        hold_warp(sm, slot);
    }
    if (inst->opcode == IR_BULK_COMMIT) async_queue_end_group(&sm->tma->groups[slot]);
    if (inst->opcode == IR_BULK_WAIT) {
        sm->tma->groups[slot].groups_allowed = ir_sources(inst)->value;
        hold_warp(sm, slot);
    }
    look_at_groups(sm, slot);
}

// A store is complete once it has left the SM, as all that comes later stays behind it.
static void finish(struct sm *sm, uint32_t number) {
    struct tma *tma = sm->tma;
    const struct timed_copy *copy = &tma->copies.items[number];
    unsigned slot = copy->warp;
    uint64_t cycle = sm->now;
    if (copy->executed.direction == BULK_TO_GLOBAL) {
        cycle = MAX(cycle, tma->free_at / TICKS_PER_CYCLE) + sm->config->tma_store_cycles;
        async_queue_finish(&tma->groups[slot], copy->entry, cycle);
        look_at_groups(sm, slot);
    } else if (bulk_is_load(&copy->executed)) {
        sm->core->clock = sm->now;
        exec_bulk_complete(sm->core, sm->warps[slot].executing, &copy->executed);
        sm_wake_sleepers(sm);
    }
    if (sm->watcher && sm->watcher->copied) sm->watcher->copied(sm, slot, &copy->executed, copy->issued_at, cycle);
    pool_give(&tma->copies, number);
    if (!--tma->unfinished[slot]) sm->copying &= ~(UINT64_C(1) << slot);
    sm_look_again_at(sm, slot);
}

// A line passes the banks in a cycle that it takes from the warps.
static void take_banks(struct sm *sm) { banks_take_passes(&sm->banks, sm->config, sm->now, 1); }

static void send_line(struct sm *sm, struct timed_copy *copy, struct l1_access *access, struct line_access line) {
    struct tma *tma = sm->tma;
    access->time = tma->free_at / TICKS_PER_CYCLE;
    tma->free_at += tma->request_ticks[sector_count(line.sectors)];
    if (!line.sectors) return;
    access->is_partial = line.rounds || access->kind == PACKET_REDUCTION;
    if (access->kind != PACKET_WRITE) line.rounds = access->kind == PACKET_READ ? 0 : sector_count(line.sectors);
    l1_pass_by(&sm->l1, access, line);
    tma->free_at = MAX(tma->free_at, sm->port.send_free);
    if (access->kind != PACKET_READ) return take_banks(sm);
    copy->unanswered++;
    tma->reads++;
}

// Returns whether it has sent all of the copy's lines.
static bool send_lines(struct sm *sm, uint32_t number) {
    struct tma *tma = sm->tma;
    struct timed_copy *copy = &tma->copies.items[number];
    bool stores = copy->executed.direction == BULK_TO_GLOBAL;
    struct l1_access access = lsu_access_for(sm, copy->warp, sm->warps[copy->warp].launch);
    access.kind = !stores ? PACKET_READ : copy->executed.reduction.type ? PACKET_REDUCTION : PACKET_WRITE;
    access.waiter = TMA_TAG | number;
    access.is_on_peer = copy->is_on_peer;
    if (UNLIKELY(sm->l1.cache.hooks))
        l1_hooks_begin(&sm->l1, &access, copy->cost,
                       &(struct buffered_span){.lines = 1, .space = IR_GLOBAL, .access = bulk_access(&copy->executed)});
    tma->free_at = MAX(tma->free_at, sm->now * TICKS_PER_CYCLE);
    for (; copy->unsent; copy->unsent--, fifo_drop(&tma->lines, 1)) {
        if (!stores && tma->reads >= sm->config->tma_max_requests) return false; // until a reply comes
        if (tma->free_at > (sm->now + BURST_CYCLES) * TICKS_PER_CYCLE || (stores && l1_is_full(&sm->l1))) {
            sm_set_alarm(sm, MAX(tma->free_at / TICKS_PER_CYCLE, sm->now + BURST_CYCLES));
            return false;
        }
        send_line(sm, copy, &access, *fifo_front(&tma->lines));
    }
    return true;
}

static void leave_queue(struct sm *sm) {
    struct tma *tma = sm->tma;
    fifo_drop(&tma->queue, 1);
    if (fifo_length(&tma->queue) < sm->config->tma_queue) return;
    const struct timed_copy *admitted = &tma->copies.items[fifo_front(&tma->queue)[sm->config->tma_queue - 1]];
    if (!admitted->holds_warp) return;
    release_warp(sm, admitted->warp, 0);
    sm_look_again_at(sm, admitted->warp);
}

void tma_send(struct sm *sm) {
    struct tma *tma = sm->tma;
    while (fifo_length(&tma->queue)) {
        uint32_t number = *fifo_front(&tma->queue);
        if (tma->copies.items[number].starts_at > sm->now) return sm_set_alarm(sm, tma->copies.items[number].starts_at);
        if (!send_lines(sm, number)) return;
        leave_queue(sm);
        if (!tma->copies.items[number].unanswered) finish(sm, number);
    }
}

void tma_receive(struct sm *sm, const struct packet *reply) {
    struct tma *tma = sm->tma;
    uint32_t number = reply->tag & ~TMA_TAG;
    struct timed_copy *copy = &tma->copies.items[number];
    if (copy->executed.reaches_own_block) take_banks(sm);
    if (!--copy->unanswered && !copy->unsent) finish(sm, number);
    if (tma->reads-- == sm->config->tma_max_requests) tma_send(sm);
}

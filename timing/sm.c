// An SM's epoch: its messages in the order of their times, and the issues between them.
#include "timing/scoreboard.h"

#define BIT(slot) (UINT64_C(1) << (slot))

ALWAYS_INLINE void mark_busy(struct workbench *bench, uint64_t at) { bench->busy[at / 64] |= BIT(at % 64); }

HOT void sm_schedule(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    if (UNLIKELY(warp->state != TIMED_RUNNING)) {
        if (warp->state == TIMED_ENDING && warp->loads) sm->loading |= BIT(slot);
        if (warp->state == TIMED_ENDING && !warp->loads) sm_retire(sm, slot);
        return;
    }
    const struct op_cost *cost = warp->cost;
    uint64_t latest = latest_operand(sm, warp->scoreboard, cost),
             *op_counters = sm->is_profiled ? sm_op_counters(sm, warp) : NULL;
    if (UNLIKELY(cost->is_unusual))
        for (unsigned i = NEAR_PLACES; i < cost->place_count; i++)
            latest = MAX(latest, warp->scoreboard[cost->places[i]]);
    if (latest >= STILL_LOADING || warp->not_before == NEVER || (warp->loads && (cost->drains || warp->drains)) ||
        (cost->drains_stores && warp->stores)) {
        sm->loading |= BIT(slot);
        return;
    }
    warp->drains = false;
    if (UNLIKELY(cost->drains)) latest = MAX(latest, scoreboard_entry(sm->now, cost->holds_for));
    if (UNLIKELY(!is_fetched(warp, cost)))
        latest = MAX(latest, scoreboard_entry(fetch_instruction(sm, warp), STALL_NO_INSTRUCTION));
    uint64_t held = MAX(warp->counted_to, warp->not_before), wake = MAX(held, latest >> STALL_BITS);
    count_stall(warp->counters, op_counters, warp->held_for, held - warp->counted_to);
    count_stall(warp->counters, op_counters, latest & low_bits(STALL_BITS), wake - held);
    wake_warp(sm, slot, warp->counted_to = wake);
}

static void note_next_start(struct sm *sm) {
    sm->next_start = fifo_length(&sm->starts) ? fifo_front(&sm->starts)->time : NEVER;
    if (sm->next_start - sm->epoch_start < sm->epoch_length) mark_busy(sm->bench, sm->next_start - sm->epoch_start);
}

// Orders the replies of one cycle by their senders, since only each one's own keep their order in the inbox.
static unsigned rank_of(const struct packet *reply) { return reply->channel << 1 | reply->is_for_peer; }

static void list_replies(struct sm *sm) {
    struct workbench *bench = sm->bench;
    const struct packet *inbox = sm->inbox.items;
    uint32_t fills[256], fill_count = 0;
    array_reserve(&bench->next_reply, sm->inbox.count);
    for (size_t i = 0; i < sm->inbox.count; i++) {
        uint64_t at = inbox[i].time - sm->epoch_start;
        if (at >= sm->epoch_length) continue;
        uint32_t *link = &bench->replies[at];
        while (UNLIKELY(*link) && rank_of(&inbox[*link - 1]) <= rank_of(&inbox[i]))
            link = &bench->next_reply.items[*link - 1];
        bench->next_reply.items[i] = *link;
        *link = i + 1;
        mark_busy(bench, at);
        if (inbox[i].kind != PACKET_FILL || sm->l1.hooks || fill_count == COUNT_OF(fills)) continue;
        host_prefetch(&sm->misses.open.items[fills[fill_count++] = inbox[i].tag]);
    }
    for (uint32_t i = 0; i < fill_count; i++) {
        const struct miss *miss = misses_prefetch(&sm->misses, fills[i]);
        cache_prefetch(&sm->l1, miss->line);
        host_prefetch(&sm->loads.items[miss->waiter]);
    }
}

static void open_epoch(struct sm *sm, uint64_t start, uint64_t end) {
    each_bit (slot, sm->used_warps) { // the other SMs have pushed this one out of the host's cache
        host_prefetch(&sm->warps[slot].cost);
        host_prefetch(&sm->warps[slot].trace);
    }
    subcores_open_epoch(sm, start);
    sm->epoch_length = end - start;
    sm->now = start;
    list_replies(sm);
    each_bit (slot, sm->used_warps) {
        const struct timed_warp *warp = &sm->warps[slot];
        host_prefetch(warp->scoreboard);
        host_prefetch(warp->scoreboard + 8);
        host_prefetch(warp->trace.items + warp->trace.next);
    }
    note_next_start(sm);
}

static void receive_messages(struct sm *sm, uint64_t at) {
    struct workbench *bench = sm->bench;
    sm->now = sm->epoch_start + at;
    for (; bench->replies[at]; bench->replies[at] = bench->next_reply.items[bench->replies[at] - 1])
        lsu_receive(sm, &sm->inbox.items[bench->replies[at] - 1]);
    while (sm->next_start == sm->now) {
        sm_start_block(sm, fifo_front(&sm->starts));
        fifo_drop(&sm->starts, 1);
        note_next_start(sm);
    }
}

static void issue_until(struct sm *sm, unsigned until) {
    if (!sm->stale && sm->next_issue >= until) return;
#ifdef __x86_64__
    if (sm->isa == IR_ISA_AVX512) return sm_issue_avx512(sm, until);
    if (sm->isa == IR_ISA_AVX2) return sm_issue_avx2(sm, until);
#endif
    sm_issue_baseline(sm, until);
}

// Drops the replies that have been received, and finds when the SM must next run.
static void close_epoch(struct sm *sm) {
    uint64_t end = sm->epoch_start + sm->epoch_length, next = subcores_next_event(sm);
    size_t kept = 0;
    array_each (reply, &sm->inbox) {
        if (reply->time < end) continue;
        next = MIN(next, reply->time);
        sm->inbox.items[kept++] = *reply;
    }
    sm->inbox.count = kept;
    sm->next_event = MIN(next, sm->next_start);
}

HOT void sm_run(struct sm *sm, struct workbench *bench, uint64_t start, uint64_t end) {
    sm->bench = bench;
    sm->steps = 0;
    open_epoch(sm, start, end);
    for (unsigned word = 0; word < COUNT_OF(bench->busy); word++)
        while (bench->busy[word]) {
            unsigned at = 64 * word + __builtin_ctzll(bench->busy[word]);
            issue_until(sm, at);
            receive_messages(sm, at);
            bench->busy[word] &= bench->busy[word] - 1;
        }
    issue_until(sm, sm->epoch_length);
    close_epoch(sm);
}

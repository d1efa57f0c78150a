// An SM's epoch: its messages in the order of their times, and the issues between them.
#include "timing/lsu.h"
#include "timing/scoreboard.h"

// The other SMs have pushed this one out of the host's cache.
static void warm_warps(const struct sm *sm) {
    uint64_t awake = sm->starved ? 0 : sm->used_warps & ~(sm->loading | sm->sleeping | sm->retired);
    size_t scoreboard_bytes = sm->scoreboard_places * sizeof *sm->scoreboards;
    each_bit (slot, awake) {
        host_touch(&sm->warps[slot], sizeof sm->warps[slot]);
        host_touch(sm->scoreboards + slot * sm->scoreboard_places, MIN(scoreboard_bytes, 4 * HOST_LINE_BYTES));
    }
    each_bit (slot, awake) {
        const struct trace *trace = &sm->warps[slot].trace;
        if (trace->next == trace->count) continue;
        host_touch(trace->items + trace->next, 1);
        host_touch(trace->items + MIN(trace->next + 5, trace->count - 1), 1);
    }
}

// Where many lines will be looked up, streaming all the tags in costs the host less than fetching each.
static void warm_l1(struct sm *sm, size_t replies) {
    sm->is_l1_warm = sm->l1.sets && sm->l1_uses + MIN(replies, sm->misses.open.count) > cache_host_lines(&sm->l1) / 2;
    if (!sm->is_l1_warm) return;
    cache_warm_up(&sm->l1);
    misses_warm_up(&sm->misses);
    array_touch(&sm->loads);
}

static void issue_until(struct sm *sm, uint64_t cycle) {
    unsigned until = cycle - sm->epoch_start;
    if (sm->stale || sm->next_issue < until) sm->code.issue(sm, until);
}

static uint64_t next_start(const struct sm *sm) {
    return fifo_length(&sm->starts) ? fifo_front(&sm->starts)->time : NEVER;
}

// Runs up to a cycle. Within one, replies come first, then new blocks, and then the sub-cores' turns.
static void run_until(struct sm *sm, uint64_t cycle) {
    while (UNLIKELY(sm->next_start < cycle)) {
        issue_until(sm, sm->next_start);
        sm->now = sm->next_start;
        sm_start_block(sm, fifo_front(&sm->starts));
        fifo_drop(&sm->starts, 1);
        sm->next_start = next_start(sm);
    }
    issue_until(sm, cycle);
}

HOT void sm_run(struct sm *sm, struct workbench *bench, uint64_t start, uint64_t end) {
    due_replies_sort(&bench->replies);
    const struct packet **replies = bench->replies.sorted.items;
    size_t count = bench->replies.sorted.count;
    warm_l1(sm, count);
    size_t cold = sm->is_l1_warm ? 0 : count; // replies for which the host is asked, some ahead
    for (size_t i = 0; i < MIN(cold, 6); i++) lsu_prefetch_reply(sm, replies[i], 0);
    warm_warps(sm);
    for (size_t i = 0; i < MIN(cold, 3); i++) lsu_prefetch_reply(sm, replies[i], 1);
    subcores_open_epoch(sm, start);
    scoreboards_keep_up(sm, start);
    sm->bench = bench;
    sm->steps = sm->l1_uses = 0;
    sm->now = start;
    sm->next_start = next_start(sm);
    for (size_t i = 0; i < count; i++) {
        if (i + 6 < cold) lsu_prefetch_reply(sm, replies[i + 6], 0);
        if (i + 3 < cold) lsu_prefetch_reply(sm, replies[i + 3], 1);
        if (i + 1 < cold) lsu_prefetch_reply(sm, replies[i + 1], 2);
        run_until(sm, replies[i]->time);
        sm->now = replies[i]->time;
        lsu_receive(sm, replies[i]);
    }
    run_until(sm, end);
}

uint64_t sm_next_event(const struct sm *sm) {
    uint64_t turn = subcores_next_event(sm), reply = inbox_next_event(&sm->inbox);
    uint64_t request = fifo_length(&sm->outbox) ? fifo_front(&sm->outbox)->time : NEVER;
    return MIN(MIN(turn, reply), MIN(request, sm->next_start));
}

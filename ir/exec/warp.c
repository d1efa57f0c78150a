// Divergence. Since Volta, joins are only a way to keep lanes together: when no split can run, or one spins, the lanes
// that wait at a join are let past it. In lockstep they never are, so splits and joins work as a stack.
#include "ir/exec/warp.h"

#include <string.h>

int32_t warp_open_join(struct exec_warp *warp, uint32_t lanes, uint32_t pc, bool is_call, unsigned depth) {
    size_t index = 0;
    while (index < warp->joins.count && warp->joins.items[index].expected) index++;
    if (index == warp->joins.count) (void)array_add(&warp->joins);
    struct exec_split resume = {.pc = pc, .frame = warp->now.frame, .stack = warp->now.stack, .join = warp->now.join};
    warp->joins.items[index] = (struct exec_join){resume, lanes, is_call, depth};
    return (int32_t)index;
}

// A call's join is reached by returning. Passing its address proves nothing, as a recursive call does that too.
uint32_t warp_meeting_point(const struct exec_warp *warp, int32_t join) {
    return join < 0 || warp->joins.items[join].is_call ? IR_NO_JOIN : warp->joins.items[join].resume.pc;
}

static void release(struct exec_warp *warp, struct exec_join *join) {
    struct exec_split split = join->resume;
    join->expected &= ~split.lanes;
    join->resume.lanes = 0;
    warp_set_aside(warp, split);
}

void warp_arrive(struct exec_warp *warp, int32_t index, uint32_t lanes) {
    struct exec_join *join = &warp->joins.items[index];
    join->resume.lanes |= lanes;
    if (join->resume.lanes == join->expected) release(warp, join);
}

void warp_set_aside(struct exec_warp *warp, struct exec_split split) {
    if (!split.lanes) return;
    if (split.pc == warp_meeting_point(warp, split.join)) {
        warp_arrive(warp, split.join, split.lanes);
        return;
    }
    array_each (other, &warp->others)
        if (other->pc == split.pc && other->join == split.join && other->is_waiting == split.is_waiting) {
            other->lanes |= split.lanes;
            return;
        }
    array_push(&warp->others, split);
}

void warp_divide(struct exec_warp *warp, uint32_t lanes, uint32_t pc) {
    struct exec_split split = warp->now;
    split.pc = pc;
    split.lanes = lanes;

    warp_set_aside(warp, split);
}

void warp_withdraw(struct exec_warp *warp, uint32_t lanes, int32_t index, int32_t outer) {
    for (int32_t i = index; i != outer; i = warp->joins.items[i].resume.join) warp->joins.items[i].expected &= ~lanes;
    for (int32_t i = index; i != outer; i = warp->joins.items[i].resume.join) warp_arrive(warp, i, 0);
}

static bool break_innermost_join(struct exec_warp *warp) {
    struct exec_join *innermost = NULL;
    array_each (join, &warp->joins)
        if (join->resume.lanes &&
            (!innermost || __builtin_popcount(join->expected) < __builtin_popcount(innermost->expected)))
            innermost = join;
    if (innermost) release(warp, innermost);
    return innermost;
}

static struct exec_split *newest_ready(struct exec_warp *warp) {
    for (size_t i = warp->others.count; i-- > 0;)
        if (!warp->others.items[i].is_waiting) return &warp->others.items[i];
    return NULL;
}

// Finds a split that can run, by completing collectives and then by breaking joins.
static struct exec_split *find_ready(struct exec_core *core) {
    struct exec_split *ready;
    while (!(ready = newest_ready(core->warp))) {
        if (complete_a_collective(core) || (core->warp->block->launch->in_lockstep && force_a_collective(core)))
            continue;
        if (!break_innermost_join(core->warp)) return NULL;
    }
    return ready;
}

static void switch_to(struct exec_core *core, struct exec_split *ready) {
    struct exec_warp *warp = core->warp;
    warp->now = *ready;
    array_erase(&warp->others, ready);
    warp->frame = warp->registers + warp->now.frame;
    warp->join_pc = warp_meeting_point(warp, warp->now.join);
    core->events |= EVENT_SWITCH;
    if (warp->now.lanes == warp->live) warp->polls = warp->turns = warp->yields = 0;
}

void warp_resume(struct exec_core *core) {
    struct exec_warp *warp = core->warp;
    struct exec_split *ready = find_ready(core);
    warp->join_pc = IR_NO_JOIN;
    if (ready) {
        switch_to(core, ready);
    } else if (warp->live) {
        warp->now.lanes = 0;
        exec_raise(core, FAULT_DEADLOCK, &warp->ops[warp->others.items[0].pc],
                   __builtin_ctz(warp->others.items[0].lanes));
    } else {
        warp->state = WARP_DONE;
        barrier_note_exit(core, warp);
    }
}

void warp_yield(struct exec_core *core) {
    struct exec_warp *warp = core->warp;
    warp->polls = warp->turns = 0;
    size_t ready = 0;
    array_each (split, &warp->others) ready += !split->is_waiting;
    if (warp->yields++ >= ready) { // all have had a turn, so what they wait for may be up to lanes that are held back
        warp->yields = 0;
        if (!complete_a_collective(core)) break_innermost_join(warp);
    }
    if (!newest_ready(warp)) return;
    warp_set_aside(warp, warp->now);
    struct exec_split *oldest = warp->others.items;
    while (oldest->is_waiting) oldest++;
    switch_to(core, oldest);
}

void exec_arrive(struct exec_core *core) {
    warp_set_aside(core->warp, core->warp->now);
    warp_resume(core);
}

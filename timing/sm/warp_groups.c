#include "timing/sm/warp_groups.h"

#include "ir/formats/warp_group.h"
#include "timing/sm/subcore/arbiter.h"
#include "timing/sm/subcore/scoreboard.h"

static const struct ir_inst *inst_of(const struct timed_warp *warp, const struct op_cost *cost) {
    return warp->block->launch->exec.kernel->ops.items[cost - warp->costs].inst;
}

void groups_issue(struct sm *sm, unsigned slot) {
    struct group_unit *unit = sm->groups ?: (sm->groups = NEW(struct group_unit));
    struct timed_warp *warp = &sm->warps[slot];
    const struct ir_inst *inst = inst_of(warp, warp->cost);
    struct async_queue *queue = &unit->queues[slot];
    if (inst->opcode == IR_WGMMA) unit->arrived[slot] = warp->cost;
    if (inst->opcode == IR_WGMMA_COMMIT) async_queue_end_group(queue);
    uint32_t allowed = inst->opcode == IR_WGMMA_WAIT ? ir_sources(inst)->value : UINT32_MAX;
    warp->not_before = MAX(warp->not_before, async_queue_foresee(queue, sm->now, allowed));
}

// When the queue before the tensor cores has room for one more.
static uint64_t find_room(struct group_unit *unit, uint32_t places, uint64_t now) {
    while (fifo_length(&unit->ends) && *fifo_front(&unit->ends) <= now) fifo_drop(&unit->ends, 1);
    size_t count = fifo_length(&unit->ends);
    return count < places ? now : fifo_front(&unit->ends)[count - places];
}

// On hardware only a group's first warp waits for room in the queue. The others go on, and wait for it as at a barrier.
static void hold(const struct sm *sm, struct timed_warp *warp, uint64_t issued_at, uint32_t cycles) {
    uint64_t *op_counters = sm_op_counters(sm, warp), met = MAX(sm->now, warp->counted_to);
    count_stall(warp->counters, op_counters, STALL_GROUP, met - warp->counted_to);
    warp->counted_to = MAX(met, issued_at);
    count_stall(warp->counters, op_counters, warp->number % WARPS_IN_GROUP ? STALL_BARRIER : STALL_SHARED_PIPE,
                warp->counted_to - met);
    warp->not_before = issued_at + cycles;
}

void groups_start_product(struct sm *sm, uint64_t warps) {
    const struct gpu_config *config = sm->config;
    struct group_unit *unit = sm->groups;
    const struct timed_warp *first = &sm->warps[__builtin_ctzll(warps)];
    const struct op_cost *cost = unit->arrived[first->slot];
    uint64_t *next_counters = sm_op_counters(sm, first);
    uint64_t *op_counters = next_counters ? ((counters *)next_counters)[cost - first->cost] : NULL;
    struct timed_product product = {first->block, warps, cost - first->costs,
                                    .issued_at = find_room(unit, config->tensor_group_queue, sm->now)};
    product.starts_at = MAX(product.issued_at, unit->free_at);
    product.ends_at = product.starts_at + cost->pipe_cycles;
    product.ready_at = product.ends_at + cost->latency;
    uint32_t interval = MAX(MAX(cost->pipe_cycles, cost->passes), config->tensor_group_interval);
    unit->free_at = product.starts_at + interval;
    unit->passes = cost->passes;
    unit->interval = interval;
    unit->has_wide_sums = inst_of(first, cost)->type[IR_MATRIX_D] != IR_F16;
    count_event(first->counters, op_counters, SHARED_WAVEFRONTS, cost->passes);
    fifo_push(&unit->ends, product.ends_at);
    each_bit (slot, warps) {
        async_queue_issue_finished(&unit->queues[slot], product.ready_at);
        hold(sm, &sm->warps[slot], product.issued_at, cost->stall);
    }
    if (sm->watcher && sm->watcher->multiplying) sm->watcher->multiplying(sm, &product);
}

static void hinder_banks(struct sm *sm, uint64_t were_free_at) {
    const struct group_unit *unit = sm->groups;
    uint64_t *free_at = &sm->banks.free_at, first = MAX(were_free_at, sm->now);
    if (*free_at <= first || *free_at >= unit->free_at) return;
    uint32_t left = unit->interval - unit->passes;
    *free_at = MIN(*free_at + divide_up((*free_at - first) * unit->passes, MAX(left, 1)), unit->free_at);
}

void groups_hinder(struct sm *sm, const struct timed_warp *warp, const struct op_cost *cost,
                   uint64_t banks_were_free_at) {
    const struct group_unit *unit = sm->groups;
    hinder_banks(sm, banks_were_free_at);
    if (cost->kind != KIND_PLAIN || cost->pipe == PIPE_ANY || inst_of(warp, cost)->is_uniform) return;
    uint32_t each = sm->config->tensor_group_issue_interval;
    if (!unit->has_wide_sums) each = divide_up(each, 2);
    arbiter_hold_pipe(sm, warp->subcore, cost->pipe, MIN(sm->now + (uint64_t)each * cost->instructions, unit->free_at));
}

void groups_free(struct group_unit *unit) {
    if (!unit) return;
    for (unsigned slot = 0; slot < CORE_WARPS; slot++) async_queue_free(&unit->queues[slot]);
    fifo_free(&unit->ends);
    free(unit);
}

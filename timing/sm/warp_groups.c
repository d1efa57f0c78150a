#include "timing/sm/warp_groups.h"

#include "ir/formats/warp_group.h"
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

// Loads and stores go first at the banks, so the passes that they have made since the last product hold this one up.
static uint64_t take_banks(struct group_unit *unit, const struct timed_warp *warp, uint64_t *op_counters,
                           uint64_t start, unsigned passes) {
    uint64_t *seen = &unit->passes[warp->launch], counted = warp->counters[SHARED_WAVEFRONTS];
    start = MAX(start, unit->banks_free_at + counted - MIN(*seen, counted));
    unit->banks_free_at = start + passes;
    count_event(warp->counters, op_counters, SHARED_WAVEFRONTS, passes);
    *seen = counted + passes;
    return start;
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
    product.starts_at = take_banks(unit, first, op_counters, MAX(product.issued_at, unit->free_at), cost->passes);
    product.ends_at = product.starts_at + cost->pipe_cycles;
    product.ready_at = product.ends_at + cost->latency;
    unit->free_at = product.starts_at + MAX(cost->pipe_cycles, config->tensor_group_interval);
    fifo_push(&unit->ends, product.ends_at);
    each_bit (slot, warps) {
        async_queue_issue_finished(&unit->queues[slot], product.ready_at);
        hold(sm, &sm->warps[slot], product.issued_at, cost->stall);
    }
    if (sm->watcher && sm->watcher->multiplying) sm->watcher->multiplying(sm, &product);
}

void groups_free(struct group_unit *unit) {
    if (!unit) return;
    for (unsigned slot = 0; slot < CORE_WARPS; slot++) async_queue_free(&unit->queues[slot]);
    fifo_free(&unit->ends);
    free(unit);
}

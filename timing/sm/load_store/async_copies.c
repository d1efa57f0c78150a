#include "ir/exec/sync/mbarrier.h"
#include "timing/sm/load_store/lsu.h"

static void enter(struct copies *copies, struct copy_entry entry) {
    fifo_push(&copies->queue, entry);
    copies->entered++;
    copies->groups += entry.kind == COPY_GROUP_END;
}

static void drain(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    struct copies *copies = &sm->copies[slot];
    for (; fifo_length(&copies->queue) && fifo_front(&copies->queue)->kind != COPY_IN_FLIGHT;
         fifo_drop(&copies->queue, 1)) {
        const struct copy_entry *entry = fifo_front(&copies->queue);
        copies->ready_at = MAX(copies->ready_at, entry->ready_at);
        copies->groups -= entry->kind == COPY_GROUP_END;
        if (entry->kind == COPY_ARRIVAL) exec_arrive_after_copies(entry->mbarrier);
    }
    if (warp->not_before == NEVER && copies->groups <= copies->groups_allowed)
        warp->not_before = MAX(sm->now + 1, copies->ready_at);
}

static void enter_arrivals(struct sm *sm, struct copies *copies) {
    for (const struct exec_span *span = sm->core->spans; span < sm->core->spans + sm->core->span_count; span++)
        each_bit (lane, span->space == IR_SHARED ? span->lanes : 0)
            enter(copies, (struct copy_entry){COPY_ARRIVAL, .mbarrier = span->host + span->offset[lane]});
}

void copies_issue(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    const struct ir_inst *inst = warp->executing->ops[next_pc_of(warp)].inst;
    struct copies *copies = &sm->copies[slot];
    if (inst->opcode == IR_CP_ASYNC) {
        uint64_t ready_at = lsu_access(sm, warp, true);
        enter(copies, ready_at == NEVER ? (struct copy_entry){.kind = COPY_IN_FLIGHT}
                                        : (struct copy_entry){COPY_LANDED, .ready_at = ready_at});
    }
    if (inst->opcode == IR_CP_ASYNC_ARRIVE) enter_arrivals(sm, copies);
    if (inst->opcode == IR_CP_ASYNC_COMMIT || inst->opcode == IR_CP_ASYNC_WAIT_ALL)
        enter(copies, (struct copy_entry){.kind = COPY_GROUP_END});
    if (inst->opcode == IR_CP_ASYNC_WAIT || inst->opcode == IR_CP_ASYNC_WAIT_ALL) {
        copies->groups_allowed = inst->source_count ? ir_sources(inst)->value : 0;
        warp->not_before = NEVER;
    }
    drain(sm, slot);
}

void copies_land(struct sm *sm, const struct pending_load *load) {
    struct copies *copies = &sm->copies[load->warp];
    uint32_t oldest = copies->entered - fifo_length(&copies->queue);
    fifo_front(&copies->queue)[load->copy - oldest] = (struct copy_entry){COPY_LANDED, .ready_at = load->ready_at};
    drain(sm, load->warp);
}

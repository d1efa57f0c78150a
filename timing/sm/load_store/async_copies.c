// cp.async, and the instructions that group or await it. A copy passes the load/store unit as a load does, and
// writes shared memory when its data has come.
#include "timing/sm/load_store/lsu.h"

static void complete(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    struct async_queue *copies = &sm->copies[slot];
    async_queue_complete(copies, sm->core, warp->executing);
    if (sm->at_mbarrier) sm_wake_sleepers(sm);
    if (warp->not_before == NEVER && !((sm->at_mbarrier | sm->at_bulk_wait) >> slot & 1) &&
        async_queue_wait_is_over(copies))
        warp->not_before = MAX(sm->now + 1, copies->ready_at);
}

void copies_issue(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    const struct ir_inst *inst = warp->executing->ops[next_pc_of(warp)].inst;
    struct async_queue *copies = &sm->copies[slot];
    if (inst->opcode == IR_CP_ASYNC) {
        uint32_t number = copies->entered;
        uint64_t ready_at = lsu_copy(sm, warp);
        async_queue_issue(copies, warp->executing);
        if (ready_at != NEVER) async_queue_finish(copies, number, ready_at);
    }
    if (inst->opcode == IR_CP_ASYNC_COMMIT || inst->opcode == IR_CP_ASYNC_WAIT_ALL) async_queue_end_group(copies);
    if (inst->opcode == IR_CP_ASYNC_WAIT || inst->opcode == IR_CP_ASYNC_WAIT_ALL) {
        copies->groups_allowed = inst->source_count ? ir_sources(inst)->value : 0;
        warp->not_before = NEVER;
    }
    complete(sm, slot);
}

void copies_land(struct sm *sm, const struct pending_load *load) {
    if (load->passes) banks_take_passes(&sm->banks, sm->config, sm->now, load->passes);
    async_queue_finish(&sm->copies[load->warp], load->copy, load->ready_at);
    complete(sm, load->warp);
}

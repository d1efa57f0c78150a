// A cluster's barrier. Like a block's it counts warps, and those that have exited count as arrived. A block gathers its
// own warps and then tells the cluster, which answers once it has heard from all (parcel_route).
#include "ir/exec/cluster/parcel.h"
#include "ir/exec/decode.h"
#include "ir/exec/warp.h"

void cluster_barrier_open(struct exec_core *core, struct exec_block *block) {
    if (core->host->watcher)
        core->host->watcher->received(core, &(struct exec_parcel){.kind = PARCEL_OPENING, .block = block});
    each_bit (slot, block->cluster_barrier.waiting & block->live_warps) core->warps[slot].state = WARP_RUNNING;
    block->waiting_warps &= ~block->cluster_barrier.waiting;
    block->cluster_barrier = (struct exec_cluster_barrier){0};
    core->has_opened_cluster = true;
}

static void tell_cluster(struct exec_core *core, const struct exec_block *block, enum parcel_kind kind) {
    parcel_send(core, &(struct exec_parcel){.kind = kind, .origin = {.cluster = block->cluster, .rank = block->rank}});
}

void cluster_barrier_review(struct exec_core *core, struct exec_block *block) {
    struct exec_cluster_barrier *barrier = &block->cluster_barrier;
    if (!block->live_warps) {
        if (block->cluster) tell_cluster(core, block, PARCEL_EXIT);
    } else if (barrier->stage == BLOCK_GATHERS && !(block->live_warps & ~barrier->arrived)) {
        barrier->stage = BLOCK_HAS_ARRIVED;
        block->cluster ? tell_cluster(core, block, PARCEL_ARRIVAL) : cluster_barrier_open(core, block);
    }
}

static void arrive(struct exec_core *core, const struct exec_part *parts, unsigned count) {
    (void)parts, (void)count;
    core->warp->block->cluster_barrier.arrived |= UINT64_C(1) << core->warp->slot;
    cluster_barrier_review(core, core->warp->block);
}

static void wait_for_all(struct exec_core *core, const struct exec_part *parts, unsigned count) {
    (void)count;
    struct exec_warp *warp = core->warp;
    struct exec_cluster_barrier *barrier = &warp->block->cluster_barrier;
    if (!(barrier->arrived >> warp->slot & 1)) return;
    barrier->waiting |= UINT64_C(1) << warp->slot;
    barrier_hold_warp(warp, parts->op);
    barrier_check_for_deadlock(core, warp->block);
}

bool select_cluster_barrier(struct exec_op *op) {
    return ir_is(op->inst, IR_ON_CLUSTER_BARRIER) &&
           select_collective(op, op->inst->opcode == IR_CLUSTER_ARRIVE ? arrive : wait_for_all, 0);
}

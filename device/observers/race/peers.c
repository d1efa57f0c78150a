#include "device/observers/race/peers.h"

#include "device/observers/check/places.h"
#include "ir/exec/cluster/signals.h"

static const struct finding_kind may_have_ended = {
    CHECK_RACE, "ended-block", "a block may have ended before a peer's access",
    "Nothing keeps that block from exiting first. Let the blocks meet, as with cluster.sync(), before any exits, or "
    "let it wait at the mbarrier that is signalled.",
    false};

struct visitor {
    struct event event;
    unsigned lane;
    uint32_t address, bytes;
};

struct block_races *races_of_rank(struct race_check *check, const struct observed_step *step, unsigned rank) {
    const struct exec_block *own = step->warp->block;
    if (rank == own->rank) return races_of(check, step->core, own);
    const struct exec_member *member = &own->cluster->members[rank];
    if (member->core) return member->block ? races_of(check, member->core, member->block) : NULL;
    uint64_t number = cluster_block_index(own->cluster, rank);
    void **place = table_place(&check->unstarted, number);
    return *place ?: (*place = races_create(own->launch, number));
}

void note_visitor(struct block_races *home, const struct block_races *races, const struct observed_step *step,
                  unsigned lane, uint32_t address, uint32_t bytes) {
    if (home == races) return;
    void **place = table_place(&home->visitors, (uint64_t)races->order.number * BLOCK_WARPS + step->warp->number);
    struct visitor *visitor = *place ?: (*place = NEW(struct visitor));
    *visitor = (struct visitor){
        {races->order.number, races->order.clock, step->split.pc, step->warp->number}, lane, address, bytes};
}

void signal_mbarrier(struct block_races *home, struct block_races *races, unsigned warp, unsigned lane,
                     uint32_t mbarrier) {
    order_fence(&races->order, warp, 1U << lane, false);
    order_release(&races->order, warp, lane, &home->order.flags, NULL, mbarrier);
}

void access_peer(struct race_check *check, struct block_races *races, const struct observed_step *step,
                 const struct exec_span *span) {
    struct block_races *home = races_of_rank(check, step, rank_of_span(span));
    if (!home) return; // which is a fault
    struct exec_span there = span_in_peer(span);
    struct role role = check->roles[step->split.pc];
    unsigned warp = step->warp->number, first = __builtin_ctz(span->lanes);
    remember_span(check, races, home, step, &there);
    note_visitor(home, races, step, first, address_of_lane(&there, first), there.bytes);
    each_bit (lane, role.strength == PLAIN ? 0 : span->lanes) {
        uint64_t address = address_of_lane(&there, lane);
        if (ir_is(step->op->inst, IR_ON_MBARRIER))
            signal_mbarrier(home, races, warp, lane, address);
        else if (role.releases)
            order_release(&races->order, warp, lane, &home->order.flags, NULL, address);
        if (role.acquires) order_acquire(&races->order, warp, 1U << lane, &home->order.flags, NULL, address);
    }
}

void signal_stores(struct race_check *check, struct block_races *races, const struct observed_step *step) {
    if (step->fault) return;
    order_fence(&races->order, step->warp->number, step->executed, false);
    each_bit (lane, step->executed) {
        uint32_t address = cluster_mbarrier_of_store(step->core, step->op, lane);
        struct block_races *home = races_of_rank(check, step, rank_at(step->warp->block, address));
        if (home)
            order_release(&races->order, step->warp->number, lane, &home->order.flags, NULL, shared_offset(address));
    }
}

static bool is_known_to_any(const struct block_order *order, const struct visitor *visitor) {
    for (unsigned thread = 0; thread < order->warp_count * WARP_LANES; thread++)
        if (is_in_view(order, thread / WARP_LANES, thread % WARP_LANES, &visitor->event, visitor->lane)) return true;
    return false;
}

// A block that polls a flag may have seen an atomic that released nothing.
void report_late_visitors(const struct race_check *check, const struct block_races *races) {
    table_each (slot, &races->visitors) {
        const struct visitor *visitor = slot->value;
        struct witness witness = witness_of_event(check, &visitor->event, visitor->lane, false);
        bool may_be_flag =
            check->roles[visitor->event.pc].strength != PLAIN && !ir_is(witness.op->inst, IR_ON_MBARRIER);
        if ((may_be_flag && races->polls_shared_flag) || is_known_to_any(&races->order, visitor)) continue;
        witness.doing = "access";
        report_finding(&(struct finding){&may_have_ended, check->launch, witness, .space = IR_SHARED,
                                         .address = visitor->address, .bytes = visitor->bytes, .count = 1});
    }
}

// A cluster's barrier is like a flag that each of its warps raises, and then reads once all have. A block may raise it
// again before another has read it, so two flags take turns. They lie where no variable does.
static uint64_t flag_of_cluster(const struct exec_block *block, unsigned opening) {
    return UINT32_MAX - opening % 2 + (block->cluster ? block->cluster->number << 32 : 0);
}

static struct table *flags_of_cluster(struct race_check *check, const struct exec_block *block) {
    return block->cluster ? &check->flags : NULL;
}

void arrive_at_cluster_barrier(struct race_check *check, const struct observed_step *step) {
    const struct exec_block *block = step->warp->block;
    struct block_races *races = races_of(check, step->core, block);
    order_fence(&races->order, step->warp->number, step->executed, block->cluster);
    order_release(&races->order, step->warp->number, __builtin_ctz(step->executed), &races->order.flags,
                  flags_of_cluster(check, block), flag_of_cluster(block, races->cluster_openings));
}

void leave_cluster_barrier(struct race_check *check, struct block_races *races, const struct exec_warp *warp) {
    order_acquire(&races->order, warp->number, warp->live, &races->order.flags, flags_of_cluster(check, warp->block),
                  flag_of_cluster(warp->block, races->cluster_openings - 1));
}

void open_cluster_barrier(struct race_check *check, const struct exec_core *core, const struct exec_block *block) {
    struct block_races *races = races_of(check, core, block);
    races->cluster_openings++;
    each_bit (slot, block->cluster_barrier.waiting) leave_cluster_barrier(check, races, &core->warps[slot]);
}

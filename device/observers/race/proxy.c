#include "device/observers/race/proxy.h"

#include "device/observers/check/places.h"
#include "device/observers/race/peers.h"

static const struct finding_kind
    not_ready = {CHECK_RACE, "tile-not-ready", "use, before the wait for its copy, of a tile",
                 "First wait at the copy's mbarrier. Check the phase's parity, and that the mbarrier expects the bytes "
                 "of all its copies.",
                 false},
    still_copied = {CHECK_RACE, "tile-in-use", "write while a bulk copy may still read the tile",
                    "The thread that copies must first commit its group and execute cp.async.bulk.wait_group.read. "
                    "Other threads then need a barrier. A copy to a peer ends with the peer's mbarrier.",
                    false},
    still_multiplied = {CHECK_RACE, "tile-in-use", "write while wgmma may still read the tile",
                        "Release the buffer only after a wgmma.wait_group that covers the product. If the product is "
                        "meant to read the new tile, it must wait for that.",
                        false},
    with_thread = {CHECK_RACE, "data-race", "data race",
                   "A copy or wgmma must wait, at a barrier, for all threads that use its tile before it. Threads that "
                   "use the tile after it must wait for its end.",
                   false},
    missing_fence = {CHECK_RACE, "missing-proxy-fence", "no proxy fence after a write",
                     "Bulk copies and wgmma may not see what threads have written. Put fence.proxy.async after the "
                     "write, and then a barrier.",
                     false};

// Which thread executes the fence does not matter, as long as the write comes before it.
void fence_proxy(struct race_check *check, struct block_races *races, const struct observed_step *step) {
    const struct ir_inst *inst = step->op->inst;
    if (!check->uses_async_proxy || (inst->opcode == IR_PROXY_FENCE && !ir_has(inst, MOD_ASYNC_GENERIC))) return;
    bool is_for_all = inst->opcode == IR_ASYNC_PROXY_FENCE && !ir_has(inst, MOD_SHARED_CLUSTER);
    struct view *past = order_past(&races->order, step->warp->number, step->executed);
    if (inst->opcode != IR_GLOBAL_PROXY_FENCE) view_add(&check->shared_fenced, past);
    if (inst->opcode == IR_GLOBAL_PROXY_FENCE || is_for_all) view_add(&check->global_fenced, past);
    view_drop(past);
}

static void report_transfer(const struct observed_step *step, struct witness at, const struct transfer *transfer,
                            enum tile_use use, uint32_t offset, uint32_t bytes) {
    const struct finding_kind *kind = use == COPIED_IN    ? &not_ready
                                      : use == COPIED_OUT ? &still_copied
                                                          : &still_multiplied;
    struct witness other = transfer->issuer;
    other.doing = name_of_access(other.op, use == COPIED_IN);
    report_finding(&(struct finding){kind, step->launch, at, other, IR_SHARED, offset, bytes, .count = 1});
}

void check_against_tiles(const struct block_races *races, const struct block_races *home,
                         const struct observed_step *step, const struct exec_span *span) {
    bool writes = span->access != EXEC_READ;
    each_bit (use, tiles_rivals(&home->tiles, writes))
        each_bit (lane, span->lanes) {
            uint32_t offset = address_of_lane(span, lane);
            const struct transfer *transfer = tiles_find(&home->tiles, offset, use);
            if (transfer && !transfer_precedes(transfer, &races->order, step->warp->number, lane))
                report_transfer(step, witness_of(step, lane, name_of_access(step->op, writes)), transfer, use, offset,
                                span->bytes);
        }
}

// A transfer at work on one space.
struct sweep {
    struct race_check *check;
    const struct observed_step *step;
    const struct block_order *order;
    uint32_t warps; // in each of which `lane` must be ordered after what it conflicts with
    unsigned lane;
    bool writes;
    enum ir_space space;
    struct block_races *home;
    struct transfer *transfer;
    enum tile_use use;
};

static struct witness witness_in(const struct sweep *sweep, unsigned warp) {
    return (struct witness){sweep->step->op, name_of_access(sweep->step->op, sweep->writes), sweep->order->number,
                            warp * WARP_LANES + sweep->lane};
}

static void report_thread(const struct sweep *sweep, const struct finding_kind *kind, unsigned warp,
                          struct witness other, uint64_t address) {
    report_finding(&(struct finding){kind, sweep->step->launch, witness_in(sweep, warp), other, sweep->space, address,
                                     IR_CHUNK_BYTES, .count = 1});
}

// NVIDIA's own libraries have no fence between cp.async and wgmma.
static void require_fence(void *context, uint64_t address, const struct event *event, unsigned lane, bool writes) {
    const struct sweep *sweep = context;
    const struct race_check *check = sweep->check;
    const struct view *fenced = sweep->space == IR_SHARED ? check->shared_fenced : check->global_fenced;
    if (!writes || sweep->writes || view_covers(fenced, event->block, event->warp, lane, event->stamp)) return;
    struct witness writer = witness_of_event(check, event, lane, true);
    unsigned warp = __builtin_ctz(sweep->warps);
    if (ir_ops[writer.op->inst->opcode].unit == IR_UNIT_MEMORY &&
        is_ordered(sweep->order, warp, sweep->lane, event, lane))
        report_thread(sweep, &missing_fence, warp, writer, address);
}

static void require_order(void *context, uint64_t address, const struct event *event, unsigned lane, bool writes) {
    const struct sweep *sweep = context;
    each_bit (warp, sweep->warps)
        if (!is_ordered(sweep->order, warp, sweep->lane, event, lane))
            return report_thread(sweep, &with_thread, warp, witness_of_event(sweep->check, event, lane, writes),
                                 address);
    require_fence(context, address, event, lane, writes);
}

static bool reduces(const struct exec_op *op) { return op->inst->opcode == IR_PEER_REDUCE; }

// Two runs of one copy may share a chunk.
static void check_rival(const struct sweep *sweep, uint32_t offset, enum tile_use use) {
    struct transfer *rival = tiles_find(&sweep->home->tiles, offset, use);
    if (!rival || rival == sweep->transfer || rival->last_look == sweep->check->looks) return;
    rival->last_look = sweep->check->looks;
    if (sweep->writes && use == COPIED_IN && reduces(rival->issuer.op) && reduces(sweep->step->op)) return;
    each_bit (warp, sweep->warps)
        if (!transfer_precedes(rival, sweep->order, warp, sweep->lane))
            return report_transfer(sweep->step, witness_in(sweep, warp), rival, use, offset, IR_CHUNK_BYTES);
}

static void sweep_chunk(struct sweep *sweep, uint32_t offset) {
    struct address_space *shared = &sweep->home->shared;
    each_bit (use, tiles_rivals(&sweep->home->tiles, sweep->writes)) check_rival(sweep, offset, use);
    if (shared->flying.claim_count) {
        struct visit visit = {
            .writes = sweep->writes, .address = offset, .offset = &(int32_t){0}, .bytes = IR_CHUNK_BYTES};
        const struct claim *claim = in_flight_conflict(&shared->flying, &visit, 0, false);
        if (claim)
            report_thread(sweep, &missing_wait, __builtin_ctz(sweep->warps), witness_of_claim(sweep->check, claim),
                          offset);
    }
    bool is_remembered = history_recall(&shared->history, offset, IR_CHUNK_BYTES, sweep->writes, require_order, sweep);
    if (is_remembered && sweep->writes) history_erase(&shared->history, offset, IR_CHUNK_BYTES);
    tiles_note(&sweep->home->tiles, offset, sweep->use, sweep->transfer);
}

static void sweep_copy(struct sweep sweep, const struct bulk_copy *copy, struct block_races *home, enum tile_use use) {
    sweep.home = home;
    sweep.use = use;
    sweep.writes = use == COPIED_IN;
    sweep.check->looks++;
    each_run(run, copy) {
        struct bulk_run place = *run;
        if (!sweep.writes && !run->host) continue;
        if (!sweep.writes && copy->direction == BULK_WITHIN_CLUSTER) place.shared = run->address;
        each_chunk(at, &place) sweep_chunk(&sweep, ir_swizzle(at, copy->swizzle));
    }
}

// In global memory it counts as an access of its thread.
static void visit_global(struct sweep sweep, const struct bulk_copy *copy) {
    struct race_check *check = sweep.check;
    sweep.space = IR_GLOBAL;
    each_run(run, copy) {
        if (!run->host) continue;
        if (copy->direction == BULK_TO_SHARED)
            history_recall(&check->global.history, run->address, run->bytes, false, require_fence, &sweep);
        remember_run(check, sweep.order, sweep.step, copy, run);
    }
}

static void load_into(struct sweep sweep, struct block_races *races, const struct bulk_copy *copy, unsigned rank) {
    const struct observed_step *step = sweep.step;
    const struct exec_block *own = step->warp->block, *to = rank == own->rank ? own : own->cluster->members[rank].block;
    struct block_races *home = races_of_rank(sweep.check, step, rank);
    if (!home) return; // which is a fault
    unsigned phase = to == own ? copy->phase : to ? exec_mbarrier_phase(to->shared + copy->mbarrier) : 0;
    sweep.transfer = tiles_expect(&home->tiles, witness_of(step, copy->lane, NULL), copy->mbarrier, phase);
    if (copy->direction == BULK_WITHIN_CLUSTER) sweep_copy(sweep, copy, races, COPIED_OUT);
    sweep_copy(sweep, copy, home, COPIED_IN);
    note_visitor(home, races, step, copy->lane, copy->runs->shared, copy->bytes);
    signal_mbarrier(home, races, step->warp->number, copy->lane, copy->mbarrier);
}

void check_copy(struct race_check *check, struct block_races *races, const struct observed_step *step,
                const struct bulk_copy *copy) {
    struct sweep sweep = {check, step, &races->order, 1U << step->warp->number, copy->lane, .space = IR_SHARED};
    if (copy->direction == BULK_TO_L2 || !copy->run_count) return;
    if (copy->direction != BULK_WITHIN_CLUSTER) visit_global(sweep, copy);
    if (copy->direction == BULK_TO_GLOBAL) {
        sweep.transfer = tiles_add_to_group(&races->tiles, witness_of(step, copy->lane, NULL), false);
        sweep_copy(sweep, copy, races, COPIED_OUT);
    }
    each_bit (rank, copy->peers | (uint32_t)copy->reaches_own_block << step->warp->block->rank)
        load_into(sweep, races, copy, rank);
}

// Each warp reads its own rows of A, which are one span, and all of B.
void check_product(struct race_check *check, struct block_races *races, const struct observed_step *step) {
    unsigned group = step->warp->number / WARPS_IN_GROUP, first = group * WARPS_IN_GROUP;
    unsigned spans_of_a = ir_group_product_of(step->op->inst).has_a_in_registers ? 0 : WARPS_IN_GROUP;
    uint32_t warps = low_bits(WARPS_IN_GROUP) << first;
    struct sweep sweep = {check,
                          step,
                          &races->order,
                          .space = IR_SHARED,
                          .home = races,
                          .transfer = tiles_add_to_group(&races->tiles, witness_of(step, 0, NULL), true),
                          .use = MULTIPLIED + group};
    for (unsigned i = 0; i < step->span_count; i++) {
        check->looks += i <= spans_of_a;
        sweep.warps = i < spans_of_a ? 1U << (first + i) : warps;
        each_bit (lane, step->spans[i].lanes) sweep_chunk(&sweep, address_of_lane(&step->spans[i], lane));
    }

    // The warps have met, which is why one thread may release a buffer that all have read.
    if (!(races->active_warps & warps)) return;
    races->active_warps &= ~warps;
    each_bit (warp, warps) order_arrive(&races->order, warp, ALL_LANES, NAMED_BARRIERS + group);
    order_depart(&races->order, warps, NAMED_BARRIERS + group);
}

// --check race: accesses to one byte, of which one writes, that nothing orders. It goes by what the program has
// synchronised, and not by the order in which this run took its steps.
#include "device/observers/check/findings.h"
#include "device/observers/check/places.h"
#include "device/observers/race/async.h"

#include <string.h>

#define CLUSTER_BARRIER_ADDRESS UINT32_MAX // among the block's flags, where no variable lies

static const struct finding_kind data_race = {
    CHECK_RACE, "data-race", "data race",
    "Order the two with a barrier, or with a fence before an atomic flag; or make both atomic.", false};

static const struct finding_kind missing_wait = {
    CHECK_RACE, "missing-wait", "an asynchronous copy has not been waited for",
    "Until the wait, leave its destination alone and its source unchanged. A barrier is no such wait.", false};

struct race_check {
    const struct observed_launch *launch;
    block_states blocks;
    struct address_space global;
    struct table flags;
    struct role roles[]; // by program counter
};

struct block_races {
    struct block_order order;
    struct address_space shared; // its history is since the last barrier of the whole block
    struct async_block async;
    uint8_t barriers[CORE_WARPS]; // the number of each warp's latest
};

static ARRAY(struct race_check *) running;

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    struct race_check *check = must_calloc(1, sizeof *check + launch->exec->kernel->ops.count * sizeof(struct role));
    check->launch = launch;
    check->blocks = block_states_create(launch);
    array_push(&running, check);
    return check;
}

static void launch_ended(void *state, const struct observed_launch *launch) {
    (void)launch;
    struct race_check *check = state;
    array_remove(&running, check);
    history_free(&check->global.history);
    in_flight_free(&check->global.flying);
    flags_free(&check->flags);
    free((void *)check->blocks);
    free(check);
}

static void block_started(void *state, const struct exec_core *core, const struct exec_block *block) {
    struct block_races *races = *state_of_block(((struct race_check *)state)->blocks, core, block) =
        NEW(struct block_races);
    races->order = order_create(block_number(block), block->launch->block_warps);
    races->async.order = &races->order;
}

static const char *name_of_async(bool writes) { return writes ? "asynchronous write" : "asynchronous read"; }

static struct witness witness_of_async(const struct race_check *check, const struct async_access *access,
                                       unsigned lane) {
    return (struct witness){&check->launch->exec->kernel->ops.items[access->event.pc], name_of_async(access->writes),
                            access->event.block, access->event.warp * WARP_LANES + lane};
}

// OpenCL forbids this, while a CUDA kernel may leave copies that it has no use for.
static void report_unawaited(const struct race_check *check, const struct async_access *access) {
    if (!access || check->launch->launch->status != TW_OK) return;
    report_finding(&(struct finding){&missing_wait, check->launch,
                                     witness_of_async(check, access, __builtin_ctz(access->lanes)),
                                     .detail = "the work-group ends first", .count = 1});
}

static void block_ending(void *state, const struct exec_core *core, const struct exec_block *block) {
    struct block_races *races = *state_of_block(((struct race_check *)state)->blocks, core, block);
    report_unawaited(state, async_unawaited(&races->async));
    async_free(&races->async);
    order_free(&races->order);
    history_free(&races->shared.history);
    in_flight_free(&races->shared.flying);
    free(races);
}

// The heap's own lock orders a block's new owner after its last.
static void heap_changed(void *context, uint64_t address, uint64_t bytes, bool is_freed) {
    (void)context;
    array_each (check, &running)
        if (!is_freed) history_erase(&(*check)->global.history, address, bytes);
}

struct access {
    const struct race_check *check;
    const struct observed_step *step;
    const struct exec_span *span;
    uint32_t async_lanes;
};

static const char *name_of_access(const struct exec_op *op, bool writes) {
    bool updates = op->inst->opcode == IR_ATOM || op->inst->opcode == IR_RED;
    return access_names[updates ? EXEC_UPDATE : writes ? EXEC_WRITE : EXEC_READ];
}

static bool are_both_atomic(struct role a, struct role b, bool in_one_block) {
    bool one_is_atomic = a.strength == ATOMIC || b.strength == ATOMIC;
    return one_is_atomic && a.strength != PLAIN && b.strength != PLAIN &&
           (in_one_block || (a.spans_device && b.spans_device));
}

static void report_conflict(const struct visit *visit, unsigned lane, uint64_t address, const struct event *other,
                            unsigned other_lane, bool other_writes) {
    const struct access *access = visit->context;
    const struct observed_step *step = access->step;
    const struct role *roles = access->check->roles;
    if (are_both_atomic(roles[visit->event.pc], roles[other->pc], visit->event.block == other->block)) return;
    const struct exec_op *op = &step->warp->ops[other->pc];
    report_finding(&(struct finding){
        .kind = &data_race,
        .launch = step->launch,
        .at = witness_of(step, lane, name_of_access(step->op, visit->writes)),
        .other = {op, other->warp < agent_of(0) ? name_of_access(op, other_writes) : name_of_async(other_writes),
                  other->block, other->warp % agent_of(0) * WARP_LANES + other_lane},
        .space = access->span->space,
        .address = address,
        .bytes = visit->bytes,
        .count = 1});
}

// Only a store writes to global memory without being atomic; the others' values can be read back.
static void find_written_values(const struct observed_step *step, const struct exec_span *span,
                                struct lane_words *values) {
    const struct exec_op *op = step->op;
    if (op->inst->opcode != IR_ST) {
        each_bit (lane, span->lanes)
            for (unsigned at = 0; at < span->bytes; at += 4)
                memcpy(&values->row[at / 4][lane], span->host + span->offset[lane] + at, MIN(span->bytes, 4));
        return;
    }
    unsigned size = op->memory.element_bytes;
    for (unsigned at = 0; at < span->bytes; at += MIN(size, 4)) {
        const uint32_t *from = observed_rows(step, op->args[1 + at / size]) + at % size / 4 * WARP_LANES;
        uint32_t *row = values->row[at / 4];
        if (at % 4 == 0) memcpy(row, from, ROW_BYTES);
        each_bit (lane, at % 4 ? span->lanes : 0)
            row[lane] = (row[lane] & low_bits(8 * (at % 4))) | from[lane] << 8 * (at % 4);
    }
}

// Of neighbouring lanes that read one address and have seen the same, the first and the last stand for all.
static uint32_t ends_of_runs(const struct exec_span *span) {
    if (span->shape == SPAN_CONTIGUOUS) return span->lanes;
    if (span->shape == SPAN_UNIFORM) return (span->lanes & -span->lanes) | 1U << (31 - __builtin_clz(span->lanes));
    uint32_t like_next = 0;
    for (unsigned lane = 0; lane + 1 < WARP_LANES; lane++)
        like_next |= (uint32_t)(span->offset[lane] == span->offset[lane + 1]) << lane;
    like_next &= span->lanes & span->lanes >> 1;
    return span->lanes & ~(like_next & like_next << 1);
}

static void visit_space(struct address_space *space, const struct visit *visit) {
    const struct access *access = visit->context;
    each_bit (lane, space->flying.claim_count ? access->span->lanes : 0) {
        bool is_async = access->async_lanes >> lane & 1;
        const struct claim *claim = in_flight_conflict(&space->flying, visit, lane, is_async);
        if (!claim) continue;
        const char *doing = is_async ? name_of_async(visit->writes) : name_of_access(access->step->op, visit->writes);
        report_finding(&(struct finding){&missing_wait, access->step->launch, witness_of(access->step, lane, doing),
                                         witness_of_async(access->check, claim->owner, claim - claim->owner->claims),
                                         access->span->space, visit->address + visit->offset[lane], visit->bytes,
                                         .count = 1});
    }
    history_visit(&space->history, visit);
}

static void remember(struct race_check *check, struct block_races *races, const struct observed_step *step,
                     const struct exec_span *span, struct role role) {
    struct lane_words values;
    struct address_space *space = span->space == IR_SHARED ? &races->shared : &check->global;
    struct access access = {check, step, span, span->lanes & async_lanes(&races->async, step)};
    struct visit visit = {
        .block = &races->order,
        .warp = step->warp->number,
        .event = {races->order.number, races->order.clock, step->split.pc, step->warp->number},
        .strength = role.strength,
        .writes = span->access != EXEC_READ,
        .is_narrow = !role.spans_device && span->space == IR_GLOBAL,
        .address = span->address,
        .offset = span->offset,
        .lanes = span->lanes,
        .bytes = span->bytes,
        .conflict = report_conflict,
        .context = &access,
    };
    if (visit.writes && role.strength != ATOMIC) {
        find_written_values(step, span, &values);
        visit.values = &values;
    }
    if (!visit.writes && !races->order.warps[step->warp->number].lanes) visit.lanes = ends_of_runs(span);
    if (!role.has_holes || access.async_lanes) {
        visit_space(space, &visit);
        if (access.async_lanes) async_issue(&races->async, step, space, &visit, access.async_lanes);
        return;
    }
    visit.bytes = step->op->memory.element_bytes;
    for (unsigned i = 0; i < step->op->inst->result_count; i++, visit.address += visit.bytes)
        if (step->op->inst->operands[i].kind != IR_NONE) visit_space(space, &visit);
}

// A read of a flag acquires with or without a fence after it, as the idioms in CUDA's own guide need.
static void pass_through_flags(struct race_check *check, struct block_order *order, unsigned warp,
                               const struct exec_span *span, uint32_t lanes, struct role role) {
    struct table *device_flags = span->space == IR_GLOBAL ? &check->flags : NULL;
    bool may_release = role.releases && (order->warps[warp].lanes || order->common[FENCED_FOR_BLOCK]);
    each_bit (lane, may_release ? lanes : 0)
        order_release(order, warp, lane, device_flags, address_of_lane(span, lane));
    if (!role.acquires || (!check->flags.count && !order->flags.count)) return;
    if (span->shape == SPAN_UNIFORM) return order_acquire(order, warp, lanes, device_flags, span->address);
    each_bit (lane, lanes) order_acquire(order, warp, 1U << lane, device_flags, address_of_lane(span, lane));
}

// Returns the lanes that synchronise through it: a test that fails does not.
static uint32_t use_mbarrier(struct block_races *races, const struct observed_step *step,
                             const struct exec_span *span) {
    enum ir_opcode opcode = step->op->inst->opcode;
    if (opcode == IR_CP_ASYNC_ARRIVE) async_arrive(&races->async, step, span);
    if (!ir_is(step->op->inst, IR_ON_MBARRIER | IR_LOADS)) return span->lanes;
    exec_arg result = step->op->to[0];
    uint32_t passed = span->lanes & observed_rows(step, result)[result % ROW_BYTES / 4];
    async_pass(&races->async, span, passed);
    return passed;
}

static void access_memory(struct race_check *check, struct block_races *races, const struct observed_step *step) {
    struct role *role = &check->roles[step->split.pc];
    if (UNLIKELY(!role->is_known)) *role = role_of(step->launch->exec, step->op);
    unsigned warp = step->warp->number;
    if (step->launch->exec->in_lockstep && role->strength != PLAIN) // which is all that warp-synchronous code relies on
        order_meet_lanes(&races->order, warp, step->split.lanes, step->split.lanes == step->warp->live);
    if (role->fences) order_fence(&races->order, warp, step->executed, role->spans_device);
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++) {
        if (span->space != IR_GLOBAL && span->space != IR_SHARED) continue;
        if (role->strength != PLAIN)
            pass_through_flags(check, &races->order, warp, span, use_mbarrier(races, step, span), *role);
        remember(check, races, step, span, *role);
    }
}

// Every collective makes its lanes converge, so a shuffle or a vote orders them as __syncwarp does.
static void meet_in_warp(struct block_order *order, const struct observed_step *step) {
    bool is_here = step->met == step->executed && ir_is(step->op->inst, IR_COLLECTIVE) && step->op->collective.members;
    const uint32_t *masks = is_here ? observed_rows(step, step->op->collective.members) : NULL;
    for (uint32_t rest = step->met, group; rest; rest &= ~group) {
        group = masks ? (masks[__builtin_ctz(rest)] & rest) | (rest & -rest) : rest;
        order_meet_lanes(order, step->warp->number, group, group == step->warp->live);
    }
}

static void arrive_at_barrier(struct block_races *races, const struct observed_step *step) {
    if (is_for_whole_block(step->op->inst)) return;
    unsigned barrier = observed_rows(step, step->op->from[0])[__builtin_ctz(step->executed)] % BLOCK_BARRIERS;
    races->barriers[step->warp->number] = barrier;
    order_arrive(&races->order, step->warp->number, step->executed, barrier);
}

static void open_barriers(struct block_races *races, const struct observed_step *step) {
    uint64_t departing[BLOCK_BARRIERS] = {0};
    each_bit (slot, step->released) {
        const struct exec_warp *warp = &step->core->warps[slot];
        if (is_for_whole_block(warp->ops[warp->barrier_pc].inst)) {
            order_meet_block(&races->order);
            return history_free(&races->shared.history);
        }
        departing[races->barriers[warp->number]] |= UINT64_C(1) << warp->number;
    }
    for (unsigned barrier = 0; barrier < BLOCK_BARRIERS; barrier++)
        if (departing[barrier]) order_depart(&races->order, departing[barrier], barrier);
}

// A cluster's barrier is like a flag that each of its warps raises, and then reads once all have.
static struct table *flags_of_cluster(struct race_check *check, const struct exec_block *block) {
    return block->cluster ? &check->flags : NULL;
}

static uint64_t flag_of_cluster(const struct exec_block *block) {
    return CLUSTER_BARRIER_ADDRESS + (block->cluster ? block->cluster->number << 32 : 0);
}

static void leave_cluster_barrier(struct race_check *check, struct block_order *order, const struct exec_warp *warp) {
    order_acquire(order, warp->number, warp->live, flags_of_cluster(check, warp->block), flag_of_cluster(warp->block));
}

static void arrive_at_cluster_barrier(void *state, const struct observed_step *step) {
    if (step->op->inst->opcode != IR_CLUSTER_ARRIVE || !step->executed) return;
    const struct exec_block *block = step->warp->block;
    struct race_check *check = state;
    struct block_races *races = *state_of_block(check->blocks, step->core, block);
    order_fence(&races->order, step->warp->number, step->executed, block->cluster);
    order_release(&races->order, step->warp->number, __builtin_ctz(step->executed), flags_of_cluster(check, block),
                  flag_of_cluster(block));
}

static void received(void *state, const struct exec_core *core, const struct exec_parcel *parcel) {
    struct race_check *check = state;
    struct block_races *races = *state_of_block(check->blocks, core, parcel->block);
    each_bit (slot, parcel->kind == PARCEL_OPENING ? parcel->block->cluster_barrier.waiting : 0)
        leave_cluster_barrier(check, &races->order, &core->warps[slot]);
}

static bool wants(enum ir_opcode opcode) {
    return accesses_memory(opcode) || ir_ops[opcode].unit == IR_UNIT_FENCE || ir_ops[opcode].unit == IR_UNIT_BARRIER ||
           ir_ops[opcode].flags & IR_ON_CLUSTER_BARRIER || is_async_control(opcode);
}

static void after_step(void *state, const struct observed_step *step) {
    struct race_check *check = state;
    struct block_races *races = *state_of_block(check->blocks, step->core, step->warp->block);
    enum ir_opcode opcode = step->op->inst->opcode;
    bool is_barrier = ir_ops[opcode].unit == IR_UNIT_BARRIER;
    if (step->met && !is_barrier) meet_in_warp(&races->order, step);
    if (step->executed && is_barrier)
        arrive_at_barrier(races, step);
    else if (step->executed && opcode == IR_CLUSTER_WAIT && step->warp->state == WARP_RUNNING)
        leave_cluster_barrier(check, &races->order, step->warp);
    else if (step->executed && is_async_control(opcode))
        async_control(&races->async, step);
    else if (step->executed && wants(opcode))
        access_memory(check, races, step);
    // A lane that names a row for ldmatrix or stmatrix accesses it on behalf of the others.
    if (step->met && step->span_count) meet_in_warp(&races->order, step);
    if (step->released && opcode != IR_WGMMA) open_barriers(races, step);
}

const struct observer race_checker = {
    .heap_changed = heap_changed,
    .launch_starting = launch_starting,
    .block_started = block_started,
    .wants = wants,
    .before_step = arrive_at_cluster_barrier,
    .received = received,
    .after_step = after_step,
    .block_ending = block_ending,
    .launch_ended = launch_ended,
};

// Compares a step's accesses with those that the race check remembers, and remembers them in turn.
#include "device/observers/check/places.h"
#include "device/observers/race/proxy.h"

#include <string.h>

static const struct finding_kind data_race = {
    CHECK_RACE, "data-race", "data race",
    "Order the two with a barrier, or with a fence before an atomic flag; or make both atomic.", false};

const struct finding_kind missing_wait = {
    CHECK_RACE, "missing-wait", "an asynchronous copy has not been waited for",
    "Until the wait, leave its destination alone and its source unchanged. A barrier is no such wait.", false};

static const char *name_of_async(bool writes) { return writes ? "asynchronous write" : "asynchronous read"; }

const char *name_of_access(const struct exec_op *op, bool writes) {
    enum ir_opcode opcode = op->inst->opcode;
    if (opcode == IR_WGMMA) return "read of wgmma";
    if (ir_ops[opcode].unit == IR_UNIT_BULK) return name_of_bulk_access(writes);
    return access_names[opcode == IR_ATOM || opcode == IR_RED ? EXEC_UPDATE : writes ? EXEC_WRITE : EXEC_READ];
}

struct witness witness_of_event(const struct race_check *check, const struct event *event, unsigned lane, bool writes) {
    const struct exec_op *op = &check->launch->exec->kernel->ops.items[event->pc];
    return (struct witness){op, event->warp < agent_of(0) ? name_of_access(op, writes) : name_of_async(writes),
                            event->block, event->warp % agent_of(0) * WARP_LANES + lane};
}

struct witness witness_of_claim(const struct race_check *check, const struct claim *claim) {
    const struct async_access *access = claim->owner;
    struct witness witness = witness_of_event(check, &access->event, claim - access->claims, access->writes);
    witness.doing = name_of_async(access->writes);
    return witness;
}

struct access {
    const struct race_check *check;
    const struct observed_step *step;
    enum ir_space space;
    uint32_t lanes, async_lanes;
};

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
    report_finding(&(struct finding){.kind = &data_race,
                                     .launch = step->launch,
                                     .at = witness_of(step, lane, name_of_access(step->op, visit->writes)),
                                     .other = witness_of_event(access->check, other, other_lane, other_writes),
                                     .space = access->space,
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
    each_bit (lane, space->flying.claim_count ? access->lanes : 0) {
        bool is_async = access->async_lanes >> lane & 1;
        const struct claim *claim = in_flight_conflict(&space->flying, visit, lane, is_async);
        if (!claim) continue;
        const char *doing = is_async ? name_of_async(visit->writes) : name_of_access(access->step->op, visit->writes);
        report_finding(&(struct finding){&missing_wait, access->step->launch, witness_of(access->step, lane, doing),
                                         witness_of_claim(access->check, claim), access->space,
                                         visit->address + visit->offset[lane], visit->bytes, .count = 1});
    }
    history_visit(&space->history, visit);
}

void remember_span(struct race_check *check, struct block_races *races, struct block_races *home,
                   const struct observed_step *step, const struct exec_span *span) {
    struct role role = check->roles[step->split.pc];
    if (span->space == IR_SHARED && home->tiles.uses) check_against_tiles(races, home, step, span);
    struct lane_words values;
    struct address_space *space = span->space == IR_SHARED ? &home->shared : &check->global;
    struct access access = {check, step, span->space, span->lanes, span->lanes & async_lanes(&races->async, step)};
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

// At a tensor's edge, a run may end with any element.
void remember_run(struct race_check *check, const struct block_order *order, const struct observed_step *step,
                  const struct bulk_copy *copy, const struct bulk_run *run) {
    static const int32_t offsets[WARP_LANES];
    struct access access = {check, step, IR_GLOBAL, .lanes = 1U << copy->lane};
    struct visit visit = {.block = order,
                          .warp = step->warp->number,
                          .event = {order->number, order->clock, step->split.pc, step->warp->number},
                          .strength = check->roles[step->split.pc].strength,
                          .writes = copy->direction == BULK_TO_GLOBAL,
                          .address = run->address,
                          .offset = offsets,
                          .lanes = access.lanes,
                          .conflict = report_conflict,
                          .context = &access};
    for (uint64_t end = run->address + run->bytes; visit.address < end; visit.address += visit.bytes) {
        uint64_t rest = MIN(end - visit.address, HISTORY_PAGE - visit.address % HISTORY_PAGE);
        visit.bytes = visit.address % IR_CHUNK_BYTES || rest < IR_CHUNK_BYTES ? 1 : rest & -IR_CHUNK_BYTES;
        history_visit(&check->global.history, &visit);
    }
}

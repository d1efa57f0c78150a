#include "device/observers/race/async.h"

#include "device/observers/check/checks.h"
#include "ir/exec/sync/mbarrier.h"

struct operation {
    struct operation *next; // of its warp
    struct address_space *space;
    bool has_event;
    uint64_t tag;    // its event, or else the number of its group
    uint64_t serial; // within its warp
    struct async_access access;
};

struct async_warp {
    struct operation *oldest, *newest;
    uint64_t issued;
    uint32_t in_event; // lanes
    bool has_agents;   // once it uses an mbarrier. Until then its threads' own waits are the only ones.
    uint64_t groups[WARP_LANES], events[WARP_LANES];
};

struct async_arrival {
    uint32_t mbarrier; // its address
    unsigned phase, warp;
    uint32_t lanes;
    uint64_t issued; // by its warp, until then
};

// Which operations of some lanes of a warp a wait covers.
struct wait {
    enum { FOR_GROUPS, FOR_EVENT, FOR_EARLIER } kind;
    uint64_t tag; // the first group that may stay in flight, the event, or the first serial that is not covered
    uint32_t lanes;
};

static struct async_warp *warp_of(struct async_block *block, const struct observed_step *step) {
    if (!block->warps) block->warps = NEW_ARRAY(struct async_warp, block->order->warp_count);
    return &block->warps[step->warp->number];
}

static uint32_t lanes_like_first(const uint64_t *tags, uint32_t lanes) {
    uint64_t first = tags[__builtin_ctz(lanes)];
    each_bit (lane, lanes) lanes &= ~((uint32_t)(tags[lane] != first) << lane);
    return lanes;
}

uint32_t async_lanes(const struct async_block *block, const struct observed_step *step) {
    if (step->op->inst->opcode == IR_CP_ASYNC) return ALL_LANES;
    return block->warps ? block->warps[step->warp->number].in_event : 0;
}

void async_issue(struct async_block *block, const struct observed_step *step, struct address_space *space,
                 const struct visit *visit, uint32_t lanes) {
    struct async_warp *warp = warp_of(block, step);
    bool has_event = step->op->inst->opcode != IR_CP_ASYNC;
    const uint64_t *tags = has_event ? warp->events : warp->groups;
    for (uint32_t alike; lanes; lanes &= ~alike) {
        alike = lanes_like_first(tags, lanes);
        struct operation *operation = NEW(struct operation);
        operation->space = space;
        operation->has_event = has_event;
        operation->tag = tags[__builtin_ctz(alike)];
        operation->serial = warp->issued++;
        in_flight_add(&space->flying, &operation->access, visit, alike);
        *(warp->oldest ? &warp->newest->next : &warp->oldest) = operation;
        warp->newest = operation;
    }
}

// What conflicts with it has been told while it was in flight.
static void land(const struct async_block *block, struct operation *operation, uint32_t lanes) {
    struct async_access *access = &operation->access;
    int32_t offset[WARP_LANES];
    each_bit (lane, lanes) offset[lane] = access->claims[lane].offset;
    struct event event = access->event;
    event.stamp = block->order->clock;
    if (block->warps[event.warp].has_agents) event.warp = agent_of(event.warp);
    history_visit(&operation->space->history, &(struct visit){.block = block->order,
                                                              .warp = access->event.warp,
                                                              .event = event,
                                                              .writes = access->writes,
                                                              .address = access->address,
                                                              .offset = offset,
                                                              .lanes = lanes,
                                                              .bytes = access->bytes});
    in_flight_land(&operation->space->flying, access, lanes);
}

static bool covers(struct wait wait, const struct operation *operation) {
    if (operation->has_event != (wait.kind == FOR_EVENT)) return false;
    if (wait.kind == FOR_EVENT) return operation->tag == wait.tag;
    return (wait.kind == FOR_GROUPS ? operation->tag : operation->serial) < wait.tag;
}

static void complete(const struct async_block *block, struct async_warp *warp, struct wait wait) {
    struct operation **link = &warp->oldest, *kept = NULL;
    for (struct operation *operation; wait.lanes && (operation = *link);) {
        uint32_t lanes = operation->access.lanes & wait.lanes;
        if (lanes && covers(wait, operation))
            land(block, operation, lanes);
        else if (wait.kind != FOR_EVENT && !operation->has_event)
            wait.lanes &= ~lanes; // their later ones are younger still
        if (operation->access.lanes) {
            link = &(kept = operation)->next;
            continue;
        }
        *link = operation->next;
        if (operation == warp->newest) warp->newest = kept;
        free(operation);
    }
}

static void wait_for_groups(struct async_block *block, struct async_warp *warp, const struct observed_step *step) {
    const struct ir_inst *inst = step->op->inst;
    for (uint32_t lanes = step->executed, alike; lanes; lanes &= ~alike) {
        alike = lanes_like_first(warp->groups, lanes);
        uint64_t groups = warp->groups[__builtin_ctz(alike)],
                 allowed = inst->source_count ? ir_sources(inst)->value : 0;
        complete(block, warp, (struct wait){FOR_GROUPS, groups - MIN(allowed, groups), alike});
    }
    if (warp->has_agents) order_await_agents(block->order, step->warp->number, step->executed);
}

void async_control(struct async_block *block, const struct observed_step *step) {
    struct async_warp *warp = warp_of(block, step);
    enum ir_opcode opcode = step->op->inst->opcode;
    if (opcode == IR_CP_ASYNC_COMMIT || opcode == IR_CP_ASYNC_WAIT_ALL)
        each_bit (lane, step->executed) warp->groups[lane]++;
    if (opcode == IR_CP_ASYNC_WAIT || opcode == IR_CP_ASYNC_WAIT_ALL) wait_for_groups(block, warp, step);
    if (opcode != IR_ASYNC_EVENT && opcode != IR_ASYNC_WAIT) return;

    uint64_t awaited[WARP_LANES], *events = opcode == IR_ASYNC_EVENT ? warp->events : awaited;
    const uint32_t *rows = observed_rows(step, step->op->from[0]);
    each_bit (lane, step->executed) {
        events[lane] = rows[lane] | (uint64_t)rows[WARP_LANES + lane] << 32;
        warp->in_event = (warp->in_event & ~(1U << lane)) | (uint32_t)(warp->events[lane] != 0) << lane;
    }
    for (uint32_t lanes = opcode == IR_ASYNC_WAIT ? step->executed : 0, alike; lanes; lanes &= ~alike) {
        alike = lanes_like_first(awaited, lanes);
        complete(block, warp, (struct wait){FOR_EVENT, awaited[__builtin_ctz(alike)], alike});
    }
}

void async_arrive(struct async_block *block, const struct observed_step *step, const struct exec_span *span) {
    struct async_warp *warp = warp_of(block, step);
    uint64_t mbarriers[WARP_LANES];
    warp->has_agents = true;
    each_bit (lane, span->lanes) mbarriers[lane] = address_of_lane(span, lane);
    for (uint32_t lanes = span->lanes, alike; lanes; lanes &= ~alike) {
        alike = lanes_like_first(mbarriers, lanes);
        unsigned first = __builtin_ctz(alike);
        unsigned phase = exec_phase_of_copies(step->core, step->op, span->host + span->offset[first]);
        array_push(&block->arrivals, {mbarriers[first], phase, step->warp->number, alike, warp->issued});
    }
}

void async_pass(struct async_block *block, const struct exec_span *span, uint32_t lanes) {
    each_bit (lane, span->shape == SPAN_UNIFORM ? lanes & -lanes : lanes) {
        unsigned phase = exec_mbarrier_phase(span->host + span->offset[lane]);
        size_t kept = 0;
        array_each (arrival, &block->arrivals) {
            if (arrival->mbarrier != address_of_lane(span, lane) || arrival->phase == phase) {
                block->arrivals.items[kept++] = *arrival;
                continue;
            }
            complete(block, &block->warps[arrival->warp], (struct wait){FOR_EARLIER, arrival->issued, arrival->lanes});
            order_release_agents(block->order, arrival->warp, arrival->lanes, arrival->mbarrier);
        }
        block->arrivals.count = kept;
    }
}

const struct async_access *async_unawaited(const struct async_block *block) {
    for (unsigned warp = 0; block->warps && warp < block->order->warp_count; warp++)
        for (const struct operation *operation = block->warps[warp].oldest; operation; operation = operation->next)
            if (operation->has_event) return &operation->access;
    return NULL;
}

void async_free(struct async_block *block) {
    for (unsigned warp = 0; block->warps && warp < block->order->warp_count; warp++)
        for (struct operation *operation = block->warps[warp].oldest, *next; operation; operation = next) {
            next = operation->next;
            in_flight_land(&operation->space->flying, &operation->access, operation->access.lanes);
            free(operation);
        }
    free(block->warps);
    array_free(&block->arrivals);
}

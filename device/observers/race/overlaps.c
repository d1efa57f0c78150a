// --check race, between a launch and one that starts before it has ended: a child that is no tail, or a programmatic
// dependent. What the earlier did before it let the later start is ordered first, and so is all of it once a block of
// the later has passed griddepcontrol.wait. A block that takes a flag from the other launch is trusted from then on.
#include "device/observers/check/buffers.h"
#include "device/observers/check/findings.h"
#include "device/observers/check/places.h"
#include "device/observers/race/history.h"
#include "timing/chip.h"

static const struct finding_kind with_child = {
    CHECK_RACE, "child-race", "data race between a kernel and its child",
    "A kernel never waits for its children. Do this before the launch, or in a launch into cudaStreamTailLaunch.",
    false};

static const struct finding_kind with_dependent = {
    CHECK_RACE, "dependent-race", "data race with a kernel that starts early",
    "Call cudaGridDependencySynchronize() in the later kernel before this access.", false};

// What is kept of a launch, since a finding may name it after its end. Times are nanoseconds, of which only
// differences count.
struct party {
    const char *name;
    struct exec_launch exec; // for its kernel and its shape
    bool is_child;
    uint32_t made_at;
    uint64_t heap_blocks; // that kernels had allocated when it started
};

struct earlier_block {
    bool has_triggered, has_fenced, is_trusted;
    uint32_t triggered_at, fenced_at; // the second before the trigger
};

struct side {
    struct history history;
    struct table flags; // the addresses that it has released
};

// A launch that others overlap.
struct earlier {
    struct party party;
    uint64_t number;
    size_t users, awaited; // the running launches that refer to it, and those that have started so far
    size_t expected;       // of the second, once it has ended
    bool has_ended, has_launched;
    struct table blocks;
    struct side own, later; // an event's stamp is its time, or for a later launch that one's place in `parties`
    ARRAY(struct party) parties;
};

struct watched {
    struct earlier *own; // or NULL
    ARRAY(struct link {
        struct earlier *earlier;
        uint32_t party;
    })
    links;
    struct table ordered_blocks; // after all the launches in `links`
    struct role roles[];
};

static struct table earlier_launches; // by number
static uint64_t heap_blocks;

static uint32_t nanoseconds(uint64_t picoseconds) { return picoseconds / 1000; }
static bool is_after(uint32_t time, uint32_t other) { return (int32_t)(time - other) > 0; }

static bool makes(const struct exec_launch *exec, enum ir_device_call call) {
    return exec->kernel->device_calls >> call & 1;
}

static struct party party_of(const struct observed_launch *launch) {
    return (struct party){launch->launch->name, *launch->exec, launch->launch->has_parent,
                          nanoseconds(launch->launch->made_ps), heap_blocks};
}

// A parent that waits for its children, as the first runtime lets it, is trusted.
static void *launch_starting(void *context, const struct observed_launch *observed) {
    (void)context;
    const struct launch *launch = observed->launch;
    const struct exec_launch *exec = observed->exec;
    bool is_parent =
        (makes(exec, IR_CALL_LAUNCH) || makes(exec, IR_CALL_LAUNCH_BUFFER)) && !makes(exec, IR_CALL_SYNCHRONIZE);
    if (!is_parent && !launch->overlappers && !launch->overlapped.count) return NULL;
    struct watched *watched = must_calloc(1, sizeof *watched + exec->kernel->ops.count * sizeof(struct role));
    if (is_parent || launch->overlappers) {
        watched->own = *table_place(&earlier_launches, launch->number) = NEW(struct earlier);
        *watched->own = (struct earlier){party_of(observed), launch->number, .users = 1};
    }
    array_each (number, &launch->overlapped) {
        struct earlier *earlier = table_find(&earlier_launches, *number);
        if (!earlier) continue;
        earlier->users++, earlier->awaited++;
        array_push(&watched->links, {earlier, earlier->parties.count});
        array_push(&earlier->parties, party_of(observed));
    }
    return watched;
}

static void free_side(struct side *side) {
    history_free(&side->history);
    table_free(&side->flags);
}

static void leave(struct earlier *earlier) {
    if (--earlier->users || earlier->awaited < earlier->expected) return;
    table_take(&earlier_launches, earlier->number);
    table_each (slot, &earlier->blocks) free(slot->value);
    table_free(&earlier->blocks);
    free_side(&earlier->own);
    free_side(&earlier->later);
    array_free(&earlier->parties);
    free(earlier);
}

static void launch_ended(void *state, const struct observed_launch *launch) {
    struct watched *watched = state;
    if (watched->own) {
        watched->own->has_ended = true;
        watched->own->expected = launch->launch->overlappers;
        history_free(&watched->own->later.history);
        leave(watched->own);
    }
    array_each (link, &watched->links) leave(link->earlier);
    array_free(&watched->links);
    table_free(&watched->ordered_blocks);
    free(watched);
}

static void heap_changed(void *context, uint64_t address, uint64_t bytes, bool is_freed) {
    (void)context, (void)address, (void)bytes;
    heap_blocks += !is_freed;
}

// The other access may have been to an older block at that address, as every launch's parameters are.
static bool is_younger_than(uint64_t address, const struct party *later) {
    const struct buffer *buffer = buffer_at(address);
    return buffer && buffer->is_heap_block && buffer->number > later->heap_blocks;
}

static struct earlier_block *block_of(struct earlier *earlier, uint64_t number) {
    void **place = table_place(&earlier->blocks, number);
    return *place ?: (*place = NEW(struct earlier_block));
}

// Whether an access of the earlier launch comes before all of the later one.
static bool comes_first(struct earlier *earlier, const struct event *event, bool writes, const struct party *later) {
    if (later->is_child) return !is_after(event->stamp, later->made_at);
    const struct earlier_block *block = block_of(earlier, event->block);
    // One that never triggers has ended first, and its stores have arrived. CUB's merge sort counts on that.
    if (!block->has_triggered) return true;
    if (writes) return block->has_fenced && !is_after(event->stamp, block->fenced_at);
    return !is_after(event->stamp, block->triggered_at);
}

struct access {
    struct earlier *earlier;
    const struct observed_step *step;
    bool is_of_earlier;
};

static void report_conflict(const struct visit *visit, unsigned lane, uint64_t address, const struct event *other,
                            unsigned other_lane, bool other_writes) {
    const struct access *access = visit->context;
    struct earlier *earlier = access->earlier;
    const struct party *later = &earlier->parties.items[(access->is_of_earlier ? other : &visit->event)->stamp];
    if (is_younger_than(address, later)) return;
    if (access->is_of_earlier ? comes_first(earlier, &visit->event, visit->writes, later)
                              : comes_first(earlier, other, other_writes, later))
        return;
    const struct party *party = access->is_of_earlier ? later : &earlier->party;
    report_finding(&(struct finding){
        .kind = later->is_child ? &with_child : &with_dependent,
        .launch = access->step->launch,
        .at = witness_of(access->step, lane, access_names[visit->writes ? EXEC_WRITE : EXEC_READ]),
        .other = {&party->exec.kernel->ops.items[other->pc], access_names[other_writes ? EXEC_WRITE : EXEC_READ],
                  other->block, other->warp * WARP_LANES + other_lane},
        .other_kernel = party->name,
        .other_exec = &party->exec,
        .space = IR_GLOBAL,
        .address = address,
        .bytes = visit->bytes,
        .count = 1});
}

// Checks a span against the other side, and remembers it unless nothing more can meet it. Returns whether it has taken
// a flag from the other side.
static bool meet(struct access access, const struct exec_span *span, struct role role, uint32_t stamp) {
    static struct warp_order warp;
    static const struct block_order stranger = {UINT32_MAX, 1, .warps = &warp};
    struct earlier *earlier = access.earlier;
    struct side *own = access.is_of_earlier ? &earlier->own : &earlier->later;
    struct side *other = access.is_of_earlier ? &earlier->later : &earlier->own;
    bool takes_flag = false;
    each_bit (lane, role.strength == PLAIN ? 0 : span->lanes) {
        takes_flag |= role.acquires && table_find(&other->flags, address_of_lane(span, lane));
        if (role.releases) *table_place(&own->flags, address_of_lane(span, lane)) = own;
    }
    struct visit visit = {
        .block = &stranger,
        .event = {block_number(access.step->warp->block), stamp, access.step->split.pc, access.step->warp->number},
        .strength = role.strength == PLAIN ? PLAIN : ATOMIC,
        .writes = span->access != EXEC_READ,
        .address = span->address,
        .offset = span->offset,
        .lanes = span->lanes,
        .bytes = span->bytes,
        .context = &access,
    };
    if (access.is_of_earlier || !earlier->has_ended) history_visit(&own->history, &visit);
    visit.conflict = report_conflict;
    history_check(&other->history, &visit);
    return takes_flag;
}

// Likewise for all that the step does to global memory. A bulk copy's runs count as accesses of its thread.
static bool meet_all(struct access access, struct role role, uint32_t stamp) {
    const struct observed_step *step = access.step;
    bool takes_flag = false;
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++)
        if (span->space == IR_GLOBAL) takes_flag |= meet(access, span, role, stamp);
    for (const struct bulk_copy *copy = step->copies; copy < step->copies + step->copy_count; copy++) {
        if (copy->direction != BULK_TO_SHARED && copy->direction != BULK_TO_GLOBAL) continue;
        struct exec_span piece = {.lanes = 1U << copy->lane, .bytes = IR_CHUNK_BYTES, .access = bulk_access(copy)};
        each_run(run, copy) {
            for (uint32_t at = 0; run->host && at < run->bytes; at += IR_CHUNK_BYTES) {
                piece.address = (run->address + at) & -IR_CHUNK_BYTES;
                meet(access, &piece, role, stamp);
            }
        }
    }
    return takes_flag;
}

static void step_as_earlier(struct earlier *earlier, const struct observed_step *step, struct role role) {
    const struct chip *chip = step->launch->chip;
    const struct ir_inst *inst = step->op->inst;
    uint32_t now = nanoseconds(picoseconds_at(chip->config, chip->epoch.start));
    earlier->has_launched |= inst->opcode == IR_DEVICE_CALL;
    if (!earlier->has_launched && !step->launch->launch->overlappers) return;
    struct earlier_block *block = block_of(earlier, block_number(step->warp->block));
    if (!block->has_triggered && role.fences && role.spans_device) block->has_fenced = true, block->fenced_at = now;
    if (!block->has_triggered && inst->opcode == IR_GRID_RELEASE)
        block->has_triggered = true, block->triggered_at = now;
    if (!block->is_trusted) block->is_trusted = meet_all((struct access){earlier, step, true}, role, now);
}

static void step_as_later(struct watched *watched, const struct observed_step *step, struct role role) {
    uint64_t block = block_number(step->warp->block);
    if (table_find(&watched->ordered_blocks, block)) return;
    bool is_ordered = step->op->inst->opcode == IR_GRID_WAIT && !step->launch->launch->has_parent;
    array_each (link, &watched->links)
        is_ordered |= meet_all((struct access){link->earlier, step, false}, role, link->party);
    if (is_ordered) *table_place(&watched->ordered_blocks, block) = watched;
}

static void after_step(void *state, const struct observed_step *step) {
    struct watched *watched = state;
    struct role *role = &watched->roles[step->split.pc];
    if (!step->executed) return;
    if (!role->is_known) *role = role_of(step->launch->exec, step->op);
    if (watched->own) step_as_earlier(watched->own, step, *role);
    if (watched->links.count) step_as_later(watched, step, *role);
}

static bool wants(enum ir_opcode opcode) {
    return accesses_memory(opcode) || ir_ops[opcode].unit == IR_UNIT_FENCE || opcode == IR_DEVICE_CALL ||
           opcode == IR_GRID_WAIT || opcode == IR_GRID_RELEASE;
}

const struct observer overlap_checker = {
    .sees_only_wanted = true,
    .heap_changed = heap_changed,
    .launch_starting = launch_starting,
    .wants = wants,
    .after_step = after_step,
    .launch_ended = launch_ended,
};

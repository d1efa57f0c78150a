// --check memory: accesses outside what they were meant for, bad frees and leaks. An allocation's guard zone keeps a
// stray global access out of its neighbours; a shared or local one knows its variable from the parser.
#include "device/observers/check/buffers.h"
#include "device/observers/check/findings.h"
#include "device/observers/check/places.h"

static const struct finding_kind
    out_of_bounds = {CHECK_MEMORY, "out-of-bounds", "access out of bounds",
                     "Check the index, and the size that was allocated.", false},
    after_free = {CHECK_MEMORY, "use-after-free", "access after free",
                  "Free it only after the last launch that uses it.", false},
    misaligned = {CHECK_MEMORY, "misaligned", "misaligned access",
                  "The address must be a multiple of the access's size. Check the pointer's casts.", false},
    read_only = {CHECK_MEMORY, "read-only", "write to what is read-only",
                 "Kernels may only read a constant, or a buffer made with CL_MEM_READ_ONLY.", false},
    ended_block = {CHECK_MEMORY, "ended-block", "access to a block that has ended",
                   "Let the blocks meet, as with cluster.sync(), before any exits.", false},
    bad_free = {CHECK_MEMORY, "bad-free", "bad free", "Free only what malloc returned, and only once.", false},
    leak = {CHECK_MEMORY, "leak", "never freed", "", true};

struct memory_check {
    const struct observed_launch *launch;
    struct span objects[]; // by number; for 0, all of shared memory
};

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    const struct ir_kernel *kernel = launch->exec->kernel;
    struct memory_check *check = must_calloc(1, sizeof *check + (kernel->objects.count + 1) * sizeof(struct span));
    check->launch = launch;
    check->objects[0].bytes = launch->exec->shared_bytes;
    for (size_t i = 0; i < kernel->objects.count; i++)
        check->objects[i + 1] = object_span(launch->exec, &kernel->objects.items[i]);
    return check;
}

static void launch_ended(void *check, const struct observed_launch *launch) {
    (void)launch;
    free(check);
}

static void report(const struct finding_kind *kind, const struct observed_step *step, const struct exec_span *span,
                   uint32_t lanes, uint64_t address) {
    report_finding(&(struct finding){.kind = kind,
                                     .launch = step->launch,
                                     .at = witness_of(step, __builtin_ctz(lanes), access_names[span->access]),
                                     .space = span->space,
                                     .address = address,
                                     .bytes = span->bytes,
                                     .count = count_lanes(lanes)});
}

static const struct finding_kind *judge(const struct buffer *buffer, enum exec_access access,
                                        const struct observed_launch *launch) {
    if (!buffer) return &out_of_bounds;
    if (buffer_is_gone(buffer, launch->launch->number)) return &after_free;
    return buffer->is_read_only && access != EXEC_READ ? &read_only : NULL;
}

static void check_global(const struct observed_step *step, const struct exec_span *span) {
    if (!judge(buffer_of_span(span), span->access, step->launch)) return;
    each_bit (lane, span->lanes) {
        uint64_t address = address_of_lane(span, lane);
        const struct buffer *buffer = buffer_at(address);
        if (buffer && address + span->bytes > span_end(&buffer->span)) buffer = NULL;
        const struct finding_kind *kind = judge(buffer, span->access, step->launch);
        if (kind) report(kind, step, span, 1U << lane, address);
    }
}

static uint32_t own_address(const struct observed_step *step, const struct exec_span *span, unsigned lane) {
    if (span->space == IR_SHARED) return address_of_lane(span, lane);
    uint32_t interleaved = span->host + span->offset[lane] - step->warp->local;
    return interleaved / ROW_BYTES * 4 + interleaved % 4;
}

static bool all_shared_lanes_within(const struct exec_span *span, struct span bounds) {
    uint32_t first = span->address - bounds.start, last = bounds.bytes - span->bytes, outside = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) outside |= first + span->offset[lane] > last;
    return span->space == IR_SHARED && bounds.bytes >= span->bytes && !outside;
}

static void check_on_chip(const struct memory_check *check, const struct observed_step *step,
                          const struct exec_span *span) {
    const struct ir_inst *inst = step->op->inst;
    unsigned object = inst->object;
    bool is_local = span->space == IR_LOCAL;
    if (object && is_local != (step->launch->exec->kernel->objects.items[object - 1].kind == IR_OBJECT_LOCAL))
        object = 0;
    if (is_local && !object) return;
    struct span bounds = check->objects[object];
    if (all_shared_lanes_within(span, bounds)) return;
    // Loads of neighbouring variables may have been merged into one.
    if (inst->result_count > 1 && ir_sources(inst)->kind == IR_IMMEDIATE && !is_local &&
        span->address < span_end(&bounds) && span->address + span->bytes > bounds.start)
        return;
    uint32_t outside = 0;
    each_bit (lane, span->lanes) {
        uint64_t address = own_address(step, span, lane);
        outside |= (uint32_t)(address < bounds.start || address + span->bytes > span_end(&bounds)) << lane;
    }
    if (outside) report(&out_of_bounds, step, span, outside, own_address(step, span, __builtin_ctz(outside)));
}

static void report_copy(const struct finding_kind *kind, const struct observed_step *step, const struct bulk_copy *copy,
                        enum ir_space space, struct span bytes) {
    bool writes = (space == IR_GLOBAL) == (copy->direction == BULK_TO_GLOBAL);
    report_finding(&(struct finding){kind, step->launch, witness_of(step, copy->lane, name_of_bulk_access(writes)),
                                     .space = space, .address = bytes.start, .bytes = bytes.bytes, .count = 1});
}

// Its tile must stay within the shared variable in which it starts.
static void check_copy(const struct observed_step *step, const struct bulk_copy *copy) {
    if (copy->direction == BULK_TO_L2 || !copy->run_count) return;
    const struct bulk_run *last = &copy->runs[copy->run_count - 1];
    struct span tile = {copy->runs->shared, last->shared + last->bytes - copy->runs->shared};
    struct owner owner = find_owner(step->launch->exec, IR_SHARED, tile.start, 0);
    if (span_end(&tile) > span_end(&owner.span)) report_copy(&out_of_bounds, step, copy, IR_SHARED, tile);
    const struct buffer *buffer = NULL;
    each_run(run, copy) {
        if (!run->host || copy->direction == BULK_WITHIN_CLUSTER) continue;
        if (!buffer || run->address - buffer->span.start >= buffer->span.bytes) buffer = buffer_at(run->address);
        bool is_inside = buffer && run->address + run->bytes <= span_end(&buffer->span);
        const struct finding_kind *kind = judge(is_inside ? buffer : NULL, bulk_access(copy), step->launch);
        if (kind) return report_copy(kind, step, copy, IR_GLOBAL, (struct span){run->address, run->bytes});
    }
}

static void check_peer(const struct memory_check *check, const struct observed_step *step,
                       const struct exec_span *span) {
    struct exec_span there = span_in_peer(span);
    check_on_chip(check, step, &there);
}

static void after_step(void *check, const struct observed_step *step) {
    for (unsigned i = 0; i < step->copy_count; i++) check_copy(step, &step->copies[i]);
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++)
        if (is_in_global(span))
            check_global(step, span);
        else if (span->space == IR_SHARED || span->space == IR_LOCAL)
            check_on_chip(check, step, span);
        else if (span->space == IR_PEER)
            check_peer(check, step, span);
}

static void faulted(void *check, const struct observed_launch *launch, const struct exec_fault *fault) {
    (void)check;
    struct finding finding = {.launch = launch,
                              .at = witness_of_fault(fault, access_names[fault->access]),
                              .space = fault->space,
                              .address = fault->address,
                              .bytes = fault->bytes,
                              .count = 1};
    const struct buffer *buffer = !ir_has_window(fault->space) ? buffer_at(fault->address) : NULL;
    switch (fault->kind) {
    case FAULT_ADDRESS: finding.kind = buffer && buffer->is_freed ? &after_free : &out_of_bounds; break;
    case FAULT_MISALIGNED: finding.kind = &misaligned; break;
    case FAULT_OUTSIDE_SURFACE: finding.kind = &out_of_bounds; break;
    case FAULT_PEER_ENDED:
    case FAULT_LOST_WRITE:
        finding.kind = &ended_block;
        finding.at.doing = "access";
        break;
    case FAULT_BAD_FREE:
        finding.kind = &bad_free;
        finding.at.doing = "free";
        break;
    default: return;
    }
    report_finding(&finding);
}

static void refused_free(void *context, const char *why) {
    (void)context;
    report_finding(&(struct finding){.kind = &bad_free, .detail = why, .count = 1});
}

static void exiting(void *context) {
    (void)context;
    each_buffer (buffer)
        if (!buffer->is_runtimes && buffer->kind != TW_MEMORY_REGISTERED && !buffer_is_gone(buffer, UINT64_MAX - 1))
            report_finding(&(struct finding){.kind = &leak,
                                             .space = IR_GLOBAL,
                                             .address = buffer->span.start,
                                             .bytes = buffer->span.bytes,
                                             .count = 1});
}

const struct observer memory_checker = {
    .refused_free = refused_free,
    .exiting = exiting,
    .launch_starting = launch_starting,
    .wants = accesses_memory,
    .after_step = after_step,
    .faulted = faulted,
    .launch_ended = launch_ended,
};

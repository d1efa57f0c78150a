// --check init: reads of global or shared memory that nothing has written.
#include "device/observers/check/buffers.h"
#include "device/observers/check/findings.h"
#include "device/observers/check/places.h"
#include "ir/exec/cluster/parcel.h"
#include "ir/formats/swizzle.h"

#include <string.h>

static const struct finding_kind unwritten = {CHECK_INIT, "uninitialised", "read of what nothing has written",
                                              "Copy, fill or compute it first: on hardware it holds anything.", false};

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    return (void *)block_states_create(launch);
}

static void block_started(void *blocks, const struct exec_core *core, const struct exec_block *block) {
    if (!block->launch->shared_bytes) return;
    struct byte_set *written = *state_of_block(blocks, core, block) = NEW(struct byte_set);
    *written = byte_set_empty(block->launch->shared_bytes);
    byte_set_add(written, block->launch->kernel->scratch_offset, block->launch->kernel->scratch_bytes);
}

static void block_ending(void *blocks, const struct exec_core *core, const struct exec_block *block) {
    if (!block->launch->shared_bytes) return;
    byte_set_free(*state_of_block(blocks, core, block));
    free(*state_of_block(blocks, core, block));
}

static void transferred(void *context, const struct observed_transfer *transfer) {
    (void)context;
    // Either side may run across neighbouring mappings of virtual memory.
    for (uint64_t done = 0, bytes; done < transfer->bytes; done += bytes) {
        struct buffer *to = buffer_at(transfer->to + done), *from = buffer_at(transfer->from + done);
        if (!to) return;
        uint64_t to_offset = transfer->to + done - to->span.start;
        bytes = MIN(transfer->bytes - done, to->span.bytes - to_offset);
        if (from) {
            uint64_t from_offset = transfer->from + done - from->span.start;
            bytes = MIN(bytes, from->span.bytes - from_offset);
            byte_set_copy(&to->written, to_offset, &from->written, from_offset, bytes);
        } else {
            byte_set_add(&to->written, to_offset, bytes);
        }
    }
}

// Whether a result that is used comes wholly from unwritten bytes. Part of one may be a structure's padding.
static bool takes_unwritten(const struct exec_op *op, uint64_t written, unsigned bytes) {
    const struct ir_inst *inst = op->inst;
    if (inst->opcode != IR_LD) return !written;
    unsigned size = bytes / inst->result_count;
    for (unsigned i = 0; i < inst->result_count; i++)
        if (inst->operands[i].kind != IR_NONE && !(written >> i * size & low_bits(size))) return true;
    return false;
}

static bool reads(const struct exec_op *op, const struct exec_span *span) {
    return span->access == EXEC_READ ||
           (span->access == EXEC_UPDATE && (op->memory.has_result || !ir_has(op->inst, MOD_EXCH)));
}

// CUB's merges read an item ahead, and never use one that is past the end. That storage is theirs, not the user's.
static bool is_cubs_own(const struct observed_step *step, const struct exec_span *span) {
    const struct ir_source *source = step->op->inst->source;
    const char *place = source ? source->file : step->launch->launch->name;
    return span->space == IR_SHARED &&
           (source ? strstr(place, "/cub/") != NULL : !strncmp(place, "cub::", strlen("cub::")));
}

static void check_lanes(const struct observed_step *step, const struct exec_span *span, uint32_t lanes,
                        const struct byte_set *written, uint64_t base) {
    uint32_t failing = 0;
    uint64_t all = low_bits(span->bytes);
    each_bit (lane, span->shape == SPAN_UNIFORM ? lanes & -lanes : lanes) {
        uint64_t bits = byte_set_bits(written, address_of_lane(span, lane) - base, span->bytes);
        if (bits != all && takes_unwritten(step->op, bits, span->bytes)) failing |= 1U << lane;
    }
    if (!failing || !reads(step->op, span) || is_cubs_own(step, span)) return;
    unsigned first = __builtin_ctz(failing);
    report_finding(&(struct finding){.kind = &unwritten,
                                     .launch = step->launch,
                                     .at = witness_of(step, first, access_names[span->access]),
                                     .space = span->space,
                                     .address = address_of_lane(span, first),
                                     .bytes = span->bytes,
                                     .count = count_lanes(span->shape == SPAN_UNIFORM ? lanes : failing)});
}

static void visit(const struct observed_step *step, const struct exec_span *span, uint32_t lanes,
                  struct byte_set *written, uint64_t base) {
    if (!written->missing) return;
    if (span->access != EXEC_WRITE) check_lanes(step, span, lanes, written, base);
    if (span->access == EXEC_READ) return;
    if (span->shape == SPAN_CONTIGUOUS && lanes == ALL_LANES)
        byte_set_add(written, span->address - base, WARP_LANES * span->bytes);
    else
        each_bit (lane, lanes) byte_set_add(written, address_of_lane(span, lane) - base, span->bytes);
}

static void visit_global(const struct observed_step *step, const struct exec_span *span) {
    struct buffer *buffer = buffer_of_span(span);
    if (buffer) {
        visit(step, span, span->lanes, &buffer->written, buffer->span.start);
        return;
    }
    each_bit (lane, span->lanes)
        if ((buffer = buffer_at(address_of_lane(span, lane))))
            visit(step, span, 1U << lane, &buffer->written, buffer->span.start);
}

// Moves what is known of a run's bytes between shared memory and a buffer. Returns whether any had been written.
static bool carry_run(const struct bulk_copy *copy, const struct bulk_run *run, struct byte_set *shared) {
    struct buffer *buffer = run->host ? buffer_at(run->address) : NULL;
    bool stores = copy->direction == BULK_TO_GLOBAL, has_written = false;
    struct byte_set everything = {0}, *global = buffer ? &buffer->written : &everything;
    if (!global->missing && !shared->missing) return run->host;
    each_chunk(at, run) {
        uint32_t first = MAX(at, run->shared), bytes = MIN(at + IR_CHUNK_BYTES, run->shared + run->bytes) - first;
        uint64_t in_shared = ir_swizzle(first, copy->swizzle);
        uint64_t in_global = buffer ? run->address - buffer->span.start + first - run->shared : 0;
        has_written |= stores ? byte_set_bits(shared, in_shared, bytes) : byte_set_bits(global, in_global, 1);
        if (stores)
            byte_set_copy(global, in_global, shared, in_shared, bytes);
        else if (copy->reaches_own_block)
            byte_set_copy(shared, in_shared, global, in_global, bytes);
    }
    return run->host && has_written;
}

// A box may well hold bytes that nothing will use, so those stay unwritten in its copy. Only one that has nothing else
// is reported.
static void follow_copy(const struct observed_step *step, const struct bulk_copy *copy, struct byte_set *shared) {
    const struct bulk_run *first = NULL;
    bool has_written = false, stores = copy->direction == BULK_TO_GLOBAL;
    if (copy->direction == BULK_WITHIN_CLUSTER && copy->reaches_own_block)
        byte_set_add(shared, copy->runs->shared, copy->bytes);
    if (copy->direction != BULK_TO_SHARED && !stores) return;
    each_run(run, copy) {
        has_written |= carry_run(copy, run, shared);
        if (!first && run->host) first = run;
    }
    if (!first || has_written) return;
    report_finding(&(struct finding){.kind = &unwritten,
                                     .launch = step->launch,
                                     .at = witness_of(step, copy->lane, name_of_bulk_access(false)),
                                     .space = stores ? IR_SHARED : IR_GLOBAL,
                                     .address = stores ? first->shared : first->address,
                                     .bytes = first->bytes,
                                     .count = 1});
}

// A peer that has yet to start learns of a write at the commit.
static void visit_peer(void *blocks, const struct observed_step *step, const struct exec_span *span) {
    const struct exec_member *peer = &step->warp->block->cluster->members[rank_of_span(span)];
    struct exec_span there = span_in_peer(span);
    if (peer->block) visit(step, &there, span->lanes, *state_of_block(blocks, peer->core, peer->block), 0);
}

static void after_step(void *blocks, const struct observed_step *step) {
    struct byte_set *shared = *state_of_block(blocks, step->core, step->warp->block);
    for (unsigned i = 0; i < step->copy_count; i++) follow_copy(step, &step->copies[i], shared);
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++)
        if (is_in_global(span))
            visit_global(step, span);
        else if (span->space == IR_SHARED)
            visit(step, span, span->lanes, shared, 0);
        else if (span->space == IR_PEER)
            visit_peer(blocks, step, span);
}

static void received(void *blocks, const struct exec_core *core, const struct exec_parcel *parcel) {
    if (parcel->bytes) byte_set_add(*state_of_block(blocks, core, parcel->block), parcel->offset, parcel->bytes);
}

const struct observer init_checker = {
    .transferred = transferred,
    .launch_starting = launch_starting,
    .block_started = block_started,
    .wants = accesses_memory,
    .after_step = after_step,
    .received = received,
    .block_ending = block_ending,
    .launch_ended = block_states_free,
};

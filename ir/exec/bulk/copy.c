// Reads a bulk copy's operands and its tensor map, and makes the copy.
#include "ir/exec/async.h"
#include "ir/exec/bulk/runs.h"
#include "ir/exec/cluster/cluster.h"
#include "ir/exec/decode.h"
#include "ir/exec/sync/mbarrier.h"
#include "ir/exec/vector/transfer.h"

// One lane's sources, which are taken in their order.
struct reader {
    struct listing listing;
    unsigned next;
    unsigned rank; // of the block that a load's destination names
};

static uint64_t take_address(struct reader *reader, enum ir_space space) {
    const struct bulk_copy *copy = reader->listing.copy;
    return lane_address(address_in(reader->listing.core, copy->op, reader->next++, space), copy->lane);
}

static uint32_t take_word(struct reader *reader) {
    const struct bulk_copy *copy = reader->listing.copy;
    return exec_row(reader->listing.core, copy->op->args[reader->next++])[copy->lane];
}

static uint32_t take_offset(struct reader *reader) { return shared_offset(take_address(reader, IR_SHARED)); }

// Returns its offset.
static uint32_t take_destination(struct reader *reader) {
    uint32_t address = take_address(reader, IR_SHARED);
    reader->rank = rank_at(reader->listing.core->warp->block, address);
    return shared_offset(address);
}

// It lies in the block that is copied to.
static bool take_mbarrier(struct reader *reader) {
    uint32_t offset = reader->listing.copy->mbarrier = take_offset(reader);
    if (!check_shared(&reader->listing, offset, MBARRIER_BYTES, MBARRIER_BYTES)) return false;
    reader->listing.copy->phase = exec_mbarrier_phase(reader->listing.core->warp->block->shared + offset);
    return true;
}

static bool take_blocks(struct reader *reader) {
    struct exec_core *core = reader->listing.core;
    struct bulk_copy *copy = reader->listing.copy;
    bool is_multicast = ir_has(copy->op->inst, MOD_MULTICAST);
    if (!is_multicast && !cluster_check_access(core, copy->op, copy->lane, reader->rank, 0, 0)) return false;
    uint16_t blocks = is_multicast ? take_word(reader) : 1U << reader->rank, own = 1U << core->warp->block->rank;
    copy->reaches_own_block = blocks & own;
    copy->peers = blocks & ~own;
    each_bit (rank, copy->peers)
        if (!cluster_check_access(core, copy->op, copy->lane, rank, 0, 0)) return false;
    return true;
}

static uint32_t take_size(struct reader *reader) {
    enum { SIZE_BITS = 20 };
    return take_word(reader) & low_bits(SIZE_BITS) & -IR_CHUNK_BYTES; // hardware reads no other bits
}

static bool list_within_cluster(struct reader *reader) {
    struct listing *listing = &reader->listing;
    struct bulk_copy *copy = listing->copy;
    const struct exec_block *block = listing->core->warp->block;
    uint32_t to = take_destination(reader), from = take_offset(reader);
    copy->bytes = take_size(reader);
    if (!block->launch->has_clusters)
        return refuse_place(listing, "a bulk copy from shared memory to shared memory needs a launch with clusters");
    if (!take_mbarrier(reader) || !take_blocks(reader) || !check_shared(listing, to, copy->bytes, IR_CHUNK_BYTES) ||
        !check_shared(listing, from, copy->bytes, IR_CHUNK_BYTES))
        return false;
    list_run(listing, (struct bulk_run){block->shared + from, from, from, to, copy->bytes});
    return true;
}

static bool list_plain(struct reader *reader) {
    struct listing *listing = &reader->listing;
    struct bulk_copy *copy = listing->copy;
    uint32_t shared = copy->direction == BULK_TO_SHARED ? take_destination(reader) : 0;
    uint64_t global = take_address(reader, IR_GLOBAL);
    if (copy->direction == BULK_TO_GLOBAL) shared = take_offset(reader);
    copy->bytes = take_size(reader);
    if (copy->direction == BULK_TO_SHARED && (!take_mbarrier(reader) || !take_blocks(reader))) return false;
    if (copy->direction != BULK_TO_L2 && !check_shared(listing, shared, copy->bytes, IR_CHUNK_BYTES)) return false;
    return check_global_alignment(listing, global) && list_global(listing, global, shared, copy->bytes);
}

static bool read_map(const struct listing *listing, struct ir_tensor *tensor) {
    struct exec_core *core = listing->core;
    const struct bulk_copy *copy = listing->copy;
    char map[IR_MAP_BYTES];
    if (ir_space_at(copy->map) == IR_SHARED || ir_space_at(copy->map) == IR_LOCAL)
        return refuse_place(
            listing, "a tensor map must be in global or constant memory, or be a const __grid_constant__ parameter");
    for (unsigned at = 0; at < IR_MAP_BYTES; at += IR_MAP_ALIGNMENT) {
        struct exec_range range;
        if (!exec_locate(core, copy->op, copy->lane, IR_GENERIC, copy->map + at, IR_MAP_ALIGNMENT, EXEC_READ, &range))
            return false;
        log_read_piece(&core->log, range.host + (range.address - range.start), map + at, IR_MAP_ALIGNMENT);
    }
    *tensor = ir_unpack_tensor(map);
    return true;
}

// Returns what keeps the copy from using the tensor, or NULL.
static const char *adopt(struct bulk_copy *copy, const struct ir_tensor *tensor) {
    const struct ir_inst *inst = copy->op->inst;
    if (tensor->rank != ir_geometry_of(inst).axes)
        return "the tensor map's rank is not the instruction's. Check that the address is that of an encoded map";
    if (!tensor->pixels == ir_has(inst, MOD_IM2COL, MOD_IM2COL_NO_OFFS))
        return tensor->pixels ? "a tiled copy cannot use an im2col map" : "an im2col copy cannot use a tiled map";
    const char *problem = ir_tensor_problem(tensor);
    if (problem) return problem;
    copy->swizzle = ir_swizzle_bytes(tensor);
    copy->fills_nan = tensor->fills_nan;
    copy->rounds_to_tf32 = tensor->rounds_to_tf32 && ir_tensor_element(tensor) == IR_F32;
    if (!ir_has(inst, MOD_REDUCE)) return NULL;
    copy->reduction.is_of_l2 = tensor->type == IR_MAP_F32_FTZ;
    return exec_decode_reduction(inst, ir_tensor_element(tensor), &copy->reduction)
               ? NULL
               : "the reduction does not exist for the tensor's element type";
}

static bool list_tensor(struct reader *reader) {
    struct listing *listing = &reader->listing;
    struct bulk_copy *copy = listing->copy;
    unsigned rank = ir_geometry_of(copy->op->inst).axes;
    int32_t start[IR_MAX_RANK] = {0};
    uint16_t offsets[IR_MAX_RANK - 2] = {0};
    uint32_t shared = copy->direction == BULK_TO_SHARED ? take_destination(reader) : 0;
    copy->map = take_address(reader, IR_GENERIC);
    for (unsigned axis = 0; axis < rank; axis++) start[axis] = (int32_t)take_word(reader);
    if (copy->direction == BULK_TO_GLOBAL) shared = take_offset(reader);
    if (copy->direction == BULK_TO_SHARED && !take_mbarrier(reader)) return false;
    for (unsigned i = 0; i + 2 < rank && ir_has(copy->op->inst, MOD_IM2COL); i++) offsets[i] = take_word(reader);
    struct ir_tensor tensor = {0};
    if ((copy->direction == BULK_TO_SHARED && !take_blocks(reader)) || !read_map(listing, &tensor)) return false;
    const char *problem = adopt(copy, &tensor);
    return problem ? refuse_copy(listing, problem) : list_box(listing, &tensor, start, offsets, shared);
}

// Returns false after a fault, or where a prefetch ends early without one.
static bool list_copy(struct reader *reader) {
    struct bulk_copy *copy = reader->listing.copy;
    const struct ir_inst *inst = copy->op->inst;
    if (inst->opcode == IR_MAP_PREFETCH) {
        copy->map = ir_window(inst->space) + take_address(reader, inst->space);
        return true;
    }
    if (ir_is_tensor_copy(inst)) return list_tensor(reader);
    return copy->direction == BULK_WITHIN_CLUSTER ? list_within_cluster(reader) : list_plain(reader);
}

// Whether the copy, whose runs are the last, stores just what the one before it does.
static bool repeats_store(const struct bulk_scratch *scratch, const struct bulk_copy *copy) {
    if (copy == scratch->copies || bulk_access(copy) != EXEC_WRITE) return false;
    const struct bulk_copy *before = copy - 1;
    const struct bulk_run *runs = scratch->runs.items + scratch->runs.count - copy->run_count;
    return copy->map == before->map && copy->run_count == before->run_count &&
           !memcmp(runs - copy->run_count, runs, copy->run_count * sizeof *runs);
}

// Returns how many copies there are, or 0 after a fault.
static unsigned list_copies(struct exec_core *core, const struct exec_op *op, uint32_t lanes,
                            struct bulk_scratch *scratch) {
    struct bulk_copy *copy = scratch->copies;
    array_reserve(&scratch->runs, 1);
    scratch->runs.count = 0;
    each_bit (lane, lanes) {
        *copy = (struct bulk_copy){
            .op = op, .lane = lane, .swizzle = IR_CHUNK_BYTES, .direction = op->variant, .reduction = op->reduction};
        list_copy(&(struct reader){.listing = {.core = core, .copy = copy}});
        if (core->warp->state == WARP_FAULTED) return 0;
        if (repeats_store(scratch, copy))
            scratch->runs.count -= copy->run_count;
        else
            copy++;
    }
    const struct bulk_run *runs = scratch->runs.items;
    for (struct bulk_copy *each = scratch->copies; each < copy; runs += each++->run_count) each->runs = runs;
    return copy - scratch->copies;
}

void exec_bulk_complete(struct exec_core *core, struct exec_warp *warp, const struct bulk_copy *copy) {
    struct mbarrier_change change = {.transactions = -(int32_t)copy->bytes};
    send_to_peers(core, copy);
    if (!copy->reaches_own_block || exec_mbarrier_change(core, warp->block, copy->mbarrier, change)) return;
    core->warp = warp;
    exec_raise(core, FAULT_BAD_MBARRIER, copy->op, copy->lane);
}

static void load(struct exec_core *core, struct bulk_copy *copy, struct bulk_scratch *scratch) {
    const struct exec_block *block = core->warp->block;
    const struct bulk_run *run = copy->runs;
    if (!copy->reaches_own_block) array_reserve(&scratch->image, block->shared_bytes);
    char *image = copy->reaches_own_block ? block->shared : scratch->image.items;
    if (copy->direction == BULK_TO_SHARED)
        load_runs(core, copy, image);
    else if (copy->reduction.type && copy->reaches_own_block)
        exec_reduce(copy->reduction, image + run->shared, run->host, run->bytes);
    else
        memmove(image + run->shared, run->host, run->bytes);
    pack_for_peers(core, copy, image);
    if (core->stops_for_results) exec_bulk_complete(core, core->warp, copy); // there is no clock to wait by
}

HANDLER(copy_in_bulk) {
    struct bulk_scratch *scratch = &core->host->workers[core->worker].bulk;
    unsigned count = list_copies(core, op, lanes, scratch);
    bool must_wait = false;
    for (unsigned i = 0; i < count; i++) must_wait |= is_unsettled(core, &scratch->copies[i]);
    core->has_bulk_work = true;
    core->copy_count = exec_postpone_copy(core, must_wait) ? 0 : count;
    for (struct bulk_copy *copy = scratch->copies; copy < scratch->copies + core->copy_count; copy++) {
        if (copy->direction == BULK_TO_GLOBAL) store_runs(core, copy, core->warp->block->shared);
        if (bulk_is_load(copy)) load(core, copy, scratch);
    }
}

// Only a driver with a clock keeps the groups.
HANDLER(group_copies) {
    (void)op, (void)lanes;
    core->has_bulk_work = true;
    core->copy_count = 0;
}

bool select_bulk_copy(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    switch (inst->opcode) {
    case IR_BULK_LOAD:
    case IR_PEER_REDUCE:
    case IR_TENSOR_LOAD: op->variant = ir_has(inst, MOD_GLOBAL) ? BULK_TO_SHARED : BULK_WITHIN_CLUSTER; break;
    case IR_BULK_STORE:
    case IR_BULK_REDUCE:
    case IR_TENSOR_STORE: op->variant = BULK_TO_GLOBAL; break;
    case IR_MAP_PREFETCH:
    case IR_BULK_PREFETCH:
    case IR_TENSOR_PREFETCH: op->variant = BULK_TO_L2; break;
    case IR_BULK_COMMIT: return select_handler(op, group_copies);
    case IR_BULK_WAIT: return ir_sources(inst)->kind == IR_IMMEDIATE && select_handler(op, group_copies);
    default: return false;
    }
    op->reduction = (struct exec_reduction){0};
    return (!inst->type[0] || exec_decode_reduction(inst, inst->type[0], &op->reduction)) &&
           select_handler(op, copy_in_bulk);
}

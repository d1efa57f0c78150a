// Loads, stores and atomics in a peer's shared memory.
#include "ir/exec/cluster/parcel.h"
#include "ir/exec/memory/access.h"

struct peer_access {
    struct deferred access; // its `host` is found at the commit
    struct exec_origin origin;
    uint32_t offset;
    uint8_t rank;
};

bool cluster_check_access(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank,
                          uint32_t offset, uint32_t bytes) {
    const struct exec_block *block = core->warp->block;
    bool is_member = rank < block->launch->cluster_blocks;
    if (is_member && (uint64_t)offset + bytes <= block->shared_bytes) return true;
    enum exec_fault_kind kind = !block->launch->has_clusters ? FAULT_NO_CLUSTER
                                : is_member                  ? FAULT_PAST_PEER
                                                             : FAULT_NO_SUCH_PEER;
    struct exec_fault *fault = exec_raise(core, kind, op, lane);
    if (fault) fault->rank = rank, fault->address = offset;
    return false;
}

void cluster_defer(struct exec_core *core, struct exec_part part, const struct exec_span *span,
                   const uint32_t *const *rows, unsigned row_count) {
    array_push(&core->peer_accesses,
               {log_save(&core->log, core->warp, part, span, rows, row_count),
                origin_of(core, part.op, __builtin_ctz(part.lanes)), shared_offset(span->address), rank_of_span(span)});
}

// To a watcher, each lane's write is like a parcel.
static void show_writes(const struct exec_core *core, const struct peer_access *done) {
    const struct exec_member *target = &done->origin.cluster->members[done->rank];
    const uint32_t *offsets = core->log.rows.items[done->access.first_row].lane;
    struct exec_parcel parcel = {.kind = PARCEL_ACCESS, .origin = done->origin, .rank = done->rank};
    parcel.block = target->block;
    parcel.bytes = done->access.bytes;
    each_bit (lane, done->access.part.lanes) {
        parcel.origin.thread = done->origin.thread / WARP_LANES * WARP_LANES + lane;
        parcel.offset = done->offset + offsets[lane];
        core->host->watcher->received(target->core, &parcel);
    }
}

bool cluster_commit_accesses(struct exec_core *core) {
    bool changed = false;
    array_each (entry, &core->peer_accesses) {
        const struct exec_block *peer = entry->origin.cluster->members[entry->rank].block;
        if (!peer) {
            cluster_raise_for_ended(core, entry->origin, entry->rank, entry->origin.op->memory.has_result);
            continue;
        }
        entry->access.host = peer->shared + entry->offset;
        changed |= exec_replay(core, &entry->access, false);
        if (core->host->watcher && entry->access.access != EXEC_READ) show_writes(core, entry);
    }
    core->peer_accesses.count = 0;
    return changed;
}

void cluster_free_mail(struct exec_core *core) {
    array_each (parcel, &core->outbox) parcel_free(parcel);
    array_free(&core->outbox);
    array_free(&core->peer_accesses);
}

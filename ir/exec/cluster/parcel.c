#include "ir/exec/cluster/parcel.h"

bool parcel_open(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank, uint32_t offset,
                 uint32_t bytes, struct exec_parcel *parcel) {
    if (!cluster_check_access(core, op, lane, rank, offset, bytes)) return false;
    *parcel = (struct exec_parcel){.origin = origin_of(core, op, lane),
                                   .rank = rank,
                                   .offset = offset,
                                   .bytes = bytes,
                                   .payload = bytes ? must_realloc(NULL, bytes) : NULL};
    return true;
}

void parcel_send(struct exec_core *core, const struct exec_parcel *parcel) {
    array_push(&core->outbox, *parcel);
    array_last(&core->outbox).time = core->clock;
}

void parcel_send_signal(struct exec_core *core, const struct exec_op *op, unsigned lane, unsigned rank,
                        uint32_t mbarrier, struct mbarrier_change change) {
    struct exec_parcel parcel;
    if (!parcel_open(core, op, lane, rank, mbarrier, 0, &parcel)) return;
    parcel.mbarrier = mbarrier;
    parcel.change = change;
    parcel_send(core, &parcel);
}

// Returns false if the target has retired.
static bool address_to(struct exec_parcel *parcel, unsigned rank) {
    parcel->rank = rank;
    parcel->block = parcel->origin.cluster->members[rank].block;
    if (parcel->block) parcel->generation = parcel->block->generation;
    return parcel->block;
}

static unsigned count_at_barrier(const struct exec_parcel *news, struct exec_parcel *openings) {
    struct exec_cluster *cluster = news->origin.cluster;
    *(news->kind == PARCEL_EXIT ? &cluster->exited : &cluster->arrived) |= 1U << news->origin.rank;
    cluster->last_arrival = MAX(cluster->last_arrival, news->time);
    if ((cluster->arrived | cluster->exited) != low_bits(cluster->launch->cluster_blocks)) return 0;
    unsigned count = 0;
    each_bit (rank, cluster->arrived & ~cluster->exited) {
        openings[count] = (struct exec_parcel){cluster->last_arrival, news->origin, .kind = PARCEL_OPENING};
        if (address_to(&openings[count], rank)) openings[count++].block->cluster_barrier.stage = BLOCK_WILL_PASS;
    }
    cluster->arrived = 0;
    return count;
}

unsigned parcel_route(struct exec_core *core, const struct exec_parcel *sent,
                      struct exec_parcel routed[MAX_CLUSTER_BLOCKS]) {
    if (sent->kind != PARCEL_GOODS) return count_at_barrier(sent, routed);
    routed[0] = *sent;
    if (address_to(routed, sent->rank)) return 1;
    cluster_raise_for_ended(core, sent->origin, sent->rank, false);
    parcel_free(sent);
    return 0;
}

static void unpack(struct exec_core *core, const struct exec_parcel *parcel) {
    char *to = parcel->block->shared + parcel->offset;
    if (parcel->land)
        parcel->land(parcel, to);
    else if (parcel->bytes)
        memcpy(to, parcel->payload, parcel->bytes);
    if (core->host->watcher) core->host->watcher->received(core, parcel);
    struct mbarrier_change change = parcel->change;
    bool signals = change.expected || change.pending || change.transactions;
    if (signals && !exec_mbarrier_change(core, parcel->block, parcel->mbarrier, change))
        cluster_raise(core, FAULT_BAD_MBARRIER, parcel->origin, parcel->rank);
}

void parcel_deliver(struct exec_core *core, const struct exec_parcel *parcel) {
    if (!parcel_is_stale(parcel))
        parcel->kind == PARCEL_OPENING ? cluster_barrier_open(core, parcel->block) : unpack(core, parcel);
    parcel_free(parcel);
}

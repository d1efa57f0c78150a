#include "timing/cluster/peers.h"

#include "timing/sm/load_store/lsu.h"

// Holds the link out for so many sectors, from a cycle on. Returns when the last of them arrives.
static uint64_t send(struct sm *sm, uint64_t cycle, uint32_t sectors) {
    struct peer_port *port = &sm->peers;
    port->send_free = MAX(port->send_free, cycle * TICKS_PER_CYCLE) +
                      (uint64_t)(sectors * sm->config->cluster_sector_cycles * TICKS_PER_CYCLE);
    return divide_up(port->send_free, TICKS_PER_CYCLE) + sm->config->cluster_latency;
}

static uint64_t arrival_of(struct sm *sm, const struct exec_parcel *parcel) {
    if (parcel->kind != PARCEL_GOODS) return parcel->time + sm->config->cluster_barrier_cycles;
    if (parcel->is_multicast) return parcel->time + sm->config->cluster_latency;
    uint32_t sectors = divide_up(parcel->bytes, SECTOR_BYTES);
    const struct chip_launch *launch = (const struct chip_launch *)parcel->origin.cluster->launch;
    sm->residencies[launch->slot]->counters[PEER_SECTORS] += sectors;
    return send(sm, parcel->time, sectors);
}

void peers_post(struct sm *sm, uint64_t before) {
    for (; sm->peers.posted < sm->core->outbox.count; sm->peers.posted++) {
        struct exec_parcel *parcel = &sm->core->outbox.items[sm->peers.posted];
        if (parcel->time >= before) return;
        parcel->time = arrival_of(sm, parcel);
    }
}

// A load sends a request for each line, and gets its sectors back. An atomic sends and gets them, used or not.
void peers_access(struct sm *sm, struct timed_warp *warp, uint64_t *op_counters, const struct buffered_span *span,
                  struct l1_access *access, bool has_result) {
    const struct gpu_config *config = sm->config;
    struct peer_span peer = ((const union run_ahead_entry *)span)[1].peer;
    uint32_t out = span->access == EXEC_READ ? peer.lines : peer.sectors;
    struct peer_trip trip = {sm->number, peer.sm, span->passes, out,
                             .sectors = span->access == EXEC_WRITE ? 0 : peer.sectors};
    if (span->access == EXEC_UPDATE) trip.cycles = config->cluster_atomic_cycles * MAX(peer.sectors, span->passes);
    trip.loads_gpc = loads_gpc(warp->block->launch);
    trip.is_awaited = has_result && span->access != EXEC_WRITE;
    if (trip.is_awaited && access->waiter == NO_LINK) access->waiter = pool_take(&sm->loads);
    trip.tag = trip.is_awaited ? access->waiter : warp->slot;
    trip.is_awaited ? access->replies++ : warp->stores++;
    ++*access->launch_requests;

    peers_post(sm, sm->now);
    uint64_t arrival = send(sm, banks_take_passes(&sm->banks, config, sm->now, 1), out);
    array_push(&sm->peers.sent, {arrival, PEER_REQUEST, warp->launch, out, .trip = trip});
    // A full queue before the link holds the load/store unit up.
    uint64_t sent = arrival - config->cluster_latency;
    sm->banks.free_at = MAX(sm->banks.free_at, sent - MIN(sent, config->lsu_queue_cycles));
    // There is no floating-point adder here either. Each turn of the loop is a load and then a compare-and-swap.
    if (span->access == EXEC_UPDATE && warp->cost->is_float) {
        warp->not_before = MAX(warp->not_before, sm->now + (uint64_t)span->passes * 4 * config->cluster_latency);
        warp->held_for = STALL_LONG_SCOREBOARD;
    }
    count_event(warp->counters, op_counters, L1_SECTORS, peer.sectors);
    count_event(warp->counters, op_counters, PEER_ACCESS_BYTES, peer.sectors * SECTOR_BYTES);
    count_event(warp->counters, op_counters, PEER_SECTORS, (span->access == EXEC_READ ? 0 : out) + trip.sectors);
}

static void answer(struct sm *sm, struct peer_message request) {
    struct peer_port *port = &sm->peers;
    port->receive_free = MAX(port->receive_free + request.trip.cycles, sm->now + 1); // it took them in as they came
    banks_take_passes(&sm->banks, sm->config, sm->now, request.trip.passes);
    peers_post(sm, sm->now);
    request.kind = PEER_REPLY;
    request.sectors = request.trip.sectors;
    request.time = request.trip.sectors ? send(sm, port->receive_free, request.trip.sectors)
                                        : port->receive_free + sm->config->cluster_latency;
    array_push(&port->sent, request);
}

void peers_receive(struct sm *sm) {
    struct peer_message message = *fifo_front(&sm->peers.inbox);
    fifo_drop(&sm->peers.inbox, 1);
    if (message.kind == PEER_REQUEST) {
        answer(sm, message);
    } else if (message.kind == PEER_REPLY) {
        lsu_receive_from_peer(sm, message.launch, message.trip.is_awaited, message.trip.tag);
    } else {
        sm->core->clock = sm->now;
        parcel_deliver(sm->core, &message.parcel);
        sm_wake_sleepers(sm);
        if (sm->core->has_opened_cluster) peers_wake(sm);
    }
}

// Of a block that is its cluster. In a launch without clusters, ptxas's code uses the block's own barrier.
static uint32_t lone_barrier_cycles(const struct sm *sm, const struct chip_launch *launch) {
    return launch->exec.has_clusters ? sm->config->cluster_barrier_cycles : sm->config->sm_barrier_cycles;
}

void peers_wake(struct sm *sm) {
    bool acquires = false;
    sm->core->has_opened_cluster = false;
    each_bit (slot, sm->at_cluster_barrier) {
        struct timed_warp *warp = &sm->warps[slot];
        if (warp->executing->state == WARP_AT_BARRIER) continue;
        sm->at_cluster_barrier &= ~(UINT64_C(1) << slot);
        sm->at_barrier &= ~(UINT64_C(1) << slot);
        warp->state = TIMED_RUNNING;
        warp->held_for = STALL_BARRIER;
        warp->not_before =
            sm->now + (warp->executing->block->cluster ? 0 : lone_barrier_cycles(sm, warp->block->launch));
        acquires |= warp->block->launch->exec.has_clusters;
        sm_resume(sm, slot);
    }
    if (acquires) cache_invalidate(&sm->l1.cache); // L1 is not coherent, and the peers' stores must be seen
}

void peers_wait(struct sm *sm, unsigned slot) {
    sm->at_cluster_barrier |= UINT64_C(1) << slot;
    sm->at_barrier |= UINT64_C(1) << slot;
    sm->warps[slot].state = TIMED_AT_BARRIER;
    if (sm->warps[slot].executing->state != WARP_AT_BARRIER) peers_wake(sm); // it had executed ahead
}

static void fence(struct sm *sm, struct timed_warp *warp) {
    uint64_t start = MAX(sm->fence_free, sm->now);
    sm->fence_free = start + sm->config->cluster_fence_interval;
    warp->not_before = start + sm->config->cluster_fence_cycles;
}

// The block's news leaves when the barrier unit has counted its last warp.
static void arrive(struct sm *sm, struct timed_warp *warp) {
    struct exec_core *core = sm->core;
    sm->barrier_free = MAX(sm->barrier_free, sm->now) + sm->config->sm_barrier_interval;
    if (core->outbox.count > sm->peers.posted && array_last(&core->outbox).kind == PARCEL_ARRIVAL) {
        array_last(&core->outbox).time = sm->barrier_free;
        peers_post(sm, NEVER);
    }
    if (core->has_opened_cluster && !warp->executing->block->cluster)
        warp->not_before = sm->barrier_free + lone_barrier_cycles(sm, warp->block->launch);
}

void peers_synchronise(struct sm *sm, struct timed_warp *warp) {
    enum ir_opcode opcode = warp->executing->ops[next_pc_of(warp)].inst->opcode;
    if (opcode == IR_CLUSTER_ARRIVE)
        arrive(sm, warp);
    else if (opcode != IR_CLUSTER_RELEASE || warp->block->launch->exec.has_clusters)
        fence(sm, warp);
}

void peers_free(struct sm *sm) {
    for (size_t i = sm->peers.inbox.first; i < sm->peers.inbox.count; i++)
        if (sm->peers.inbox.items[i].kind == PEER_PARCEL) parcel_free(&sm->peers.inbox.items[i].parcel);
    fifo_free(&sm->peers.inbox);
    array_free(&sm->peers.sent);
}

#include "timing/cluster/network.h"

#include "timing/chip.h"
#include "timing/cluster/placement.h"

enum { EXPECTING_CYCLES = 2048 }; // beyond which a late opening is a small error

static struct chip_launch *launch_of(const struct exec_parcel *parcel) {
    return (struct chip_launch *)parcel->origin.cluster->launch;
}

// A barrier opens sooner than a parcel arrives, so epochs are shorter still for a while after each. One that comes
// unexpected opens when its epoch ends.
uint64_t network_epoch_cycles(const struct chip *chip) {
    const struct gpu_config *config = chip->config;
    bool expects_barrier = chip->epoch.start < chip->network.barriers_expected_until;
    return expects_barrier ? MIN(config->cluster_barrier_cycles, config->cluster_latency) : config->cluster_latency;
}

// Returns when the GPC has carried the message, and all that were routed before it. It knows their times only by their
// epochs, so this delays one only under load. Nothing overtakes, as a signal must follow its bytes.
static uint64_t cross_gpc(struct chip *chip, uint32_t from, uint32_t sectors) {
    const struct gpcs *gpcs = &chip->dispatcher.placement->gpcs;
    if (!chip->network.gpc_free) chip->network.gpc_free = NEW_ARRAY(uint64_t, gpcs->count);
    uint64_t *free_at = &chip->network.gpc_free[gpcs->of_sm[from]];
    *free_at = MAX(*free_at, chip->epoch.end * TICKS_PER_CYCLE) +
               (uint64_t)((double)sectors * TICKS_PER_CYCLE / chip->config->cluster_gpc_sectors);
    return *free_at / TICKS_PER_CYCLE;
}

// Those of one cycle keep the order in which they were routed.
static void hand_to_sm(struct chip *chip, uint32_t number, const struct peer_message *message, uint64_t not_before) {
    struct peer_port *port = &chip->sms[number]->peers;
    uint64_t time = MAX(message->time, MAX(not_before, chip->epoch.end));
    struct peer_message *place = array_add(&port->inbox);
    for (; place > fifo_front(&port->inbox) && place[-1].time > time; place--) place[0] = place[-1];
    *place = *message;
    place->time = time;
    chip->status[number].next_event = MIN(chip->status[number].next_event, time);
}

static bool is_for_timed_block(const struct exec_parcel *parcel) {
    const struct chip_launch *launch = launch_of(parcel);
    uint64_t index = parcel->origin.cluster->number * launch->exec.cluster_blocks;
    return launch->handover == STAYS_TIMED && index >= launch->timed_from && index < launch->timed_until;
}

static void route_parcel(struct chip *chip, struct exec_core *core, const struct exec_parcel *sent) {
    struct exec_parcel routed[MAX_CLUSTER_BLOCKS];
    bool is_timed = is_for_timed_block(sent);
    if (is_timed && sent->kind == PARCEL_ARRIVAL)
        chip->network.barriers_expected_until = chip->epoch.end + EXPECTING_CYCLES;
    for (unsigned i = 0, count = parcel_route(core, sent, routed); i < count; i++) {
        uint32_t sm = parcel_destination(&routed[i]);
        if (!is_timed) {
            array_push(&chip->functional_sms[sm].parcels, routed[i]);
            continue;
        }
        struct peer_message message = {routed[i].time, PEER_PARCEL, launch_of(sent)->slot, .parcel = routed[i]};
        bool crosses = sent->kind == PARCEL_GOODS && !sent->is_multicast && loads_gpc(launch_of(sent));
        hand_to_sm(chip, sm, &message,
                   crosses ? cross_gpc(chip, core->number, divide_up(sent->bytes, SECTOR_BYTES)) : 0);
    }
}

static void route_trips(struct chip *chip, struct sm *sm) {
    array_each (message, &sm->peers.sent) {
        uint32_t to = message->kind == PEER_REQUEST ? message->trip.to : message->trip.from;
        hand_to_sm(chip, to, message, message->trip.loads_gpc ? cross_gpc(chip, sm->number, message->sectors) : 0);
    }
    sm->peers.sent.count = sm->peers.posted = 0;
}

void network_route(struct chip *chip) {
    for (uint32_t number = 0; number < chip->epoch.sms; number++) {
        const struct sm_status *status = &chip->status[number];
        if (!status->has_run || !status->has_mail) continue;
        if (chip->sms[number]) route_trips(chip, chip->sms[number]);
        array_each (parcel, &status->core->outbox) route_parcel(chip, status->core, parcel);
        status->core->outbox.count = 0;
    }
}

void network_hand_over(struct chip *chip, const struct chip_launch *launch) {
    each_sm (sm, chip) {
        __typeof__(sm->peers.inbox) *inbox = &sm->peers.inbox;
        size_t kept = inbox->first;
        for (size_t i = inbox->first; i < inbox->count; i++) {
            const struct peer_message *message = &inbox->items[i];
            if (message->kind == PEER_PARCEL && message->launch == launch->slot)
                array_push(&chip->functional_sms[sm->number].parcels, message->parcel);
            else
                inbox->items[kept++] = *message;
        }
        inbox->count = kept;
    }
}

// Its requests have all been answered.
void network_forget(struct chip *chip, const struct chip_launch *launch) {
    network_hand_over(chip, launch);
    each_core (core, chip) {
        __typeof__(chip->functional_sms->parcels) *parcels = &chip->functional_sms[core->number].parcels;
        size_t kept = 0;
        array_each (parcel, parcels) {
            if (parcel_is_stale(parcel))
                parcel_free(parcel);
            else
                parcels->items[kept++] = *parcel;
        }
        parcels->count = kept;
    }
}

bool network_carries_goods(const struct chip *chip) {
    each_core (core, chip)
        array_each (parcel, &chip->functional_sms[core->number].parcels)
            if (parcel->kind == PARCEL_GOODS) return true;
    each_sm (sm, chip)
        for (size_t i = sm->peers.inbox.first; i < sm->peers.inbox.count; i++) {
            const struct peer_message *message = &sm->peers.inbox.items[i];
            if (message->kind == PEER_PARCEL && message->parcel.kind == PARCEL_GOODS) return true;
        }
    return false;
}

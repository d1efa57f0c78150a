#include "timing/crossbar.h"

#include "timing/sm.h"

enum { WORTH_COUNTING = 12 }; // packets; fewer are sorted by insertion alone

#define each_bag(bag, crossbar, count)                                                                                 \
    for (struct mailbag *bag = (crossbar)->bags; bag < (crossbar)->bags + (crossbar)->count; bag++)

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned threads) {
    *crossbar = (struct crossbar){must_alloc_aligned(threads * sizeof *crossbar->bags), threads,
                                  config->dram_channels / config->l2_sides, config->gpu_sms,
                                  .side_shift = config->l2_sides - 1};
    each_bag (bag, crossbar, bag_count) {
        bag->requests = NEW_ARRAY(packet_list, crossbar->partition_count + 1);
        bag->replies = NEW_ARRAY(packet_list, crossbar->sm_count);
        for (uint32_t i = 0; i <= crossbar->partition_count; i++) bag->requests[i].is_dense = true;
        for (uint32_t i = 0; i < crossbar->sm_count; i++) bag->replies[i].is_dense = true;
    }
}

void crossbar_free(struct crossbar *crossbar) {
    each_bag (bag, crossbar, bag_count) {
        for (uint32_t i = 0; i <= crossbar->partition_count; i++) array_free(&bag->requests[i]);
        for (uint32_t i = 0; i < crossbar->sm_count; i++) array_free(&bag->replies[i]);
        array_free(&bag->sorted);
        free(bag->requests);
        free(bag->replies);
    }
    free(crossbar->bags);
}

uint32_t crossbar_send(const struct crossbar *crossbar, unsigned worker, struct sm *sm, uint64_t end) {
    packet_list *requests = crossbar->bags[worker].requests;
    uint32_t sent = 0;
    for (; sent < fifo_length(&sm->outbox); sent++) {
        const struct packet *packet = fifo_front(&sm->outbox) + sent;
        if (packet->time >= end) break;
        packet_list *list = &requests[packet->is_for_peer ? crossbar->partition_count
                                                          : (uint32_t)packet->channel >> crossbar->side_shift];
        *array_add(list) = *packet;
        host_prefetch(list->items + list->count + 3);
    }
    if (sent) fifo_drop(&sm->outbox, sent);
    return sent;
}

// An SM sends at most one packet in a cycle.
static bool is_later(const struct packet *a, const struct packet *b) {
    return a->time != b->time ? a->time > b->time : a->sm > b->sm;
}

static void sort_by_insertion(packet_list *list) {
    for (size_t i = 1; i < list->count; i++) {
        if (LIKELY(!is_later(&list->items[i - 1], &list->items[i]))) continue;
        struct packet packet = list->items[i];
        size_t at = i;
        for (; at && is_later(&list->items[at - 1], &packet); at--) list->items[at] = list->items[at - 1];
        list->items[at] = packet;
    }
}

static void sort_by_counting(const struct crossbar *crossbar, uint32_t partition, uint64_t start, struct packet *to) {
    uint32_t before[MAX_EPOCH_CYCLES + 1] = {0};
    each_bag (bag, crossbar, sm_workers)
        array_each (packet, &bag->requests[partition]) before[packet->time - start + 1]++;
    for (unsigned at = 1; at < MAX_EPOCH_CYCLES; at++) before[at] += before[at - 1];
    each_bag (bag, crossbar, sm_workers)
        array_each (packet, &bag->requests[partition]) to[before[packet->time - start]++] = *packet;
}

static void move_packets(packet_list *to, packet_list *from) {
    if (!from->count) return;
    array_reserve(to, to->count + from->count);
    memcpy(to->items + to->count, from->items, from->count * sizeof *from->items);
    to->count += from->count;
    from->count = 0;
}

const packet_list *crossbar_take_requests(const struct crossbar *crossbar, unsigned worker, uint32_t partition,
                                          uint64_t start) {
    packet_list *sorted = &crossbar->bags[worker].sorted;
    size_t count = sorted->count = 0;
    each_bag (bag, crossbar, sm_workers) count += bag->requests[partition].count;
    if (count >= WORTH_COUNTING) {
        array_reserve(sorted, count);
        sorted->count = count;
        sort_by_counting(crossbar, partition, start, sorted->items);
        each_bag (bag, crossbar, sm_workers) bag->requests[partition].count = 0;
    } else {
        each_bag (bag, crossbar, sm_workers) move_packets(sorted, &bag->requests[partition]);
    }
    sort_by_insertion(sorted);
    return sorted;
}

bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm) {
    each_bag (bag, crossbar, partition_workers)
        if (bag->replies[sm].count) return true;
    return false;
}

void crossbar_take_replies(const struct crossbar *crossbar, struct sm *sm, struct due_replies *due) {
    each_bag (bag, crossbar, partition_workers) {
        if (!bag->replies[sm->number].count) continue;
        inbox_deliver(&sm->inbox, due, &bag->replies[sm->number]);
        bag->replies[sm->number].count = 0;
    }
}

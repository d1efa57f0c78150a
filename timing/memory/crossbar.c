#include "timing/memory/crossbar.h"

#include "timing/sm/sm.h"

enum { WORTH_COUNTING = 12 }; // packets; fewer are sorted by insertion alone

// Visits what each thread has sent to a receiver in this round.
#define each_list(list, direction, receiver)                                                                           \
    for (const struct mailbag *bag_ = (direction)->bags, *end_ = bag_ + (direction)->senders; bag_ < end_; bag_++)     \
        for (const packet_list *list = &bag_->lists[receiver]; list && bag_->round == (direction)->round; list = NULL)

static void direction_init(struct direction *direction, uint32_t receivers, unsigned threads) {
    direction->bags = must_alloc_aligned(threads * sizeof *direction->bags);
    direction->receivers = receivers;
    for (struct mailbag *bag = direction->bags; bag < direction->bags + threads; bag++) {
        bag->lists = must_alloc_aligned(receivers * sizeof *bag->lists);
        for (uint32_t i = 0; i < receivers; i++) bag->lists[i].is_dense = true;
    }
}

static void direction_free(struct direction *direction, unsigned threads) {
    for (struct mailbag *bag = direction->bags; bag < direction->bags + threads; bag++) {
        for (uint32_t i = 0; i < direction->receivers; i++) array_free(&bag->lists[i]);
        array_free(&bag->sorted);
        free(bag->lists);
    }
    free(direction->bags);
}

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned threads) {
    *crossbar = (struct crossbar){.bag_count = threads, .side_shift = config->l2_sides - 1};
    direction_init(&crossbar->requests, config->dram_channels / config->l2_sides + 1, threads);
    direction_init(&crossbar->replies, config->gpu_sms, threads);
}

void crossbar_free(struct crossbar *crossbar) {
    direction_free(&crossbar->requests, crossbar->bag_count);
    direction_free(&crossbar->replies, crossbar->bag_count);
}

void crossbar_open_round(struct direction *direction) {
    direction->round++;
    direction->senders = 0;
}

packet_list *crossbar_lists(struct direction *direction, unsigned worker) {
    struct mailbag *bag = &direction->bags[worker];
    if (LIKELY(bag->round == direction->round)) return bag->lists;
    bag->round = direction->round;
    for (uint32_t i = 0; i < direction->receivers; i++) bag->lists[i].count = 0;
    unsigned senders = direction->senders;
    while (senders <= worker && !atomic_compare_exchange_weak(&direction->senders, &senders, worker + 1)) {
    }
    return bag->lists;
}

// Other threads' caches have them, so the host is asked for all at once.
static size_t count_sent(const struct direction *direction, uint32_t receiver) {
    size_t count = 0;
    each_list (list, direction, receiver) {
        count += list->count;
        host_prefetch(list->items);
    }
    return count;
}

uint32_t crossbar_send(struct crossbar *crossbar, unsigned worker, struct sm *sm, uint64_t end) {
    if (!fifo_length(&sm->outbox)) return 0;
    packet_list *requests = crossbar_lists(&crossbar->requests, worker);
    uint32_t sent = 0;
    for (; sent < fifo_length(&sm->outbox); sent++) {
        const struct packet *packet = fifo_front(&sm->outbox) + sent;
        if (packet->time >= end) break;
        packet_list *list = &requests[packet->is_for_peer ? crossbar->requests.receivers - 1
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

static void sort_by_counting(const struct direction *requests, uint32_t partition, uint64_t start, struct packet *to) {
    uint32_t before[MAX_EPOCH_CYCLES + 1] = {0};
    each_list (list, requests, partition)
        array_each (packet, list) before[packet->time - start + 1]++;
    for (unsigned at = 1; at < MAX_EPOCH_CYCLES; at++) before[at] += before[at - 1];
    each_list (list, requests, partition)
        array_each (packet, list) to[before[packet->time - start]++] = *packet;
}

const packet_list *crossbar_take_requests(const struct crossbar *crossbar, unsigned worker, uint32_t partition,
                                          uint64_t start) {
    const struct direction *requests = &crossbar->requests;
    packet_list *sorted = &requests->bags[worker].sorted;
    sorted->count = count_sent(requests, partition);
    struct packet *to = array_reserve(sorted, sorted->count);
    if (sorted->count >= WORTH_COUNTING)
        sort_by_counting(requests, partition, start, to);
    else
        each_list (list, requests, partition)
            array_each (packet, list) *to++ = *packet;
    sort_by_insertion(sorted);
    return sorted;
}

bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm) { return count_sent(&crossbar->replies, sm); }

void crossbar_take_replies(const struct crossbar *crossbar, struct sm *sm, struct due_replies *due) {
    each_list (list, &crossbar->replies, sm->number)
        if (list->count) inbox_deliver(&sm->inbox, due, list);
}

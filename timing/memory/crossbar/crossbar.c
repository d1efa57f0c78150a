#include "timing/memory/crossbar/crossbar.h"

enum { WORTH_COUNTING = 12 }; // packets; fewer are sorted by insertion alone

// Visits what each thread has sent to a receiver in this round.
#define each_list(list, network, receiver)                                                                             \
    for (const struct output_queues *own_ = (network)->queues, *end_ = own_ + (network)->senders; own_ < end_; own_++) \
        for (const packet_list *list = &own_->lists[receiver]; list && own_->round == (network)->round; list = NULL)

static void network_init(struct network *network, uint32_t receivers, unsigned workers) {
    network->queues = must_alloc_aligned(workers * sizeof *network->queues);
    network->receivers = receivers;
    for (struct output_queues *own = network->queues; own < network->queues + workers; own++) {
        own->lists = must_alloc_aligned(receivers * sizeof *own->lists);
        for (uint32_t i = 0; i < receivers; i++) own->lists[i].is_dense = true;
    }
}

static void network_free(struct network *network, unsigned workers) {
    for (struct output_queues *own = network->queues; own < network->queues + workers; own++) {
        for (uint32_t i = 0; i < network->receivers; i++) array_free(&own->lists[i]);
        array_free(&own->sorted);
        free(own->lists);
    }
    free(network->queues);
}

void crossbar_init(struct crossbar *crossbar, const struct gpu_config *config, unsigned workers) {
    *crossbar = (struct crossbar){.workers = workers, .side_shift = config->l2_sides - 1};
    network_init(&crossbar->requests, config->dram_channels / config->l2_sides + 1, workers);
    network_init(&crossbar->replies, config->gpu_sms, workers);
}

void crossbar_free(struct crossbar *crossbar) {
    network_free(&crossbar->requests, crossbar->workers);
    network_free(&crossbar->replies, crossbar->workers);
}

void crossbar_open_round(struct network *network) {
    network->round++;
    network->senders = 0;
}

// The worker's lists for this round.
static packet_list *lists_of(struct network *network, unsigned worker) {
    struct output_queues *own = &network->queues[worker];
    if (LIKELY(own->round == network->round)) return own->lists;
    own->round = network->round;
    for (uint32_t i = 0; i < network->receivers; i++) own->lists[i].count = 0;
    unsigned senders = network->senders;
    while (senders <= worker && !atomic_compare_exchange_weak(&network->senders, &senders, worker + 1)) {
    }
    return own->lists;
}

// Other threads' caches have them, so the host is asked for all at once.
static size_t count_sent(const struct network *network, uint32_t receiver) {
    size_t count = 0;
    each_list (list, network, receiver) {
        count += list->count;
        host_prefetch(list->items);
    }
    return count;
}

uint32_t crossbar_collect(struct crossbar *crossbar, unsigned worker, struct sm_port *port, uint64_t end) {
    if (!fifo_length(&port->requests)) return 0;
    packet_list *requests = lists_of(&crossbar->requests, worker);
    packet_list *for_peers = &requests[crossbar->requests.receivers - 1];
    unsigned side_shift = crossbar->side_shift;
    const struct packet *first = fifo_front(&port->requests), *last = &array_last(&port->requests), *packet = first;
    for (; packet <= last && packet->time < end; packet++) {
        packet_list *list = packet->is_for_peer ? for_peers : &requests[packet->channel >> side_shift];
        struct packet *copy = array_add(list);
        *copy = *packet;
        host_prefetch(copy + 4);
    }
    uint32_t sent = packet - first;
    if (sent) fifo_drop(&port->requests, sent);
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

static void sort_by_counting(const struct network *requests, uint32_t partition, uint64_t start, struct packet *to) {
    uint32_t before[MAX_EPOCH_CYCLES + 1] = {0};
    each_list (list, requests, partition)
        array_each (packet, list) before[packet->time - start + 1]++;
    for (unsigned at = 1; at < MAX_EPOCH_CYCLES; at++) before[at] += before[at - 1];
    each_list (list, requests, partition)
        array_each (packet, list) to[before[packet->time - start]++] = *packet;
}

static const packet_list *take_requests(const struct network *requests, unsigned worker, uint32_t partition,
                                        uint64_t start) {
    packet_list *sorted = &requests->queues[worker].sorted;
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

void crossbar_connect(struct crossbar *crossbar, unsigned worker, struct memory_port *port, uint64_t start) {
    port->requests = take_requests(&crossbar->requests, worker, port->number, start);
    port->replies = lists_of(&crossbar->replies, worker);
    port->first_reply = NEVER;
}

bool crossbar_has_replies(const struct crossbar *crossbar, uint32_t sm) { return count_sent(&crossbar->replies, sm); }

void crossbar_deliver(const struct crossbar *crossbar, struct sm_port *port, struct due_replies *due, uint64_t start,
                      uint64_t end) {
    calendar_open(&port->replies, due, start, end);
    each_list (list, &crossbar->replies, port->sm)
        if (list->count) calendar_deliver(&port->replies, due, list);
    due_replies_sort(due);
}

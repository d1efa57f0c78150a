#include "timing/memory/crossbar/reply_calendar.h"

void calendar_init(struct reply_calendar *calendar) {
    for (unsigned page = 0; page < CALENDAR_PAGES; page++) {
        calendar->pages[page].is_dense = true;
        calendar->earliest[page] = NEVER;
    }
}

void calendar_free(struct reply_calendar *calendar) {
    for (unsigned page = 0; page < CALENDAR_PAGES; page++) array_free(&calendar->pages[page]);
}

void due_replies_free(struct due_replies *due) {
    array_free(&due->listed);
    array_free(&due->sorted);
}

// Orders the replies of one cycle by their senders, since only each one's own come in an order that is always the same.
static unsigned rank_of(const struct packet *reply) { return reply->channel << 1 | reply->is_for_peer; }

// The caller has made room.
static void list_reply(struct due_replies *due, const struct packet *reply) {
    struct listed_reply *all = due->listed.items;
    uint64_t at = reply->time - due->start;
    uint32_t *link = &due->first[at];
    while (UNLIKELY(*link) && rank_of(&all[*link - 1].packet) <= rank_of(reply)) link = &all[*link - 1].next;
    all[due->listed.count] = (struct listed_reply){*reply, *link};
    *link = ++due->listed.count;
    due->busy[at / 64] |= UINT64_C(1) << at % 64;
}

static void take_from_page(struct reply_calendar *calendar, struct due_replies *due, unsigned number) {
    packet_list *page = &calendar->pages[number];
    uint64_t earliest = NEVER;
    size_t kept = 0;
    array_reserve(&due->listed, due->listed.count + page->count);
    array_each (reply, page) {
        if (reply->time - due->start < due->length) {
            list_reply(due, reply);
        } else {
            earliest = MIN(earliest, reply->time);
            page->items[kept++] = *reply;
        }
    }
    page->count = kept;
    calendar->earliest[number] = earliest;
    if (!kept) calendar->used_pages &= ~(1U << number);
}

HOT void calendar_open(struct reply_calendar *calendar, struct due_replies *due, uint64_t start, uint64_t end) {
    due->start = start;
    due->length = end - start;
    due->listed.count = 0;
    each_bit (page, calendar->used_pages)
        if (calendar->earliest[page] < end) take_from_page(calendar, due, page);
}

HOT void calendar_deliver(struct reply_calendar *calendar, struct due_replies *due, const packet_list *replies) {
    array_reserve(&due->listed, due->listed.count + replies->count);
    array_each (reply, replies) {
        if (reply->time - due->start < due->length) {
            list_reply(due, reply);
            continue;
        }
        unsigned page = reply->time / PAGE_CYCLES % CALENDAR_PAGES;
        *array_add(&calendar->pages[page]) = *reply;
        calendar->earliest[page] = MIN(calendar->earliest[page], reply->time);
        calendar->used_pages |= 1U << page;
    }
}

HOT void due_replies_sort(struct due_replies *due) {
    const struct packet **next = array_reserve(&due->sorted, due->listed.count);
    due->sorted.count = due->listed.count;
    for (unsigned word = 0; word < COUNT_OF(due->busy); word++) {
        each_bit (bit, due->busy[word]) {
            for (uint32_t link = due->first[64 * word + bit]; link; link = due->listed.items[link - 1].next)
                *next++ = &due->listed.items[link - 1].packet;
            due->first[64 * word + bit] = 0;
        }
        due->busy[word] = 0;
    }
}

uint64_t calendar_next_event(const struct reply_calendar *calendar) {
    uint64_t next = NEVER;
    each_bit (page, calendar->used_pages) next = MIN(next, calendar->earliest[page]);
    return next;
}

// The replies on their way to an SM. Under load they come many epochs early, so they wait in a calendar.
#pragma once

#include "timing/memory/message.h"

enum { PAGE_CYCLES = 256, INBOX_PAGES = 16 };

// A page has the replies for its cycles, and for those a whole number of calendars later.
struct inbox {
    uint32_t used_pages; // a bit for each
    uint64_t earliest[INBOX_PAGES];
    packet_list pages[INBOX_PAGES];
};

// The replies that land in one epoch. SMs that share a host thread can share these.
struct due_replies {
    uint64_t start, length;                   // the epoch's
    uint64_t busy[MAX_EPOCH_CYCLES / 64 + 1]; // a bit for each cycle that has some
    uint32_t first[MAX_EPOCH_CYCLES];         // the head of its list: a position plus one
    ARRAY(struct listed_reply {
        struct packet packet;
        uint32_t next;
    }) listed;
    ARRAY(const struct packet *) sorted;
};

void inbox_init(struct inbox *inbox);
void inbox_free(struct inbox *inbox);
void due_replies_free(struct due_replies *due);

// The steps of an epoch: open it, deliver what has come since the last, and fill in `due->sorted`.
void inbox_open(struct inbox *inbox, struct due_replies *due, uint64_t start, uint64_t end);
void inbox_deliver(struct inbox *inbox, struct due_replies *due, const packet_list *replies);
void due_replies_sort(struct due_replies *due);
// When the first of those that wait lands, or NEVER.
uint64_t inbox_next_event(const struct inbox *inbox);

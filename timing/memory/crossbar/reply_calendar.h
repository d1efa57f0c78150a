// The replies on their way to an SM. Under load they come many epochs early, so they wait in a calendar.
#pragma once

#include "timing/memory/message.h"

enum { PAGE_CYCLES = 256, CALENDAR_PAGES = 16 };

// A page has the replies for its cycles, and for those a whole number of calendars later.
struct reply_calendar {
    uint32_t used_pages; // a bit for each
    uint64_t earliest[CALENDAR_PAGES];
    packet_list pages[CALENDAR_PAGES];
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

void calendar_init(struct reply_calendar *calendar);
void calendar_free(struct reply_calendar *calendar);
void due_replies_free(struct due_replies *due);

// The steps of an epoch: open it, deliver what has come since the last, and fill in `due->sorted`.
void calendar_open(struct reply_calendar *calendar, struct due_replies *due, uint64_t start, uint64_t end);
void calendar_deliver(struct reply_calendar *calendar, struct due_replies *due, const packet_list *replies);
void due_replies_sort(struct due_replies *due);
// When the first of those that wait lands, or NEVER.
uint64_t calendar_next_event(const struct reply_calendar *calendar);

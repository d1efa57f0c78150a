// When each line was last read and written, from each side of the chip. That is enough to tell what a cache holds, and
// takes memory by the lines touched and not by the accesses. Threads can note accesses at once, and in any order.
#pragma once

#include "base/array.h"

enum { LAST_STAMP = (1 << 24) - 1 };

// An access to a line that takes no time.
struct touch {
    uint32_t line; // physical
    uint32_t stamp;
    enum __attribute__((packed)) { TOUCH_READ, TOUCH_WRITE, TOUCH_ATOMIC } kind;
    uint8_t sectors;
    uint8_t side;      // of the SM. An atomic and a transfer run at the line's home.
    uint8_t bytes : 7; // of a write: what it has for each sector, or 0 if that is all of them
    bool is_transfer : 1;
};

typedef ARRAY(struct touch) touch_list;

struct recency {
    struct recency_page **pages; // by number; NULL until there is one
    struct recency_page *newest; // they form a list
    size_t page_count;
    uint32_t since; // where the latest launch began; at least 1. A line keeps one access from before that as well.
};

void recency_init(struct recency *recency);
void recency_free(struct recency *recency);
// Asks the host for what noting an access to the line will need.
void recency_prefetch(const struct recency *recency, uint32_t line);
void recency_note(struct recency *recency, struct touch touch);
size_t recency_bytes(const struct recency *recency);
// Forgets everything, and returns it, oldest first. It leaves out what is older than the newest `lines` lines.
touch_list recency_take(struct recency *recency, uint64_t lines);

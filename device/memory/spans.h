// Runs of addresses: ordered sets of them, and an allocator. Every operation takes logarithmic time.
#pragma once

#include "base/util.h"

struct span {
    uint64_t start, bytes;
};

static inline uint64_t span_end(const struct span *span) { return span->start + span->bytes; }

// Spans that do not overlap, each the first member of something that the caller owns. A zeroed set is empty.
struct span_set {
    void *tree;
};

struct span_search {
    struct span *holder;
    struct span *below, *above; // the nearest on each side, if none holds the address
};

void span_set_add(struct span_set *set, struct span *span);
void span_set_remove(struct span_set *set, struct span *span);
// Only reads, so several threads may search at once.
struct span_search span_set_search(const struct span_set *set, uint64_t address);
// Empties the set and calls free on each span.
void span_set_free(struct span_set *set);

// Free addresses. A request gets the start of the smallest span that fits, and of equals the lowest, so the result
// depends only on the requests before it. A zeroed pool is empty.
struct span_pool {
    struct span_set by_address;
    void *by_size;
    uint64_t boundary; // spans never merge across a multiple of this, unless it is 0
};

bool span_pool_take(struct span_pool *pool, uint64_t bytes, uint64_t *start);
// Returns the free span that it has become part of.
struct span span_pool_give(struct span_pool *pool, struct span span);
// Takes out addresses that are free.
void span_pool_withdraw(struct span_pool *pool, struct span span);
void span_pool_free(struct span_pool *pool);

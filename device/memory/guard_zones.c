#include "device/memory/guard_zones.h"

#include "base/fifo.h"
#include "device/memory/address_space.h"

#include <sys/mman.h>

enum {
    DEVICE_GUARD_BYTES = 64 << 20, // the host has less room, and gets a page on each side
    MOST_CLOSED = 1 << 14,
};

static struct {
    struct span_set zones;
    struct span_pool device_addresses;
    FIFO(struct guard_zone *) closed; // oldest first
    bool is_open;
} guards;

static void reuse_oldest(void) {
    struct guard_zone *zone = *fifo_front(&guards.closed);
    fifo_drop(&guards.closed, 1);
    if (zone->host_addresses) munmap((void *)zone->span.start, zone->span.bytes);
    span_pool_give(zone->host_addresses ?: &guards.device_addresses, zone->span);
    span_set_remove(&guards.zones, &zone->span);
    free(zone);
}

static bool take_addresses(struct span_pool *pool, struct span *span) {
    while (!span_pool_take(pool, span->bytes, &span->start)) {
        if (!fifo_length(&guards.closed)) return false;
        reuse_oldest();
    }
    return true;
}

struct guard_zone *guard_zone_open(struct span hidden, struct span_pool *host_addresses) {
    if (!guards.is_open)
        span_pool_give(&guards.device_addresses, (struct span){GUARDED_DEVICE_WINDOW, GUARDED_DEVICE_WINDOW_BYTES});
    guards.is_open = true;
    uint64_t guard = host_addresses ? PAGE_BYTES : DEVICE_GUARD_BYTES;
    uint64_t before = guard + hidden.start % PAGE_BYTES; // keeps its alignment
    struct span span = {.bytes = round_up(before + hidden.bytes + guard, PAGE_BYTES)};
    if (!take_addresses(host_addresses ?: &guards.device_addresses, &span)) return NULL;
    if (host_addresses &&
        mmap((void *)span.start, span.bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
        span_pool_give(host_addresses, span);
        return NULL;
    }
    struct guard_zone *zone = NEW(struct guard_zone);
    *zone = (struct guard_zone){span, {span.start + before, hidden.bytes}, hidden.start, true, host_addresses};
    span_set_add(&guards.zones, &zone->span);
    return zone;
}

void guard_zone_close(struct guard_zone *zone) {
    zone->is_live = false;
    if (zone->host_addresses) memory_discard((char *)zone->span.start, zone->span.bytes);
    array_push(&guards.closed, zone);
    if (fifo_length(&guards.closed) > MOST_CLOSED) reuse_oldest();
}

struct guard_zone *guard_zone_at(uint64_t address) {
    return (struct guard_zone *)span_set_search(&guards.zones, address).holder;
}

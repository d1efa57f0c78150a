// The bytes of an address space that asynchronous operations are still reading or writing.
#pragma once

#include "device/observers/race/history.h"

// One lane's bytes, which lie within one granule.
struct claim {
    struct claim *next, *previous; // in the granule
    const struct async_access *owner;
    int32_t offset;
    uint32_t digest; // of what it writes
};

// What some lanes of one instruction read, or write, in the background.
struct async_access {
    struct event event;
    uint64_t address;
    uint32_t lanes; // those still in flight
    uint8_t bytes;
    bool writes;
    struct claim claims[WARP_LANES];
};

struct in_flight {
    struct table granules[2]; // of reads and of writes: the first claim of each
    size_t claim_count;
};

// Makes `access` stand for those lanes of the visit. It must not move until they have all landed.
void in_flight_add(struct in_flight *flying, struct async_access *access, const struct visit *visit, uint32_t lanes);
void in_flight_land(struct in_flight *flying, struct async_access *access, uint32_t lanes);
// A claim that one lane of a visit conflicts with, or NULL. Asynchronous writes may write the same twice.
const struct claim *in_flight_conflict(const struct in_flight *flying, const struct visit *visit, unsigned lane,
                                       bool is_async);
void in_flight_free(struct in_flight *flying);

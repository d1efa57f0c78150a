// Under --check memory, a program gets each allocation at an address of its own, with empty space on both sides, and
// that address is not used again for a long time. So a pointer that has run off its allocation, or outlived it, leads
// to no other. Behind those addresses the memory lies as it does unchecked, so no cycle count changes, and a stray
// access to device memory still reads or overwrites its neighbour. The caller holds the device lock.
#pragma once

#include "device/memory/spans.h"

// Linux places nothing here either.
#define GUARDED_DEVICE_WINDOW UINT64_C(0x300000000000)
#define GUARDED_DEVICE_WINDOW_BYTES (UINT64_C(1) << 44)

struct guard_zone {
    struct span span;  // all of it
    struct span shown; // the allocation, where the program sees it
    uint64_t hidden;   // where the allocator put it
    bool is_live;
    struct span_pool *host_addresses; // if the host can reach it: then the zone is mapped, and holds the bytes itself
};

// Makes a zone for an allocation, from `host_addresses` or else in the window above. NULL if there is no room.
struct guard_zone *guard_zone_open(struct span hidden, struct span_pool *host_addresses);
// Its allocation has been freed.
void guard_zone_close(struct guard_zone *zone);
// Or NULL. Only reads.
struct guard_zone *guard_zone_at(uint64_t address);

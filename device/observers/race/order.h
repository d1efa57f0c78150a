// What happens before what, among the threads of one launch. A block has a clock that each of its synchronisations
// advances, and an access is stamped with it. Whole barriers and whole warps' meetings only note a stamp; the rest,
// which is rarer, passes views around.
#pragma once

#include "base/table.h"
#include "device/observers/race/view.h"
#include "ir/exec/core.h"

// A thread is ordered after what it has seen, and a flag that it raises passes on what a fence has covered.
enum { SEEN, FENCED_FOR_BLOCK, FENCED_FOR_DEVICE, KNOWLEDGE_PARTS };
typedef struct view *knowledge[KNOWLEDGE_PARTS];

struct block_order {
    uint32_t number, warp_count;
    uint32_t clock, met; // all its threads know of the stamps below `met`
    knowledge common;    // to all its threads
    struct table flags;  // by address: the views that have been released there for this block
    knowledge arrived[BLOCK_BARRIERS];
    struct warp_order {
        uint32_t met;
        knowledge *lanes; // NULL while they know nothing of their own
    } * warps;
};

// One warp's execution of one instruction.
struct event {
    uint32_t block, stamp, pc;
    uint8_t warp;
};

// Each warp has a twin, whose lanes are the agents that do its threads' asynchronous work.
static inline unsigned agent_of(unsigned warp) { return warp + CORE_WARPS; }

// How far from a thread an earlier access is, if it is not ordered before that thread.
enum distance { ORDERED, OTHER_LANE, OTHER_WARP, OTHER_BLOCK };

// Going by barriers and meetings alone.
ALWAYS_INLINE enum distance plain_distance(const struct block_order *block, unsigned warp, const struct event *event,
                                           bool is_same_lane) {
    if (event->block != block->number) return OTHER_BLOCK;
    if (event->stamp < block->met) return ORDERED;
    if (event->warp != warp) return OTHER_WARP;
    return is_same_lane || event->stamp < block->warps[warp].met ? ORDERED : OTHER_LANE;
}
static inline bool has_views(const struct block_order *block, unsigned warp) {
    return block->common[SEEN] || block->warps[warp].lanes;
}
bool is_in_view(const struct block_order *block, unsigned warp, unsigned lane, const struct event *event,
                unsigned event_lane);
static inline bool is_ordered(const struct block_order *block, unsigned warp, unsigned lane, const struct event *event,
                              unsigned event_lane) {
    return !plain_distance(block, warp, event, lane == event_lane) || is_in_view(block, warp, lane, event, event_lane);
}

struct block_order order_create(uint32_t number, uint32_t warp_count);
void order_free(struct block_order *block);
void flags_free(struct table *flags);

// All threads have passed a barrier.
void order_meet_block(struct block_order *block);
// `is_whole` if they are all of the warp's that live.
void order_meet_lanes(struct block_order *block, unsigned warp, uint32_t lanes, bool is_whole);
// For a barrier of some warps only.
void order_arrive(struct block_order *block, unsigned warp, uint32_t lanes, unsigned barrier);
void order_depart(struct block_order *block, uint64_t warps, unsigned barrier);

// The lanes learn of all that their own agents have done so far.
void order_await_agents(struct block_order *block, unsigned warp, uint32_t lanes);
// Likewise whoever acquires from an address that only the block has.
void order_release_agents(struct block_order *block, unsigned warp, uint32_t lanes, uint64_t address);

// All that any of the lanes has done, or is ordered after. The caller drops it.
struct view *order_past(struct block_order *block, unsigned warp, uint32_t lanes);
// Lanes that execute a fence together cover each other's accesses, as on hardware.
void order_fence(struct block_order *block, unsigned warp, uint32_t lanes, bool spans_device);
// `flags` are the block's own or, for an address in a peer, that one's. `device_flags` are the launch's, or NULL for an
// address in shared memory.
void order_release(struct block_order *block, unsigned warp, unsigned lane, struct table *flags,
                   struct table *device_flags, uint64_t address);
void order_acquire(struct block_order *block, unsigned warp, uint32_t lanes, const struct table *flags,
                   const struct table *device_flags, uint64_t address);

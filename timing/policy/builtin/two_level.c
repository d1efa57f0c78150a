// Takes turns among sm.active_warps warps. One that waits for memory, reaches a barrier or polls gives its place to
// the warp that has been without one for longest.
#include "timing/policy/builtin/common/warp_order.h"
#include "timing/policy/plugin.h"

struct levels {
    unsigned places; // that are free
    uint64_t active;
    uint64_t clock, waiting_since[TW_WARP_SLOTS];
    uint64_t age[TW_WARP_SLOTS]; // when it became active; polling changes it
};

static void start(struct tw_self *self) {
    ((struct levels *)self->state)->places = (unsigned)tw_number(self, "active_warps");
}

static void demote(struct tw_self *self, unsigned slot) {
    struct levels *levels = self->state;
    levels->places += levels->active >> slot & 1;
    levels->active &= ~(UINT64_C(1) << slot);
    levels->waiting_since[slot] = levels->clock++;
}

static void promote(struct levels *levels, const struct tw_warps *warps, unsigned slot) {
    levels->active |= UINT64_C(1) << slot;
    levels->places--;
    levels->age[slot] = warps->age[slot];
}

static unsigned pick(struct tw_self *self, const struct tw_warps *warps) {
    struct levels *levels = self->state;
    uint64_t waiting_long = warps->loading | warps->at_barrier;
    each_bit (slot, levels->active & (waiting_long | warps->polled))
        if (waiting_long >> slot & 1 || warps->age[slot] != levels->age[slot]) demote(self, slot);
    for (uint64_t pending; levels->places && (pending = warps->resident & ~waiting_long & ~levels->active);)
        promote(levels, warps, oldest_warp(levels->waiting_since, pending));
    uint64_t ready = warps->ready & levels->active;
    return ready ? next_in_turn(ready, warps->last) : TW_NO_WARP;
}

const struct tw_policy two_level_scheduler = {TW_WARP_SCHEDULER,    "two-level",       sizeof(struct levels),
                                              .start = start,       .pick_warp = pick, .on_warp_start = demote,
                                              .on_warp_end = demote};

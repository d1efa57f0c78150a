// What copies and fast-forwarded launches leave in L2 (timing/memory/warming.h).
#include "timing/memory/l2/partial_writes.h"
#include "timing/policy/adapters/hooks.h"

static __attribute__((noinline)) void warm_with_access(struct l2 *l2, struct slice *home, uint32_t key,
                                                       struct touch touch, const struct timed_launch *cause) {
    const struct packet *packet =
        cause ? &(struct packet){.line = line_of(l2, key), .sectors = touch.sectors, .launch = cause->slot} : NULL;
    struct eviction evicted;
    if (touch.side != home_of(l2, key) && touch.kind != TOUCH_ATOMIC) {
        struct line_state *copy = slice_use(l2, home->opposite, key, packet, &evicted);
        if (touch.kind == TOUCH_READ && !(touch.sectors & ~copy->valid)) return;
        copy->valid |= touch.sectors;
    } else if (touch.kind != TOUCH_READ) {
        drop_copy(l2, home, key, touch.sectors);
    }
    if (touch.kind == TOUCH_WRITE) {
        unsigned were_valid = UNLIKELY(l2->hooks)
                                  ? l2_hooks_write(l2, key, touch.sectors, touch.bytes)
                                  : mark_written(slice_use(l2, home, key, packet, &evicted), touch.sectors);
        note_written_bytes(l2, home, key, touch.sectors, touch.bytes, were_valid);
        return;
    }
    struct line_state *state = slice_use(l2, home, key, packet, &evicted);
    if (touch.sectors & ~state->valid) dram_open_row(home->channel, line_of(l2, key));
    state->valid |= widen_sectors(touch.sectors & ~state->valid, l2->fill_bytes);
    state->dirty |= touch.kind == TOUCH_ATOMIC ? touch.sectors : 0;
    if (UNLIKELY(l2->hooks)) policy_cache_fill(home->cache.hooks, key);
}

void l2_warm(struct l2 *l2, struct line_place place, struct touch touch, const struct timed_launch *cause) {
    uint32_t key = key_of(l2, place.channel, place.line);
    struct slice *home = home_slice(l2, key);
    if (!touch.is_transfer) {
        warm_with_access(l2, home, key, touch, cause);
        return;
    }
    struct eviction evicted;
    struct line_state *state = slice_use(l2, home, key, NULL, &evicted);
    state->valid = ALL_SECTORS;
    if (touch.kind != TOUCH_WRITE) return;
    state->dirty = ALL_SECTORS;
    drop_copy(l2, home, key, ALL_SECTORS);
}

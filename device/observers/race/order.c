#include "device/observers/race/order.h"

static void forget(knowledge known) {
    for (unsigned part = 0; part < KNOWLEDGE_PARTS; part++)
        if (known[part]) view_assign(&known[part], NULL);
}

static void forget_lanes(struct warp_order *warp) {
    each_bit (lane, warp->lanes ? ALL_LANES : 0) forget(warp->lanes[lane]);
    free((void *)warp->lanes);
    warp->lanes = NULL;
}

static knowledge *lanes_of(struct warp_order *warp) {
    return warp->lanes ?: (warp->lanes = must_calloc(WARP_LANES, sizeof(knowledge)));
}

// Adds what any of the lanes knows. Neighbours mostly know the same.
static void collect(knowledge all, const struct warp_order *warp, uint32_t lanes) {
    for (unsigned part = 0; warp->lanes && part < KNOWLEDGE_PARTS; part++) {
        struct view *previous = NULL;
        each_bit (lane, lanes)
            if (warp->lanes[lane][part] != previous) view_add(&all[part], previous = warp->lanes[lane][part]);
    }
}

static void teach(struct warp_order *warp, uint32_t lanes, unsigned part, struct view *news, uint64_t flag) {
    if (!news) return;
    struct view *before = NULL, *after = view_hold(news);
    each_bit (lane, lanes) {
        struct view **own = &lanes_of(warp)[lane][part];
        if (*own != before) {
            view_assign(&before, *own);
            view_assign(&after, *own);
            view_acquire(&after, news, flag);
        }
        view_assign(own, after);
    }
    view_drop(before);
    view_drop(after);
}

static void share(struct warp_order *warp, uint32_t lanes, knowledge news) {
    for (unsigned part = 0; part < KNOWLEDGE_PARTS; part++) teach(warp, lanes, part, news[part], 0);
}

// Adds a bound for `lanes`, and `rest` for the warp's others.
static void add_bounds(struct view **view, const struct block_order *block, unsigned warp, uint32_t lanes,
                       uint32_t bound, uint32_t rest) {
    uint32_t bounds[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) bounds[lane] = lanes >> lane & 1 ? bound : rest;
    struct view *added = view_of_warp(block->number, warp, bounds);
    view_add(view, added);
    view_drop(added);
}

// Adds what the lanes know, and all that they have done until now.
static void collect_with_own(knowledge all, struct block_order *block, unsigned warp, uint32_t lanes) {
    collect(all, &block->warps[warp], lanes);
    add_bounds(&all[SEEN], block, warp, lanes, ++block->clock, block->warps[warp].met);
}

bool is_in_view(const struct block_order *block, unsigned warp, unsigned lane, const struct event *event,
                unsigned event_lane) {
    knowledge *lanes = block->warps[warp].lanes;
    return view_covers(block->common[SEEN], event->block, event->warp, event_lane, event->stamp) ||
           (lanes && view_covers(lanes[lane][SEEN], event->block, event->warp, event_lane, event->stamp));
}

struct block_order order_create(uint32_t number, uint32_t warp_count) {
    return (struct block_order){number, warp_count, .warps = NEW_ARRAY(struct warp_order, warp_count)};
}

void flags_free(struct table *flags) {
    table_each (slot, flags) view_drop(slot->value);
    table_free(flags);
}

void order_free(struct block_order *block) {
    for (unsigned warp = 0; warp < block->warp_count; warp++) forget_lanes(&block->warps[warp]);
    for (unsigned barrier = 0; barrier < BLOCK_BARRIERS; barrier++) forget(block->arrived[barrier]);
    forget(block->common);
    flags_free(&block->flags);
    free(block->warps);
}

void order_meet_block(struct block_order *block) {
    block->met = ++block->clock;
    for (struct warp_order *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (!warp->lanes) continue;
        collect(block->common, warp, ALL_LANES);
        forget_lanes(warp);
    }
}

void order_meet_lanes(struct block_order *block, unsigned warp, uint32_t lanes, bool is_whole) {
    knowledge all = {0};
    if (is_whole) {
        block->warps[warp].met = ++block->clock;
        collect(all, &block->warps[warp], lanes);
    } else {
        collect_with_own(all, block, warp, lanes);
    }
    for (unsigned part = 0; part < KNOWLEDGE_PARTS; part++)
        each_bit (lane, all[part] ? lanes : 0) view_assign(&lanes_of(&block->warps[warp])[lane][part], all[part]);
    forget(all);
}

void order_arrive(struct block_order *block, unsigned warp, uint32_t lanes, unsigned barrier) {
    collect_with_own(block->arrived[barrier], block, warp, lanes);
}

void order_depart(struct block_order *block, uint64_t warps, unsigned barrier) {
    each_bit (warp, warps) share(&block->warps[warp], ALL_LANES, block->arrived[barrier]);
    forget(block->arrived[barrier]);
}

void order_await_agents(struct block_order *block, unsigned warp, uint32_t lanes) {
    block->clock++;
    each_bit (lane, lanes)
        add_bounds(&lanes_of(&block->warps[warp])[lane][SEEN], block, agent_of(warp), 1U << lane, block->clock, 0);
}

struct view *order_past(struct block_order *block, unsigned warp, uint32_t lanes) {
    knowledge all = {0};
    collect_with_own(all, block, warp, lanes);
    view_add(&all[SEEN], block->common[SEEN]);
    if (block->met) add_bounds(&all[SEEN], block, WHOLE_BLOCK, ALL_LANES, block->met, 0);
    struct view *past = view_hold(all[SEEN]);
    forget(all);
    return past;
}

void order_fence(struct block_order *block, unsigned warp, uint32_t lanes, bool spans_device) {
    struct view *past = order_past(block, warp, lanes);
    each_bit (lane, lanes) {
        struct view **own = lanes_of(&block->warps[warp])[lane];
        view_assign(&own[FENCED_FOR_BLOCK], past);
        if (spans_device) view_assign(&own[FENCED_FOR_DEVICE], past);
    }
    view_drop(past);
}

// Only a flag of the device has a number: it is its address, as it lasts as long as the launch.
static void release_into(struct table *flags, uint64_t address, struct view *view, uint64_t number) {
    if (!view) return;
    void **place = table_place(flags, address);
    struct view *released = *place;
    view_release(&released, view, number);
    *place = released;
}

void order_release_agents(struct block_order *block, unsigned warp, uint32_t lanes, uint64_t address) {
    struct view *done = NULL;
    add_bounds(&done, block, agent_of(warp), lanes, ++block->clock, 0);
    release_into(&block->flags, address, done, 0);
    view_drop(done);
}

static void release_known(knowledge known, struct table *flags, struct table *device_flags, uint64_t address) {
    if (device_flags) release_into(device_flags, address, known[FENCED_FOR_DEVICE], address);
    if (!device_flags || known[FENCED_FOR_BLOCK] != known[FENCED_FOR_DEVICE])
        release_into(flags, address, known[FENCED_FOR_BLOCK], 0);
}

// A barrier passes fences on: programs often fence in every thread, meet, and let one thread raise the flag.
void order_release(struct block_order *block, unsigned warp, unsigned lane, struct table *flags,
                   struct table *device_flags, uint64_t address) {
    release_known(block->common, flags, device_flags, address);
    if (block->warps[warp].lanes) release_known(block->warps[warp].lanes[lane], flags, device_flags, address);
}

void order_acquire(struct block_order *block, unsigned warp, uint32_t lanes, const struct table *flags,
                   const struct table *device_flags, uint64_t address) {
    teach(&block->warps[warp], lanes, SEEN, table_find(flags, address), 0);
    if (device_flags) teach(&block->warps[warp], lanes, SEEN, table_find(device_flags, address), address);
}

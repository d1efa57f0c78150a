#include "device/observers/race/history.h"

#include <string.h>

enum {
    PAGE = HISTORY_PAGE,
    LARGEST_GRANULE = 16,
    PLANES = 4 * STRENGTHS,
    MOST_EVENTS = 1 << 27,
    FEWEST_COLLECTED = 1 << 12,
};

// An event's index times 32, plus a lane. 0 for none.
typedef uint32_t cell;

struct page {
    uint8_t shift;        // a granule has 2^shift bytes, as the narrowest access so far had
    uint16_t present;     // a bit for each plane
    uint8_t *values;      // as last written
    cell *planes[PLANES]; // see latest_plane
};

// The next plane holds the earlier accesses of that kind.
static unsigned latest_plane(enum strength strength, bool writes) { return 4 * strength + 2 * writes; }
static bool holds_writes(unsigned plane) { return plane & 2; }

static unsigned conflicting_planes(const struct history *history, const struct visit *visit) {
    unsigned kinds = visit->writes ? 0xf : 0xc;
    bool with_atomics = visit->strength == PLAIN || history->has_narrow_atomics;
    bool with_volatiles = visit->strength != ATOMIC || history->has_narrow_atomics;
    return kinds << 4 * PLAIN | (with_volatiles ? kinds << 4 * VOLATILE : 0) | (with_atomics ? kinds << 4 * ATOMIC : 0);
}

static void add_plane(struct history *history, struct page *page, unsigned plane) {
    page->planes[plane] = NEW_ARRAY(cell, PAGE >> page->shift);
    page->present |= 1U << plane;
    history->cell_count += PAGE >> page->shift;
}

static void refine(struct history *history, struct page *page, unsigned shift) {
    unsigned coarser = page->shift - shift;
    history->cell_count -= __builtin_popcount(page->present) * (PAGE >> page->shift);
    page->shift = shift;
    each_bit (plane, page->present) {
        cell *coarse = page->planes[plane];
        add_plane(history, page, plane);
        for (int i = 0; i < PAGE >> shift; i++) page->planes[plane][i] = coarse[i >> coarser];
        free(coarse);
    }
}

// Ready to remember the visit.
ALWAYS_INLINE struct page *page_for(struct history *history, const struct visit *visit, uint64_t number) {
    unsigned shift = __builtin_ctz(visit->bytes | LARGEST_GRANULE),
             plane = latest_plane(visit->strength, visit->writes);
    struct page *page = table_find(&history->pages, number);
    if (UNLIKELY(!page)) {
        page = *table_place(&history->pages, number) = NEW(struct page);
        page->shift = shift;
    }
    if (UNLIKELY(page->shift > shift)) refine(history, page, shift);
    if (UNLIKELY(!page->planes[plane])) add_plane(history, page, plane);
    if (UNLIKELY(visit->values && !page->values)) page->values = NEW_ARRAY(uint8_t, PAGE);
    return page;
}

#define each_cell(at, history)                                                                                         \
    table_each (slot_, &(history)->pages)                                                                              \
        each_bit (plane_, ((struct page *)slot_->value)->present)                                                      \
            for (cell *at = ((struct page *)slot_->value)->planes[plane_],                                             \
                      *end_ = (at) + (PAGE >> ((struct page *)slot_->value)->shift);                                   \
                 (at) < end_; (at)++)

// Drops the events that no cell refers to any more.
static void collect_events(struct history *history) {
    uint32_t *moved = NEW_ARRAY(uint32_t, history->events.count), kept = 1;
    each_cell (at, history) moved[*at / WARP_LANES] = 1;
    moved[0] = 0;
    for (size_t i = 1; i < history->events.count; i++)
        if (moved[i]) history->events.items[moved[i] = kept++] = history->events.items[i];
    each_cell (at, history) *at = moved[*at / WARP_LANES] * WARP_LANES + *at % WARP_LANES;
    free(moved);
    history->events.count = kept;
    history->collect_at = 2 * kept;
    if (kept < MOST_EVENTS / 2) return;
    say_warning("the race check has reached %u remembered accesses, and forgets them; a smaller input avoids that",
                kept);
    history_free(history);
}

static cell add_event(struct history *history, struct event event) {
    size_t limit = history->collect_at + history->cell_count / 4 + FEWEST_COLLECTED;
    if (history->events.count >= MIN(limit, MOST_EVENTS)) collect_events(history);
    if (!history->events.count) array_push(&history->events, {0});
    array_push(&history->events, event);
    return (history->events.count - 1) * WARP_LANES;
}

// What stays the same for all lanes of a visit.
struct walk {
    struct history *history;
    const struct visit *visit;
    const struct event *events;
    cell own; // of lane 0
    unsigned plane, conflicting;
    bool has_views;
};

ALWAYS_INLINE enum distance distance_to(const struct walk *walk, cell earlier, unsigned lane) {
    if (!earlier) return ORDERED;
    const struct visit *visit = walk->visit;
    const struct event *event = &walk->events[earlier / WARP_LANES];
    enum distance distance = plain_distance(visit->block, visit->warp, event, earlier % WARP_LANES == lane);
    bool is_seen = UNLIKELY(walk->has_views) && distance &&
                   is_in_view(visit->block, visit->warp, lane, event, earlier % WARP_LANES);
    return is_seen ? ORDERED : distance;
}

static uint8_t written_byte(const struct visit *visit, unsigned lane, unsigned at) {
    return visit->values->row[at / 4][lane] >> 8 * (at % 4);
}

static bool rewrites_value(const struct visit *visit, const struct page *page, unsigned lane, uint64_t address) {
    unsigned first = address - visit->address - visit->offset[lane];
    for (unsigned i = 0; i < 1U << page->shift; i++)
        if (page->values[address % PAGE + i] != written_byte(visit, lane, first + i)) return false;
    return true;
}

static void tell_conflict(const struct walk *walk, const struct page *page, unsigned plane, unsigned lane,
                          uint64_t address) {
    const struct visit *visit = walk->visit;
    cell earlier = page->planes[plane][address % PAGE >> page->shift];
    if (visit->values && holds_writes(plane) && plane < latest_plane(ATOMIC, false) &&
        rewrites_value(visit, page, lane, address))
        return;
    visit->conflict(visit, lane, address, &walk->events[earlier / WARP_LANES], earlier % WARP_LANES,
                    holds_writes(plane));
}

// Whether the latest access must be kept as the earlier one, now that another takes its place.
ALWAYS_INLINE bool keeps_latest(const struct walk *walk, const struct page *page, unsigned granule, unsigned lane) {
    enum distance distance = distance_to(walk, page->planes[walk->plane][granule], lane);
    if (!distance) return false;
    if (UNLIKELY(!page->planes[walk->plane + 1])) add_plane(walk->history, (struct page *)page, walk->plane + 1);
    return distance == OTHER_BLOCK || distance >= distance_to(walk, page->planes[walk->plane + 1][granule], lane);
}

ALWAYS_INLINE void check_granule(const struct walk *walk, const struct page *page, unsigned lane, uint64_t address) {
    each_bit (plane, page->present & walk->conflicting)
        if (UNLIKELY(distance_to(walk, page->planes[plane][address % PAGE >> page->shift], lane)))
            tell_conflict(walk, page, plane, lane, address);
}

ALWAYS_INLINE void visit_granule(const struct walk *walk, struct page *page, unsigned lane, uint64_t address) {
    unsigned granule = address % PAGE >> page->shift;
    check_granule(walk, page, lane, address);
    cell *latest = &page->planes[walk->plane][granule];
    if (keeps_latest(walk, page, granule, lane)) page->planes[walk->plane + 1][granule] = *latest;
    *latest = walk->own + lane;
}

ALWAYS_INLINE void keep_value(const struct visit *visit, uint8_t *to, unsigned lane) {
    if (visit->bytes < 4) memcpy(to, &visit->values->row[0][lane], visit->bytes);
    for (unsigned word = 0; word < visit->bytes / 4; word++) memcpy(to + 4 * word, &visit->values->row[word][lane], 4);
}

void history_visit(struct history *history, const struct visit *visit) {
    history->has_narrow_atomics |= visit->is_narrow;
    cell own = add_event(history, visit->event);
    const struct walk walk = {history,
                              visit,
                              history->events.items,
                              own,
                              latest_plane(visit->strength, visit->writes),
                              visit->conflict ? conflicting_planes(history, visit) : 0,
                              has_views(visit->block, visit->warp)};
    struct page *page = NULL;
    uint64_t number = 0;
    each_bit (lane, visit->lanes) {
        uint64_t address = visit->address + visit->offset[lane];
        if (!page || address / PAGE != number) page = page_for(history, visit, number = address / PAGE);
        for (unsigned at = 0; at < visit->bytes; at += 1U << page->shift)
            visit_granule(&walk, page, lane, address + at);
        if (visit->values) keep_value(visit, page->values + address % PAGE, lane);
    }
}

void history_check(struct history *history, const struct visit *visit) {
    const struct walk walk = {history, visit, history->events.items, .conflicting = conflicting_planes(history, visit)};
    each_bit (lane, history->pages.count ? visit->lanes : 0) {
        uint64_t address = visit->address + visit->offset[lane];
        const struct page *page = table_find(&history->pages, address / PAGE);
        for (unsigned at = 0; page && at < visit->bytes; at += 1U << page->shift)
            check_granule(&walk, page, lane, address + at);
    }
}

bool history_recall(const struct history *history, uint64_t address, uint64_t bytes, bool with_reads,
                    void (*found)(void *context, uint64_t address, const struct event *event, unsigned lane,
                                  bool writes),
                    void *context) {
    bool is_remembered = false;
    for (uint64_t end = address + bytes, step; address < end; address += step) {
        const struct page *page = table_find(&history->pages, address / PAGE);
        step = MIN(end - address, PAGE - address % PAGE);
        each_bit (plane, page ? page->present : 0) {
            cell previous = 0;
            for (uint64_t at = address; (with_reads || holds_writes(plane)) && at < address + step;
                 at += 1U << page->shift) {
                cell latest = page->planes[plane][at % PAGE >> page->shift];
                if (!latest || latest == previous) continue;
                found(context, at, &history->events.items[latest / WARP_LANES], latest % WARP_LANES,
                      holds_writes(plane));
                previous = latest;
                is_remembered = true;
            }
        }
    }
    return is_remembered;
}

void history_erase(struct history *history, uint64_t address, uint64_t bytes) {
    for (uint64_t end = address + bytes, step; address < end; address += step) {
        const struct page *page = table_find(&history->pages, address / PAGE);
        step = MIN(end - address, PAGE - address % PAGE);
        each_bit (plane, page ? page->present : 0)
            memset(&page->planes[plane][address % PAGE >> page->shift], 0,
                   divide_up(step, 1U << page->shift) * sizeof(cell));
    }
}

void history_free(struct history *history) {
    table_each (slot, &history->pages) {
        struct page *page = slot->value;
        each_bit (plane, page->present) free(page->planes[plane]);
        free(page->values);
        free(page);
    }
    table_free(&history->pages);
    array_free(&history->events);
    *history = (struct history){0};
}

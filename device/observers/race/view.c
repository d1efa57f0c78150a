// A view is a radix tree with counted references, whose leaves are warps.
#include "device/observers/race/view.h"

#include <string.h>

struct view {
    uint64_t key; // the bits above `bit` that all its leaves share
    uint64_t bit; // that tells its children apart; 0 in a leaf
    struct view *children[2];
    uint64_t flag; // the first whose view it was part of, or 0
    uint32_t references;
    uint32_t bounds[]; // of a leaf
};

static uint64_t key_of(uint32_t block, unsigned warp) { return (uint64_t)block * (WHOLE_BLOCK + 1) + warp; }

static struct view *make_leaf(uint64_t key, const uint32_t bounds[WARP_LANES]) {
    struct view *leaf = must_realloc(NULL, sizeof *leaf + WARP_LANES * sizeof *bounds);
    *leaf = (struct view){.key = key, .references = 1};
    memcpy(leaf->bounds, bounds, WARP_LANES * sizeof *bounds);
    return leaf;
}

// Takes over the children.
static struct view *make_fork(uint64_t key, uint64_t bit, struct view *low, struct view *high) {
    struct view *fork = must_realloc(NULL, sizeof *fork);
    *fork = (struct view){key & -(2 * bit), bit, {low, high}, .references = 1};
    return fork;
}

struct view *view_of_warp(uint32_t block, unsigned warp, const uint32_t bounds[WARP_LANES]) {
    return make_leaf(key_of(block, warp), bounds);
}

struct view *view_hold(struct view *view) {
    if (view) view->references++;
    return view;
}

void view_drop(struct view *view) {
    if (!view || --view->references) return;
    view_drop(view->children[0]);
    view_drop(view->children[1]);
    free(view);
}

static struct view *join_leaves(struct view *a, struct view *b) {
    uint32_t bounds[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) bounds[lane] = MAX(a->bounds[lane], b->bounds[lane]);
    if (!memcmp(bounds, b->bounds, sizeof bounds)) return view_hold(b);
    return memcmp(bounds, a->bounds, sizeof bounds) ? make_leaf(a->key, bounds) : view_hold(a);
}

// Returns one of the two where it can, which keeps later joins short.
// Each comes with the flag whose present view it is part of, or 0.
static struct view *join(struct view *a, uint64_t a_flag, struct view *b, uint64_t b_flag) {
    if (!a || !b || a == b) return view_hold(a ?: b);
    if (a_flag && b->flag == a_flag) return view_hold(a);
    if (b_flag && a->flag == b_flag) return view_hold(b);
    if (a->bit < b->bit) return join(b, b_flag, a, a_flag);
    uint64_t differing = (a->key ^ b->key) & (a->bit ? -(2 * a->bit) : UINT64_MAX);
    if (differing) {
        uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(differing));
        return make_fork(a->key, bit, view_hold(a->key & bit ? b : a), view_hold(a->key & bit ? a : b));
    }
    if (!a->bit) return join_leaves(a, b);

    struct view *children[2];
    for (unsigned side = 0; side < 2; side++) {
        struct view *part = a->bit == b->bit ? b->children[side] : !!(b->key & a->bit) == side ? b : NULL;
        children[side] = join(a->children[side], a_flag, part, b_flag);
    }
    struct view *same = children[0] == b->children[0] && children[1] == b->children[1]   ? b
                        : children[0] == a->children[0] && children[1] == a->children[1] ? a
                                                                                         : NULL;
    if (!same) return make_fork(a->key, a->bit, children[0], children[1]);
    for (unsigned side = 0; side < 2; side++)
        if (children[side]) children[side]->references--; // `same` holds it too
    return view_hold(same);
}

static void add(struct view **view, uint64_t flag, struct view *other, uint64_t other_flag) {
    if (!other || *view == other) return;
    struct view *old = *view;
    *view = join(old, flag, other, other_flag);
    view_drop(old);
}

void view_add(struct view **view, struct view *other) { add(view, 0, other, 0); }

static void mark(struct view *view, uint64_t flag) {
    if (!view || view->flag) return;
    view->flag = flag;
    mark(view->children[0], flag);
    mark(view->children[1], flag);
}

void view_release(struct view **of_flag, struct view *known, uint64_t flag) {
    add(of_flag, flag, known, 0);
    if (flag) mark(*of_flag, flag);
}

void view_acquire(struct view **known, struct view *of_flag, uint64_t flag) { add(known, 0, of_flag, flag); }

void view_assign(struct view **view, struct view *other) {
    struct view *old = *view;
    *view = view_hold(other);
    view_drop(old);
}

static uint32_t bound_in(const struct view *view, uint64_t key, unsigned lane) {
    while (view->bit) view = view->children[!!(key & view->bit)];
    return view->key == key ? view->bounds[lane] : 0;
}

bool view_covers(const struct view *view, uint32_t block, unsigned warp, unsigned lane, uint32_t stamp) {
    return view &&
           (stamp < bound_in(view, key_of(block, warp), lane) || stamp < bound_in(view, key_of(block, WHOLE_BLOCK), 0));
}

#include "device/ranges/ranges.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/names.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

// A program that never ends its ranges must not make each record longer than the last. The latest are kept.
enum { MOST_NESTED = 64 };

// A list of them has the latest first.
struct open_range {
    struct open_range *earlier;
    uint64_t number; // in the order of their beginnings
    const char *domain;
    int depth; // among the earlier ones of its domain
    char *name;
};

static _Atomic uint64_t begun;
static _Thread_local struct open_range *pushed;

// The lock is the last to be taken, so any other may be held.
static struct {
    pthread_mutex_t lock;
    struct open_range *started;
    struct arena arena;
    ARRAY(const void *) kept; // texts and nests
    struct names texts, nests;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void take_lock(void) { pthread_mutex_lock(&shared.lock); }
static void unlock(void) { pthread_mutex_unlock(&shared.lock); }
static void guard_forks(void) { pthread_atfork(take_lock, unlock, unlock); }

static void lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    take_lock();
}

// The one copy of these bytes.
static const void *keep(struct names *numbers, const void *bytes, size_t key_size, size_t size) {
    uint32_t number = names_find(numbers, bytes, key_size);
    if (number != NAME_ABSENT) return shared.kept.items[number];
    const void *copy = arena_copy(&shared.arena, bytes, size);
    names_set(numbers, copy, key_size, shared.kept.count);
    array_push(&shared.kept, copy);
    return copy;
}

static const char *keep_text(const char *text) { return keep(&shared.texts, text, strlen(text) + 1, strlen(text) + 1); }

static const struct tw_range *keep_nest(const struct tw_range *outer, const char *name) {
    struct tw_range range = {outer, keep_text(name), outer ? outer->depth + 1 : 1};
    return keep(&shared.nests, &range, offsetof(struct tw_range, depth), sizeof range);
}

const char *keep_range_text(const char *text) {
    lock();
    const char *kept = keep_text(text);
    unlock();
    return kept;
}

static struct open_range **latest_of(struct open_range **list, const char *domain) {
    while (*list && (*list)->domain != domain) list = &(*list)->earlier;
    return list;
}

// Nsight Compute names a domain's ranges in this way too.
static struct open_range *begin(struct open_range **list, const char *domain, const char *name) {
    struct open_range *range = NEW(struct open_range), *outer = *latest_of(list, domain);
    *range = (struct open_range){*list, ++begun, domain, outer ? outer->depth + 1 : 0,
                                 must_format("%s%s%s", domain ?: "", domain ? "@" : "", name)};
    return *list = range;
}

static void end(struct open_range **place) {
    struct open_range *range = *place;
    *place = range->earlier;
    free(range->name);
    free(range);
}

int range_push(const char *domain, const char *name) { return begin(&pushed, domain, name)->depth; }

int range_pop(const char *domain) {
    struct open_range **place = latest_of(&pushed, domain);
    if (!*place) return -1;
    int depth = (*place)->depth;
    end(place);
    return depth;
}

uint64_t range_start(const char *domain, const char *name) {
    lock();
    uint64_t number = begin(&shared.started, domain, name)->number;
    unlock();
    return number;
}

void range_end(uint64_t number) {
    lock();
    struct open_range **place = &shared.started;
    while (*place && (*place)->number != number) place = &(*place)->earlier;
    if (*place) end(place);
    unlock();
}

typedef ARRAY(const char *) name_stack; // the innermost first

// Empties the stack.
static const struct tw_range *nest_of(const struct tw_range *outer, name_stack *names) {
    while (names->count) outer = keep_nest(outer, array_pop(names));
    array_free(names);
    return outer;
}

static unsigned depth_of(const struct tw_range *range) { return range ? range->depth : 0; }

// Puts inside `outer` those of `inner` that `other` does not share.
static const struct tw_range *graft(const struct tw_range *outer, const struct tw_range *inner,
                                    const struct tw_range *other) {
    name_stack names = {0};
    while (inner && inner != other) {
        if (other && depth_of(other) >= depth_of(inner)) {
            other = other->outer;
        } else {
            array_push(&names, inner->name);
            inner = inner->outer;
        }
    }
    return nest_of(outer, &names);
}

const struct tw_range *tw_open_ranges(const struct tw_range *earlier) {
    if (!begun) return NULL;
    lock();
    name_stack names = {0};
    for (const struct open_range *lists[] = {pushed, shared.started};
         (lists[0] || lists[1]) && names.count < MOST_NESTED;) {
        const struct open_range **latest = &lists[!lists[0] || (lists[1] && lists[1]->number > lists[0]->number)];
        array_push(&names, (*latest)->name);
        *latest = (*latest)->earlier;
    }
    const struct tw_range *open = nest_of(NULL, &names);
    if (earlier) open = graft(NULL, open, earlier);
    unlock();
    return open;
}

const struct tw_range *ranges_within(const struct tw_range *outer, const struct tw_range *inner) {
    if (!outer || !inner) return outer ?: inner;
    lock();
    const struct tw_range *both = graft(outer, inner, NULL);
    unlock();
    return both;
}

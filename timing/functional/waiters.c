#include "timing/functional/functional.h"

#include <string.h>

enum {
    POLLS_BEFORE_SLEEP = 8, // turns, which leave a warp time to yield to its own other lanes
    TRIES = 2,      // for each value of a word: a compare-and-swap learns it with one, and succeeds with the next
    LOOK_AHEAD = 32 // sleepers looked at for each that may wake, while other warps work
};

struct poll {
    const char *word; // NULL until it reads one
    uint8_t bytes;
    uint32_t turns;
    uint32_t wait; // counts the slot's waits
};

struct waiter {
    struct sm_waiters *sm;
    unsigned slot, tries;
    uint32_t wait;
    uint64_t value; // as last seen
};

void waiters_note_poll(struct sm_waiters *sm, unsigned slot, const struct exec_span *span, bool has_looped) {
    uint64_t bit = UINT64_C(1) << slot;
    if (!sm->polls) sm->polls = NEW_ARRAY(struct poll, CORE_WARPS);
    struct poll *poll = &sm->polls[slot];
    bool is_elsewhere = span && poll->word && poll->word != span->host;
    if (!(sm->polling & bit) || is_elsewhere) {
        waiters_note_work(sm, slot);
        if (!has_looped) return;
        *poll = (struct poll){.wait = poll->wait + 1};
        sm->queued &= ~bit;
    }
    sm->polling |= bit;
    sm->polled |= bit;
    if (!span) return;
    poll->word = span->host;
    poll->bytes = MIN(span->bytes, sizeof(uint64_t));
    poll->turns += poll->turns < POLLS_BEFORE_SLEEP;
    if (poll->turns == POLLS_BEFORE_SLEEP) sm->asleep |= bit;
}

static bool is_gap(const struct waiter *waiter) {
    return !(waiter->sm->queued >> waiter->slot & 1) || waiter->wait != waiter->sm->polls[waiter->slot].wait;
}

static void close_gaps(struct waiters *waiters) {
    size_t kept = 0, round_robin = 0;
    for (size_t i = 0; i < waiters->queue.count; i++) {
        if (i == waiters->round_robin) round_robin = kept;
        if (!is_gap(&waiters->queue.items[i])) waiters->queue.items[kept++] = waiters->queue.items[i];
    }
    waiters->queue.count = kept;
    waiters->first = 0;
    waiters->round_robin = round_robin;
}

// A poll that has changed memory, as one that takes a lock does, was work after all.
static void review(struct waiters *waiters, struct functional_sm *model) {
    struct sm_waiters *sm = &model->waiters;
    uint64_t winners = sm->polled & model->core->changers;
    sm->busy |= winners;
    waiters_dismiss(sm, winners);
    each_bit (slot, sm->polling & ~sm->queued) array_push(&waiters->queue, {sm, slot, TRIES, sm->polls[slot].wait, 0});
    sm->queued |= sm->polling;
    sm->polled = 0;
}

static bool has_cause(struct waiter *waiter) {
    const struct poll *poll = &waiter->sm->polls[waiter->slot];
    uint64_t value = 0;
    memcpy(&value, poll->word, poll->bytes);
    if (value != waiter->value) waiter->tries = TRIES;
    waiter->value = value;
    if (!waiter->tries) return false;
    waiter->tries--;
    return true;
}

static void wake(const struct waiter *waiter) { waiter->sm->asleep &= ~(UINT64_C(1) << waiter->slot); }

// The oldest first, as tickets are served. Returns how many woke.
static uint64_t wake_for_changes(struct waiters *waiters, size_t reach) {
    uint64_t woken = 0;
    while (is_gap(&waiters->queue.items[waiters->first])) waiters->first++;
    size_t end = MIN(waiters->queue.count, waiters->first + reach);
    for (size_t i = waiters->first; i < end && woken < waiters->batch; i++) {
        struct waiter *waiter = &waiters->queue.items[i];
        if (is_gap(waiter) || !(waiter->sm->asleep >> waiter->slot & 1) || !has_cause(waiter)) continue;
        wake(waiter);
        woken++;
    }
    return woken;
}

// A loop may end for another cause than the word that it read last, so none sleeps for ever.
static void wake_in_turn(struct waiters *waiters, uint64_t count) {
    for (; count; waiters->round_robin++) {
        if (waiters->round_robin >= waiters->queue.count) waiters->round_robin = waiters->first;
        if (is_gap(&waiters->queue.items[waiters->round_robin])) continue;
        wake(&waiters->queue.items[waiters->round_robin]);
        count--;
    }
}

// Polling is held to a few times the work done. While there is none, ever more warps wake.
void waiters_wake(struct waiters *waiters, struct functional_sm *sms, uint32_t count) {
    uint64_t busy = 0, queued = 0;
    bool some_poll = false;
    for (struct functional_sm *sm = sms; sm < sms + count; sm++) {
        if (sm->waiters.polled) review(waiters, sm);
        if (sm->waiters.queued) queued += __builtin_popcountll(sm->waiters.queued &= sm->waiters.polling);
        if (sm->waiters.busy) busy += __builtin_popcountll(sm->waiters.busy);
        sm->waiters.busy = 0;
        some_poll |= (sm->waiters.polling & ~sm->waiters.asleep) != 0;
    }
    if (waiters->queue.count > 2 * queued) close_gaps(waiters);
    if (!queued) return;
    busy = MAX(busy, some_poll);
    waiters->batch = MIN(2 * (busy ?: MAX(waiters->batch, 1)), queued);
    uint64_t woken = wake_for_changes(waiters, busy ? LOOK_AHEAD * waiters->batch : waiters->queue.count);
    wake_in_turn(waiters, busy ? MIN(busy, queued) : woken ? 1 : waiters->batch);
}

void waiters_free(struct waiters *waiters, struct functional_sm *sms, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) free(sms[i].waiters.polls);
    array_free(&waiters->queue);
}

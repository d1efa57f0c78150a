// How one thread wakes others. A waiter reads the count, finds that it has nothing to do, and waits for the count to
// change, so no ring is lost. Waking a thread that sleeps takes some ten microseconds, so a waiter may spin first.
#pragma once

#include "base/util.h"

#include <math.h>
#include <stdatomic.h>

#define FOR_EVER INFINITY

struct bell {
    atomic_uint rings, sleepers;
};

void bell_ring(struct bell *bell);
// Returns whether the count left `seen` within so many turns, of some tens of nanoseconds each.
bool bell_spin(const struct bell *bell, unsigned seen, unsigned turns);
// Returns once the count has left `seen`, or host_seconds has reached `until`.
void bell_sleep(struct bell *bell, unsigned seen, double until);

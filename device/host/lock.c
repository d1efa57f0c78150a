#include "device/host/lock.h"

#include "base/host/clock.h"
#include "base/host/lock.h"

#include <sched.h>

enum {
    SPINS_PER_LOOK = 100, // at the clock
    MOST_SKIPPED = 1023,  // waits without a spin
};
static const double spin_seconds = 50e-6; // outlasts the simulation of a tiny launch

static struct lock lock;
static atomic_uint waiting, handovers; // threads blocked in device_lock, and how often one got through

void device_lock(void) {
    if (lock_try(&lock)) return;
    waiting++;
    lock_take(&lock);
    waiting--;
    handovers++;
}

void device_unlock(void) { lock_release(&lock); }

bool device_lock_is_nested(void) { return lock.nesting; }

// The lock is not fair: a thread that unlocks and locks again at once nearly always keeps it.
void device_yield(void) {
    if (!waiting) return;
    unsigned before = handovers;
    device_unlock();
    while (waiting && handovers == before) sched_yield();
    device_lock();
}

// A spin is wasted if the waits are long, or the other thread needs this core. So each that fails puts off the next
// for four times as many waits.
static bool spin_if_it_pays(const struct bell *bell, unsigned seen) {
    static _Thread_local unsigned skips, skips_left;
    if (skips_left) return skips_left--, false;
    bool has_rung = false;
    for (double until = host_seconds() + spin_seconds; !has_rung && host_seconds() < until;)
        has_rung = bell_spin(bell, seen, SPINS_PER_LOOK);
    skips = has_rung ? skips / 2 : MIN(4 * skips + 3, MOST_SKIPPED);
    skips_left = has_rung ? 0 : skips;
    return has_rung;
}

void device_await(struct bell *own, struct bell *other, double until) {
    unsigned seen = own->rings;
    device_unlock();
    if (other) bell_ring(other);
    if (!spin_if_it_pays(own, seen)) bell_sleep(own, seen, until);
    device_lock();
}

void device_unlock_after_fork(void) {
    waiting = 0;
    device_unlock();
}

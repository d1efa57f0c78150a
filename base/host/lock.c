#include "base/host/lock.h"

enum { SPINS = 50 }; // most holders are quicker than a sleep

bool lock_try(struct lock *lock) {
    pthread_t self = pthread_self(), owner = 0;
    if (atomic_compare_exchange_strong(&lock->owner, &owner, self)) return true;
    if (owner == self) lock->nesting++;
    return owner == self;
}

void lock_take(struct lock *lock) {
    for (unsigned seen; seen = lock->released.rings, !lock_try(lock);)
        if (!bell_spin(&lock->released, seen, SPINS)) bell_sleep(&lock->released, seen, FOR_EVER);
}

void lock_release(struct lock *lock) {
    if (lock->nesting) {
        lock->nesting--;
        return;
    }
    atomic_store_explicit(&lock->owner, 0, memory_order_release);
    bell_ring(&lock->released);
}

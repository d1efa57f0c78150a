// A lock that a signal's handler may take while the code that it interrupts holds it, as when the handler calls exit.
// A recursive mutex will not do: it is taken in one step and notes its owner in another. A zeroed lock is free.
#pragma once

#include "base/host/bell.h"

#include <pthread.h>

struct lock {
    _Atomic pthread_t owner;
    unsigned nesting; // how often the owner has taken it again
    struct bell released;
};

bool lock_try(struct lock *lock);
void lock_take(struct lock *lock);
void lock_release(struct lock *lock);

// The one lock over the GPUs' memory, queues, engines and records. tw_ functions take it, and the device layer's other
// functions expect it to be held unless they say otherwise.
#pragma once

#include "base/host/bell.h"

void device_lock(void);
void device_unlock(void);
// Whether this thread holds it twice: a signal's handler has called in while a call of the same thread had it. The
// engine's thread then cannot run, so nothing may wait for it.
bool device_lock_is_nested(void);
// Lets a thread that wants the lock have its turn, so that a long simulation does not shut others out.
void device_yield(void);

// Gives up the lock, then rings `other` unless it is NULL, and takes the lock again once `own` has rung or
// host_seconds has reached `until`.
void device_await(struct bell *own, struct bell *other, double until);

// In the child of a fork, where the thread that forked holds the lock and no other thread exists.
void device_unlock_after_fork(void);

static inline void device_unlock_at_scope_end(const bool *held __attribute__((unused))) { device_unlock(); }
// Holds the lock until the enclosing block ends.
#define WITH_DEVICE_LOCK                                                                                               \
    const bool held_ __attribute__((cleanup(device_unlock_at_scope_end), unused)) = (device_lock(), true)

#include "base/host/bell.h"

#include "base/host/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void bell_ring(struct bell *bell) {
    bell->rings++;
    if (bell->sleepers) syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

bool bell_spin(const struct bell *bell, unsigned seen, unsigned turns) {
    for (unsigned turn = 0; turn < turns; turn++) {
        if (atomic_load_explicit(&bell->rings, memory_order_acquire) != seen) return true;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    return false;
}

void bell_sleep(struct bell *bell, unsigned seen, double until) {
    bool has_limit = until < FOR_EVER;
    struct timespec limit = {0};
    if (has_limit) limit.tv_sec = (time_t)until;
    if (has_limit) limit.tv_nsec = (long)((until - (double)limit.tv_sec) * 1e9);
    bell->sleepers++;
    while (bell->rings == seen && (!has_limit || host_seconds() < until))
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT_BITSET_PRIVATE, seen, has_limit ? &limit : NULL, NULL,
                FUTEX_BITSET_MATCH_ANY);
    bell->sleepers--;
}

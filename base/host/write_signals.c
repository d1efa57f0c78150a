#include "base/host/write_signals.h"

#include "base/util.h"

#include <errno.h>
#include <time.h>

static const int raised_by_writes[] = {SIGPIPE, SIGXFSZ};

struct write_signals write_signals_hold(void) {
    struct write_signals held;
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(raised_by_writes); i++) sigaddset(&signals, raised_by_writes[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &held.mask);
    sigpending(&held.pending);
    return held;
}

void write_signals_release(const struct write_signals *held) {
    int error = errno;
    sigset_t ours;
    sigemptyset(&ours);
    for (size_t i = 0; i < COUNT_OF(raised_by_writes); i++)
        if (!sigismember(&held->pending, raised_by_writes[i])) sigaddset(&ours, raised_by_writes[i]);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &held->mask, NULL);
    errno = error;
}

// A write to a pipe that nobody reads, or past the limit on a file's size, raises a signal that ends the process.
// twinwarp's own writes must not do that to the user's program, so they only fail, with EPIPE or EFBIG.
#pragma once

#include <signal.h>

struct write_signals {
    sigset_t mask, pending; // the thread's, before
};

struct write_signals write_signals_hold(void);
// Discards those that were raised meanwhile. It keeps errno.
void write_signals_release(const struct write_signals *held);

// Until the end of the block.
#define WITHOUT_WRITE_SIGNALS                                                                                          \
    __attribute__((cleanup(write_signals_release))) struct write_signals held_signals_ = write_signals_hold()

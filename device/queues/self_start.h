// When queued work starts although no call waits for it. Host code takes no simulated time, so work that has run cannot
// overlap with what is queued next, and a run repeats exactly only while nothing starts by itself. But the program may
// be waiting in a way that makes no call. The caller holds the device lock.
#pragma once

#include "base/util.h"

// Ordered, and compared so: the greatest that the program has shown counts.
enum interest {
    NO_INTEREST,
    MAY_WATCH, // the work changes memory that the host can read
    EXPECTS,   // the program has flushed it, asked about it, or given it a callback
};

// Holds until all queues are empty.
void self_start_note_interest(enum interest interest);
// The program has queued a command, or made a call that advances time.
void self_start_note_call(bool advances);
void self_start_note_finish(uint64_t command_number);

// For the engine's thread, while no call waits. Returns whether it should run, as it then does until all queues are
// empty, or else sets the host_seconds at which to ask again.
bool self_start_is_due(double *ask_again);
bool self_start_is_running(void);
// The engine's thread has slept for so many seconds.
void self_start_note_sleep(double seconds);
void self_start_after_fork(void);

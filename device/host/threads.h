// The threads that twinwarp adds to the user's process, and what it can tell of the program's own.
#pragma once

#include "base/util.h"

#include <pthread.h>

enum thread_role {
    SIMULATES,
    CALLS_BACK, // it runs the program's code
};

// Starts one that blocks all signals but those of its own faults, since the program's handlers must run on the
// program's threads. Returns an errno.
int own_thread_start(pthread_t *thread, enum thread_role role, void *(*function)(void *), void *argument);
void own_thread_join(pthread_t thread);
// Likewise one that never ends, and that the simulator cannot do without.
void own_thread_must_start(enum thread_role role, void *(*function)(void *), void *argument);
void own_threads_after_fork(void);

// The program's own threads, or UINT_MAX if the system does not tell.
unsigned program_thread_count(void);
// Whether none of them has run since the last call, and each sleeps until another wakes it: with no timeout, and not on
// a file or another process.
bool program_stays_asleep(void);
// How many the process's affinity mask allows.
unsigned available_cores(void);

// Spreads independent tasks over host threads. Between jobs a thread stays awake only for a moment, and not at all if
// there are more of them than cores. The caller takes tasks too, so a job finishes even if no other thread ever wakes.
#pragma once

#include "base/util.h"

struct workers;
typedef void worker_task(void *context, uint32_t index, unsigned worker);

// Threads start when a job first needs them.
struct workers *workers_create(unsigned threads);
void workers_destroy(struct workers *workers);
// Reverses the order in which each thread takes its tasks. Those that came last are then still in its caches.
void workers_turn_round(struct workers *workers);
// Offers tasks 0 to count - 1 to `threads` threads, the caller's among them. `worker` is below the number given to
// workers_create, and no two tasks that run at once share it.
void workers_start(struct workers *workers, unsigned threads, uint32_t count, worker_task *task, void *context);
// Takes the tasks that are left, and returns when all are done.
void workers_finish(struct workers *workers);

static inline void workers_run(struct workers *workers, unsigned threads, uint32_t count, worker_task *task,
                               void *context) {
    workers_start(workers, threads, count, task, context);
    workers_finish(workers);
}

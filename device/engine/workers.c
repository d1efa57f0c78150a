#include "device/engine/workers.h"

#include "base/alloc.h"
#include "base/host/bell.h"
#include "base/host/clock.h"
#include "device/host/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

// Waking fifteen threads takes about as long as an epoch of theirs. So a thread first spins for some microseconds, and
// then offers its core to others until it has waited for longer than any step between two jobs.
enum { SPINS = 200 };
static const double yielding_seconds = 500e-6;

// A thread's share of a job. It gets the same tasks in each epoch, whose state its core may still have cached.
struct worker {
    // A task is claimed by counting this down. The job's fields are read only after a claim, and so while the caller is
    // still waiting.
    _Alignas(64) atomic_uint unclaimed;
    uint32_t start, end;
    struct workers *pool;
    pthread_t thread;
    _Alignas(64) struct bell bell; // rings for a job, and for the caller when one is done
};

struct workers {
    worker_task *task;
    void *context;
    atomic_uint shares;
    atomic_bool is_closing;
    bool has_job, goes_backwards;
    unsigned count, started; // the caller among them
    bool spins;              // not with more threads than cores
    pid_t process;           // a forked child has none of the threads
    struct worker *all;      // the first is the caller
    _Alignas(64) atomic_uint unfinished;
};

static void await_bell(struct worker *worker, unsigned seen) {
    if (worker->pool->spins && bell_spin(&worker->bell, seen, SPINS)) return;
    for (double until = host_seconds() + yielding_seconds; worker->pool->spins && host_seconds() < until; sched_yield())
        if (worker->bell.rings != seen) return;
    bell_sleep(&worker->bell, seen, FOR_EVER);
}

// Takes its own share, and then what is left of the others'.
static void take_tasks(struct workers *workers, unsigned number) {
    unsigned done = 0;
    for (unsigned i = 0, shares = workers->shares; i < shares; i++) {
        struct worker *owner = &workers->all[(number + i) % shares];
        for (unsigned left = owner->unclaimed; left;) {
            if (!atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1)) continue;
            workers->task(workers->context, workers->goes_backwards ? owner->start + left - 1 : owner->end - left,
                          number);
            done++;
            left = owner->unclaimed;
        }
    }
    if (done && atomic_fetch_sub(&workers->unfinished, done) == done) bell_ring(&workers->all->bell);
}

static void *serve(void *argument) {
    struct worker *worker = argument;
    struct workers *workers = worker->pool;
    for (unsigned seen; seen = worker->bell.rings, !workers->is_closing; await_bell(worker, seen))
        take_tasks(workers, worker - workers->all);
    return NULL;
}

struct workers *workers_create(unsigned threads) {
    struct workers *workers = must_alloc_aligned(sizeof *workers);
    workers->count = MAX(threads, 1);
    workers->spins = threads <= available_cores();
    workers->all = must_alloc_aligned(workers->count * sizeof *workers->all);
    for (unsigned i = 0; i < workers->count; i++) workers->all[i].pool = workers;
    return workers;
}

void workers_destroy(struct workers *workers) {
    workers->is_closing = true;
    for (unsigned i = 1; i < workers->started && workers->process == getpid(); i++) {
        bell_ring(&workers->all[i].bell);
        own_thread_join(workers->all[i].thread);
    }
    free(workers->all);
    free(workers);
}

// Returns how many there are of those wanted.
static unsigned start_threads(struct workers *workers, unsigned wanted) {
    pid_t process = getpid();
    if (workers->process != process) workers->started = 1;
    workers->process = process;
    while (workers->started < MIN(wanted, workers->count)) {
        struct worker *worker = &workers->all[workers->started];
        if (own_thread_start(&worker->thread, SIMULATES, serve, worker))
            workers->count = workers->started; // results are the same with fewer
        else
            workers->started++;
    }
    return MIN(wanted, workers->count);
}

void workers_turn_round(struct workers *workers) { workers->goes_backwards = !workers->goes_backwards; }

void workers_start(struct workers *workers, unsigned threads, uint32_t count, worker_task *task, void *context) {
    workers->has_job = MIN(MIN(threads, count), workers->count) > 1;
    if (!workers->has_job) {
        for (uint32_t index = 0; index < count; index++)
            task(context, workers->goes_backwards ? count - 1 - index : index, 0);
        return;
    }
    unsigned shares = start_threads(workers, MIN(threads, count));
    workers->task = task;
    workers->context = context;
    workers->unfinished = count;
    workers->shares = shares;
    for (unsigned i = 0; i < shares; i++) {
        workers->all[i].end = (uint64_t)count * (i + 1) / shares;
        workers->all[i].start = (uint64_t)count * i / shares;
        workers->all[i].unclaimed = workers->all[i].end - workers->all[i].start;
    }
    for (unsigned i = 1; i < shares; i++) bell_ring(&workers->all[i].bell);
}

void workers_finish(struct workers *workers) {
    if (!workers->has_job) return;
    take_tasks(workers, 0);
    for (unsigned seen; seen = workers->all->bell.rings, workers->unfinished;) await_bell(workers->all, seen);
}

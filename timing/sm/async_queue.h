// When a warp's asynchronous operations complete (ir/exec/async.h). They write no register, so the warp waits for them
// only where it says so, and for whole groups. They may finish in any order, and complete in the order of their issue.
#pragma once

#include "base/fifo.h"
#include "ir/exec/core.h"

struct async_entry {
    enum { ASYNC_IN_FLIGHT, ASYNC_FINISHED, ASYNC_GROUP_END } kind;
    uint32_t mark;     // the executor's, while it is in flight
    uint64_t ready_at; // once finished
};

struct async_queue {
    FIFO(struct async_entry) entries; // from the oldest operation in flight on
    uint64_t ready_at;                // of all that have completed
    uint32_t entered;                 // how many entries there have been: the number of the next
    uint32_t groups, groups_allowed;  // in the queue; and while the warp waits, how many may stay there
};

// Enters the operation that the warp has just executed, under the number queue->entered. Until async_queue_finish, it
// is in flight.
void async_queue_issue(struct async_queue *queue, const struct exec_warp *warp);
void async_queue_finish(struct async_queue *queue, uint32_t number, uint64_t ready_at);
void async_queue_end_group(struct async_queue *queue);
// Completes what it can. Comes after each of the above.
void async_queue_advance(struct async_queue *queue);
// Also has the executor signal that, so it comes after each signal that the warp makes too.
void async_queue_complete(struct async_queue *queue, struct exec_core *core, struct exec_warp *warp);

// For operations that signal nothing, and whose end is known as they issue.
void async_queue_issue_finished(struct async_queue *queue, uint64_t ready_at);
// Completes those that have finished by `now`, and as many more as leave only so many groups. Returns when that is.
uint64_t async_queue_foresee(struct async_queue *queue, uint64_t now, uint32_t groups_allowed);

static inline bool async_queue_wait_is_over(const struct async_queue *queue) {
    return queue->groups <= queue->groups_allowed;
}

static inline void async_queue_free(struct async_queue *queue) { fifo_free(&queue->entries); }

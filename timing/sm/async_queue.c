#include "timing/sm/async_queue.h"

#include "ir/exec/async.h"

static void enter(struct async_queue *queue, struct async_entry entry) {
    fifo_push(&queue->entries, entry);
    queue->entered++;
}

void async_queue_issue(struct async_queue *queue, const struct exec_warp *warp) {
    enter(queue, (struct async_entry){ASYNC_IN_FLIGHT, .mark = exec_async_mark(warp)});
}

void async_queue_finish(struct async_queue *queue, uint32_t number, uint64_t ready_at) {
    uint32_t oldest = queue->entered - fifo_length(&queue->entries);
    fifo_front(&queue->entries)[number - oldest] = (struct async_entry){ASYNC_FINISHED, .ready_at = ready_at};
}

void async_queue_end_group(struct async_queue *queue) {
    enter(queue, (struct async_entry){.kind = ASYNC_GROUP_END});
    queue->groups++;
}

static void complete_oldest(struct async_queue *queue) {
    queue->ready_at = MAX(queue->ready_at, fifo_front(&queue->entries)->ready_at);
    queue->groups -= fifo_front(&queue->entries)->kind == ASYNC_GROUP_END;
    fifo_drop(&queue->entries, 1);
}

void async_queue_issue_finished(struct async_queue *queue, uint64_t ready_at) {
    enter(queue, (struct async_entry){ASYNC_FINISHED, .ready_at = ready_at});
}

uint64_t async_queue_foresee(struct async_queue *queue, uint64_t now, uint32_t groups_allowed) {
    while (queue->groups > groups_allowed ||
           (fifo_length(&queue->entries) && fifo_front(&queue->entries)->ready_at <= now))
        complete_oldest(queue);
    return queue->ready_at;
}

void async_queue_advance(struct async_queue *queue) {
    while (fifo_length(&queue->entries) && fifo_front(&queue->entries)->kind != ASYNC_IN_FLIGHT) complete_oldest(queue);
}

void async_queue_complete(struct async_queue *queue, struct exec_core *core, struct exec_warp *warp) {
    async_queue_advance(queue);
    exec_async_complete(core, warp,
                        fifo_length(&queue->entries) ? fifo_front(&queue->entries)->mark : exec_async_mark(warp));
}

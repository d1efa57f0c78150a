#include "device/queues/event.h"

#include "base/fifo.h"
#include "device/host/lock.h"
#include "device/queues/callbacks.h"
#include "device/queues/self_start.h"
#include "device/queues/timeline.h"

struct clean_up {
    struct tw_callback callback;
    enum tw_status status;
};

static FIFO(struct clean_up) clean_ups;
static bool is_cleaning_up;

struct tw_event *event_create(uint64_t time, unsigned callback_thread) {
    struct tw_event *event = NEW(struct tw_event);
    event->references = 1;
    event->queued_ps = time;
    event->callback_thread = callback_thread;
    return event;
}

void event_reach(struct tw_event *event, enum tw_stage stage) {
    event->stage = stage;
    // A cancelled command skips a stage, and the notices of both must come in order.
    for (enum tw_stage reached = TW_RUNNING; reached <= stage; reached++) {
        size_t kept = 0;
        array_each (notice, &event->notices) {
            if (notice->stage != reached)
                event->notices.items[kept++] = *notice;
            else if (notice->is_clean_up)
                fifo_push(&clean_ups, {notice->callback, event->status});
            else
                callback_post(event->callback_thread, notice->callback, event->status, NULL);
        }
        event->notices.count = kept;
    }
}

static void clean_up_unlocked(struct clean_up due) {
    device_unlock();
    due.callback.function(due.callback.context, due.status);
    device_lock();
}

bool event_run_clean_up(void) {
    if (!fifo_length(&clean_ups)) return false;
    struct clean_up due = *fifo_front(&clean_ups);
    fifo_drop(&clean_ups, 1);
    is_cleaning_up = true;
    clean_up_unlocked(due);
    is_cleaning_up = false;
    return true;
}

bool event_has_clean_ups(void) { return is_cleaning_up || fifo_length(&clean_ups); }

void event_after_fork(void) { is_cleaning_up = false; }

struct tw_event *tw_user_event_create(void) {
    WITH_DEVICE_LOCK;
    return event_create(timeline_now(), OPENCL_CALLBACKS);
}

void tw_user_event_finish(struct tw_event *event, enum tw_status status) {
    WITH_DEVICE_LOCK;
    if (event->stage == TW_FINISHED) return;
    timeline_finish_event(event, status, timeline_now(), timeline_now());
    self_start_note_interest(EXPECTS);
    engine_thread_note_work();
    if (timeline_is_closed()) engine_thread_finish_all();
}

void tw_event_retain(struct tw_event *event) { event->references++; }

void tw_event_release(struct tw_event *event) {
    if (!event || --event->references) return;
    array_free(&event->waiters);
    array_free(&event->notices);
    array_free(&event->ports);
    tw_event_release(event->whole);
    free(event);
}

static bool has_finished(const struct goal *goal) {
    return ((const struct tw_event *)goal->subject)->stage == TW_FINISHED;
}

struct goal event_finishes(const struct tw_event *event) {
    return (struct goal){has_finished, event, 0};
}

static struct tw_event_state state_of(const struct tw_event *event) {
    return (struct tw_event_state){
        .stage = event->stage,
        .status = event->status,
        .queued_ns = event->queued_ps / PS_PER_NS,
        .start_ns = event->start_ps / PS_PER_NS,
        .end_ns = event->end_ps / PS_PER_NS,
    };
}

enum tw_status tw_event_wait(struct tw_event *event) {
    WITH_DEVICE_LOCK;
    engine_thread_wait(event_finishes(event));
    return event->stage == TW_FINISHED ? event->status : TW_CANCELLED;
}

struct tw_event_state tw_event_query(struct tw_event *event) {
    WITH_DEVICE_LOCK;
    engine_thread_poll(event_finishes(event));
    // A program that sleeps between queries would otherwise get only a slice for each sleep.
    if (event->stage != TW_FINISHED) self_start_note_interest(EXPECTS);
    return state_of(event);
}

struct tw_event_state tw_event_peek(const struct tw_event *event) {
    WITH_DEVICE_LOCK;
    return state_of(event);
}

void tw_event_notify(struct tw_event *event, enum tw_stage stage, struct tw_callback callback) {
    WITH_DEVICE_LOCK;
    if (event->stage < stage) {
        array_push(&event->notices, {stage, callback, false});
        self_start_note_interest(EXPECTS);
    } else {
        callback_post(event->callback_thread, callback, event->status, NULL);
    }
}

void tw_event_clean_up(struct tw_event *event, struct tw_callback callback) {
    WITH_DEVICE_LOCK;
    if (event && event->stage < TW_FINISHED)
        array_push(&event->notices, {TW_FINISHED, callback, true});
    else
        clean_up_unlocked((struct clean_up){callback, event ? event->status : TW_OK});
}

void tw_call_back(struct tw_callback callback) {
    WITH_DEVICE_LOCK;
    callback_post(OPENCL_CALLBACKS, callback, TW_OK, NULL);
}

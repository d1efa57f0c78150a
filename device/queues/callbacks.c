#include "device/queues/callbacks.h"

#include "base/fifo.h"
#include "base/host/clock.h"
#include "device/config/settings.h"
#include "device/host/lock.h"
#include "device/host/threads.h"
#include "device/output/progress.h"
#include "device/queues/engine_thread.h"
#include "device/queues/timeline.h"

// How long time waits for one callback, in seconds. It halves with each in a row that takes longer, since a program
// that blocks in one callback does so in many.
static const double longest_grace = 0.25, shortest_grace = 0.02;

struct posted {
    struct tw_callback callback;
    enum tw_status status;
    struct command *command;
};

struct callback_thread {
    FIFO(struct posted) due;
    struct bell bell;
    bool exists, is_calling, waits_for_gpu, is_late;
    double awaited_until, grace;
};

static struct callback_thread threads[1 + MAX_GPUS];
static size_t pending;
static bool is_dropping;
static ARRAY(void *) dropped; // their contexts, which a leak checker would miss
static _Thread_local struct callback_thread *self;
static _Thread_local bool has_posted;

static void call_next(void) {
    struct posted posted = *fifo_front(&self->due);
    fifo_drop(&self->due, 1);
    self->is_calling = true;
    self->awaited_until = host_seconds() + self->grace;
    device_unlock();
    posted.callback.function(posted.callback.context, posted.status);
    device_lock();
    self->grace = self->is_late ? MAX(self->grace / 2, shortest_grace) : longest_grace;
    self->is_calling = self->is_late = false;
    pending--;
    if (posted.command) timeline_end_callback(posted.command);
}

static void *serve(void *thread) {
    self = thread;
    device_lock();
    for (;;) {
        while (fifo_length(&self->due)) call_next();
        device_await(&self->bell, engine_thread_bell(), FOR_EVER);
    }
    return NULL;
}

void callback_post(unsigned number, struct tw_callback callback, enum tw_status status, struct command *command) {
    struct callback_thread *thread = &threads[number];
    struct posted posted = {callback, status, command};
    if (is_dropping) {
        array_push(&dropped, callback.context);
        return;
    }
    progress_hide();
    if (!thread->exists) {
        thread->exists = true;
        thread->grace = longest_grace;
        own_thread_must_start(CALLS_BACK, serve, thread);
    }
    fifo_push(&thread->due, posted);
    pending++;
    has_posted = true;
    bell_ring(&thread->bell);
}

bool callbacks_are_pending(void) { return pending; }

bool callbacks_were_posted(void) {
    bool were = has_posted;
    has_posted = false;
    return were;
}

double callbacks_awaited_until(void) {
    if (!pending || is_dropping) return 0;
    double now = host_seconds(), until = 0;
    for (struct callback_thread *thread = threads; thread < threads + COUNT_OF(threads); thread++) {
        if (thread->waits_for_gpu) continue;
        if (!thread->is_calling && fifo_length(&thread->due)) until = MAX(until, now + thread->grace);
        thread->is_late = thread->is_calling && now >= thread->awaited_until;
        if (thread->is_calling && !thread->is_late) until = MAX(until, thread->awaited_until);
    }
    return until;
}

bool is_callback_thread(void) { return self; }

void callback_note_wait(bool waits) {
    if (self) self->waits_for_gpu = waits;
}

void callbacks_drop(bool drops) {
    is_dropping = drops;
    for (struct callback_thread *thread = threads; drops && thread < threads + COUNT_OF(threads); thread++)
        for (; fifo_length(&thread->due); fifo_drop(&thread->due, 1), pending--)
            array_push(&dropped, fifo_front(&thread->due)->callback.context);
}

// The parent makes the calls that were due, and the child goes on behind them.
void callbacks_after_fork(void) {
    for (const struct callback_thread *thread = threads; thread < threads + COUNT_OF(threads); thread++)
        for (size_t i = thread->due.first; i < thread->due.count; i++)
            if (thread->due.items[i].command) timeline_end_callback(thread->due.items[i].command);
    callbacks_drop(true);
    is_dropping = false;
    pending = self != NULL;
    for (struct callback_thread *thread = threads; thread < threads + COUNT_OF(threads); thread++)
        if (thread != self) thread->exists = thread->is_calling = thread->waits_for_gpu = false;
}

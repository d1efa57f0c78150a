// How the application learns that a kernel has failed. On hardware every later call of the context fails. Here the
// context goes on, so the failure is told at least once, whichever way the application waits.
#include "frontend-opencl/api/queue.h"

static void tell_listener(void *context, enum tw_status status __attribute__((unused))) {
    context_report(context, 0, "a kernel failed; twinwarp has said why on stderr");
    drop(context);
}

void note_fault(cl_command_queue queue, struct tw_event *event) {
    if (queue->borrower.library) return; // CUDA tells of it
    cl_context context = queue->object.context;
    tw_event_retain(event);
    lock_objects();
    array_push(&context->faults, {event, queue, false});
    unlock_objects();
    if (context->listener) tw_call_back((struct tw_callback){tell_listener, hold(context)});
}

// Forgets those of the queue or the event, and returns whether any was news.
static bool take(cl_context context, cl_command_queue queue, const struct tw_event *event) {
    bool is_news = false;
    size_t kept = 0;
    lock_objects();
    array_each (fault, &context->faults) {
        bool is_own = fault->queue == queue || fault->event == event;
        is_news |= is_own || !fault->is_known;
        fault->is_known |= !event;
        if (is_own)
            tw_event_release(fault->event);
        else
            context->faults.items[kept++] = *fault;
    }
    context->faults.count = kept;
    unlock_objects();
    return is_news;
}

cl_int take_faults(cl_context context, cl_command_queue queue) {
    return take(context, queue, NULL) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

void note_fault_is_seen(cl_event event) { take(event->object.context, NULL, event->event); }

#include "frontend-opencl/api/queue.h"

#include <stdatomic.h>

static void destroy_event(void *object) {
    cl_event event = object;
    tw_event_release(event->event);
    drop(event->queue);
}

cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type, struct tw_event *done) {
    cl_event event = object_create(sizeof *event, EVENT, context, destroy_event);
    event->event = done;
    event->type = type;
    event->queue = hold(queue);
    event->user_status = CL_SUBMITTED;
    return event;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
    if (!is_a(context, CONTEXT)) return with_status(NULL, CL_INVALID_CONTEXT, error);
    pending_host_changes++;
    return with_status(event_create(context, NULL, CL_COMMAND_USER, tw_user_event_create()), CL_SUCCESS, error);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
    REQUIRE(is_a(event, EVENT) && !event->queue, CL_INVALID_EVENT);
    REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE);
    cl_int unset = CL_SUBMITTED;
    REQUIRE(atomic_compare_exchange_strong(&event->user_status, &unset, status), CL_INVALID_OPERATION);
    pending_host_changes--;
    tw_user_event_finish(event->event, status == CL_COMPLETE ? TW_OK : TW_CANCELLED);
    tw_settle();
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event) { return object_retain(event, EVENT); }
cl_int clReleaseEvent(cl_event event) { return object_release(event, EVENT); }

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    REQUIRE(count && events, CL_INVALID_VALUE);
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE_A(events[i], EVENT);
        REQUIRE(events[i]->object.context == events[0]->object.context, CL_INVALID_CONTEXT);
    }
    cl_int result = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) hold(events[i]);
    for (cl_uint i = 0; i < count; i++) {
        if (tw_event_wait(events[i]->event) == TW_OK) continue;
        note_fault_is_seen(events[i]);
        result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (!result) result = take_faults(events[0]->object.context, NULL);
    for (cl_uint i = 0; i < count; i++) drop(events[i]);
    return result;
}

// A failed kernel has the status that NVIDIA's driver gives it.
static cl_int failure_status(cl_event event, enum tw_status status) {
    if (!event->queue) return event->user_status;
    note_fault_is_seen(event);
    return status == TW_CANCELLED ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_OUT_OF_RESOURCES;
}

static cl_int execution_status(cl_event event) {
    struct tw_event_state state = tw_event_query(event->event);
    if (state.stage != TW_FINISHED) return state.stage == TW_RUNNING ? CL_RUNNING : CL_SUBMITTED;
    return state.status == TW_OK ? CL_COMPLETE : failure_status(event, state.status);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_needed) {
    REQUIRE_A(event, EVENT);
    struct query query = {size, value, size_needed};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return ANSWER(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT: return ANSWER(query, cl_context, event->object.context);
    case CL_EVENT_COMMAND_TYPE: return ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return ANSWER(query, cl_int, execution_status(event));
    case CL_EVENT_REFERENCE_COUNT: return ANSWER(query, cl_uint, event->object.references);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value, size_t *size_needed) {
    REQUIRE_A(event, EVENT);
    REQUIRE(event->queue && event->queue->flags & CL_QUEUE_PROFILING_ENABLE, CL_PROFILING_INFO_NOT_AVAILABLE);
    struct tw_event_state state = tw_event_query(event->event);
    REQUIRE(state.stage == TW_FINISHED && state.status == TW_OK, CL_PROFILING_INFO_NOT_AVAILABLE);
    struct query query = {size, value, size_needed};
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT: return ANSWER(query, cl_ulong, state.queued_ns);
    case CL_PROFILING_COMMAND_START: return ANSWER(query, cl_ulong, state.start_ns);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return ANSWER(query, cl_ulong, state.end_ns);
    default: return CL_INVALID_VALUE;
    }
}

typedef void(CL_CALLBACK *event_listener)(cl_event event, cl_int status, void *user_data);

struct event_callback {
    cl_event event; // held
    cl_int trigger;
    event_listener listener;
    void *user_data;
};

static void call_back(void *context, enum tw_status status) {
    struct event_callback *callback = context;
    callback->listener(callback->event, status == TW_OK ? callback->trigger : failure_status(callback->event, status),
                       callback->user_data);
    drop(callback->event);
    free(callback);
}

cl_int clSetEventCallback(cl_event event, cl_int trigger, event_listener listener, void *user_data) {
    REQUIRE_A(event, EVENT);
    REQUIRE(listener && trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE);
    struct event_callback *callback = NEW(struct event_callback);
    *callback = (struct event_callback){hold(event), trigger, listener, user_data};
    static const enum tw_stage stages[] = {
        [CL_SUBMITTED] = TW_QUEUED, [CL_RUNNING] = TW_RUNNING, [CL_COMPLETE] = TW_FINISHED};
    tw_event_notify(event->event, stages[trigger], (struct tw_callback){call_back, callback});
    tw_settle();
    return CL_SUCCESS;
}

// Events. Each record is a marker in a stream, and its time is simulated time.
#include "frontend-cuda/sharing/event.h"
#include "frontend-cuda/memory/pool.h"

enum { EXTERNAL_TO_CAPTURE = 1 }; // the record or wait becomes a node, and not a dependency within the graph

void set_event_record(struct event *event, struct tw_event *record) {
    if (event->record) tw_event_release(event->record);
    tw_event_release(event->port);
    event->record = record;
    event->port = NULL;
    event->capture_id = 0;
    array_free(&event->frontier);
    announce_record(event);
}

static void destroy_event(void *object) {
    struct event *event = object;
    set_event_record(event, NULL);
    handle_remove(&event->handle);
    free(event);
}

const struct handle_type event_type = {"an event, or has been destroyed", CUDA_INVALID_HANDLE, destroy_event};

struct event *create_event(unsigned flags) {
    struct event *event = NEW(struct event);
    event->timed = !(flags & EVENT_UNTIMED);
    event->is_interprocess = flags & EVENT_INTERPROCESS;
    handle_add(&event->handle, &event_type, event, current_device());
    return event;
}

API(cudaEventCreateWithFlags, cuda_handle *event, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(event);
    REQUIRE_FLAGS(flags, EVENT_BLOCKING_SYNC | EVENT_UNTIMED | EVENT_INTERPROCESS);
    REQUIRE(!(flags & EVENT_INTERPROCESS) || flags & EVENT_UNTIMED,
            "an interprocess event needs cudaEventDisableTiming");
    *event = create_event(flags);
    return CUDA_OK;
}

API(cudaEventCreate, cuda_handle *event) {
    ENTER();
    return api_cudaEventCreateWithFlags(event, 0);
}

API(cudaEventDestroy, cuda_handle key) {
    ENTER();
    destroy_event(FIND(event, key));
    return CUDA_OK;
}

static cuda_error check_external(const struct stream *stream) {
    return stream->capture ? CUDA_OK
                           : fail(CUDA_ILLEGAL_STATE, "an external record or wait needs a stream under capture");
}

static cuda_error capture_external(struct stream *stream, enum node_type type, cuda_handle event) {
    TRY(check_external(stream));
    return capture_work(stream, &(struct work){.type = type, .device = stream->handle.device, .event = event});
}

cuda_error check_record(cuda_handle key, const struct stream *stream, unsigned flags) {
    REQUIRE_FLAGS(flags, EXTERNAL_TO_CAPTURE);
    const struct event *event = FIND(event, key);
    if (event->handle.device != stream->handle.device)
        return fail(CUDA_INVALID_HANDLE, "the event belongs to device %d and the stream to device %d",
                    event->handle.device->index, stream->handle.device->index);
    return flags ? check_external(stream) : CUDA_OK;
}

cuda_error record_event(cuda_handle key, cuda_handle stream_key, unsigned flags) {
    struct stream *stream;
    TRY(find_stream(stream_key, &stream) ?: check_record(key, stream, flags));
    struct event *event = FIND(event, key);
    if (flags) return capture_external(stream, NODE_RECORD_EVENT, key);
    if (stream->capture) return capture_record(stream, event, (struct edge){0});
    struct tw_event *record;
    TRY(event->timed ? mark_stream(stream, NULL, &record) : mark_stream_loosely(stream, NULL, &record));
    set_event_record(event, record);
    return CUDA_OK;
}

API(cudaEventRecordWithFlags, cuda_handle event, cuda_handle stream, unsigned flags) {
    ENTER();
    return record_event(event, stream, flags);
}
PER_THREAD(cudaEventRecordWithFlags, _ptsz, cuda_handle, cuda_handle, unsigned);

API(cudaEventRecord, cuda_handle event, cuda_handle stream) {
    ENTER();
    return record_event(event, stream, 0);
}
PER_THREAD(cudaEventRecord, _ptsz, cuda_handle, cuda_handle);

API(cudaStreamWaitEvent, cuda_handle stream_key, cuda_handle key, unsigned flags) {
    ENTER();
    REQUIRE_FLAGS(flags, EXTERNAL_TO_CAPTURE);
    struct event *event = FIND(event, key);
    struct stream *stream;
    TRY(find_stream(stream_key, &stream));
    if (flags) return capture_external(stream, NODE_WAIT_EVENT, key);
    TRY(await_other_process(event));
    if (stream->capture || event->capture_id) return capture_wait(stream, event);
    if (event->port) return mark_stream_loosely(stream, event->port, NULL);
    return event->record ? mark_stream(stream, event->record, NULL) : CUDA_OK;
}
PER_THREAD(cudaStreamWaitEvent, _ptsz, cuda_handle, cuda_handle, unsigned);

// Gives a reference to the event's latest record, if it has one.
static cuda_error find_record(cuda_handle key, struct tw_event **record, struct device **device) {
    struct event *event = FIND(event, key);
    TRY(forbid_captured_event(event));
    TRY(forbid_during_capture());
    if (event->record) tw_event_retain(event->record);
    *record = event->record;
    *device = event->handle.device;
    return CUDA_OK;
}

API(cudaEventSynchronize, cuda_handle event) {
    ENTER();
    struct tw_event *record;
    struct device *device;
    TRY(await_other_process(FIND(event, event)));
    TRY(find_record(event, &record, &device));
    TRY(wait_for_event(record, device));
    trim_pools();
    return CUDA_OK;
}

API(cudaEventQuery, cuda_handle event) {
    ENTER();
    struct tw_event *record;
    struct device *device;
    if (is_pending_elsewhere(FIND(event, event))) return CUDA_NOT_READY;
    TRY(find_record(event, &record, &device));
    bool finished = true;
    if (record) {
        UNLOCKED(finished = tw_event_query(record).stage == TW_FINISHED);
        tw_event_release(record);
    }
    TRY(device_fault(device));
    return finished ? CUDA_OK : CUDA_NOT_READY;
}

static cuda_error check_timed(const struct event *event, const char *role) {
    TRY(forbid_captured_event(event));
    if (!event->timed) return fail(CUDA_INVALID_HANDLE, "the %s event was created with cudaEventDisableTiming", role);
    if (!event->record) return fail(CUDA_INVALID_HANDLE, "the %s event has not been recorded", role);
    return CUDA_OK;
}

API(cudaEventElapsedTime, float *milliseconds, cuda_handle start_key, cuda_handle end_key) {
    ENTER();
    REQUIRE_POINTER(milliseconds);
    struct event *start = FIND(event, start_key), *end = FIND(event, end_key);
    TRY(check_timed(start, "start"));
    TRY(check_timed(end, "end"));
    if (start->handle.device != end->handle.device)
        return fail(CUDA_INVALID_HANDLE, "the two events belong to different devices");

    event_list records = {0};
    add_event(&records, start->record);
    add_event(&records, end->record);
    struct tw_event_state first, last;
    UNLOCKED((last = tw_event_query(records.items[1]), first = tw_event_query(records.items[0])));
    release_events(&records);
    if (first.stage != TW_FINISHED || last.stage != TW_FINISHED) return CUDA_NOT_READY;
    *milliseconds = (float)((double)(int64_t)(last.end_ns - first.end_ns) / 1e6);
    return CUDA_OK;
}
EXPORT_AS(cudaEventElapsedTime_v2, api_cudaEventElapsedTime);

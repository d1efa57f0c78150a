#include "frontend-cuda/runtime/stream.h"

#include "frontend-cuda/memory/pool.h"

#include <pthread.h>

enum { STREAM_NON_BLOCKING = 1 };

static void drop_finished_orphans(struct device *device) {
    size_t kept = 0;
    array_each (orphan, &device->orphans) {
        if (tw_event_peek(*orphan).stage == TW_FINISHED)
            tw_event_release(*orphan);
        else
            device->orphans.items[kept++] = *orphan;
    }
    device->orphans.count = kept;
    array_reserve(&device->orphans, 2 * kept);
}

static void set_busy(struct stream *stream, bool is_busy) {
    if (is_busy == stream->is_busy) return;
    stream->is_busy = is_busy;
    if (is_busy)
        LIST_INSERT_HEAD(&stream->handle.device->busy_streams, stream, among_busy);
    else
        LIST_REMOVE(stream, among_busy);
}

static bool add_tail(event_list *events, const struct stream *stream) {
    struct tw_event *tail = tw_queue_tail(stream->queue);
    if (tail) array_push(events, tail);
    return tail;
}

static void destroy_stream(void *object) {
    struct stream *stream = object;
    struct device *device = stream->handle.device;
    leave_capture(stream);
    if (device->orphans.count == device->orphans.capacity) drop_finished_orphans(device);
    if (stream->is_busy) add_tail(&device->orphans, stream);
    set_busy(stream, false);
    tw_queue_release(stream->queue);
    if (stream->is_legacy || stream->thread) array_remove(&device->default_streams, stream);
    handle_remove(&stream->handle);
    free_dependencies(&stream->frontier);
    free(stream);
}

static const struct handle_type stream_type = {"a stream, or has been destroyed", CUDA_INVALID_HANDLE, destroy_stream};

static struct stream *create_stream(bool blocking, int priority) {
    static uint64_t last_id;
    struct device *device = current_device();
    struct stream *stream = NEW(struct stream);
    *stream = (struct stream){.id = ++last_id, .settings = default_settings, .blocking = blocking};
    stream->settings.priority = priority;
    stream->queue = tw_queue_create(
        device->gpu, (struct tw_queue_options){.api = TW_CUDA, .priority = priority, .settles_later = true});
    handle_add(&stream->handle, &stream_type, stream, device);
    return stream;
}

static struct stream *existing_default_stream(const struct device *device, bool legacy) {
    array_each (stream, &device->default_streams)
        if (legacy ? (*stream)->is_legacy : (*stream)->thread == &this_thread) return *stream;
    return NULL;
}

static pthread_key_t thread_exit;

static void destroy_thread_streams(void *unused) {
    (void)unused;
    LOCK(NEEDS_LOCK);
    array_each (context, &contexts) {
        struct stream *stream = existing_default_stream(*context, false);
        if (stream) destroy_stream(stream);
    }
}

static void watch_thread_exits(void) { pthread_key_create(&thread_exit, destroy_thread_streams); }

static struct stream *default_stream(bool legacy) {
    struct stream *stream = existing_default_stream(current_device(), legacy);
    if (stream) return stream;
    stream = create_stream(true, LEAST_PRIORITY);
    stream->is_legacy = legacy;
    array_push(&current_device()->default_streams, stream);
    if (legacy) return stream;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_thread_exits);
    pthread_setspecific(thread_exit, &this_thread);
    stream->thread = &this_thread;
    return stream;
}

cuda_error find_stream(cuda_handle key, struct stream **stream) {
    if (!key) key = this_thread.has_own_default_stream ? PER_THREAD_STREAM : LEGACY_STREAM;
    if (key == LEGACY_STREAM || key == PER_THREAD_STREAM) {
        TRY(use_context());
        *stream = default_stream(key == LEGACY_STREAM);
    } else {
        *stream = FIND(stream, key);
    }
    return CUDA_OK;
}

// Gives references to the work in other streams that the next work in this one must wait for.
static void find_implicit_waits(const struct stream *stream, event_list *waits) {
    struct device *device = stream->handle.device;
    if (!stream->is_legacy) {
        const struct stream *legacy = stream->blocking ? existing_default_stream(device, true) : NULL;
        if (legacy) add_tail(waits, legacy);
        return;
    }
    for (struct stream *other = LIST_FIRST(&device->busy_streams), *next; other; other = next) {
        next = LIST_NEXT(other, among_busy);
        set_busy(other, add_tail(waits, other));
    }
    drop_finished_orphans(device);
    array_each (orphan, &device->orphans) add_event(waits, *orphan);
}

void note_queued(struct stream *stream) {
    struct device *device = stream->handle.device;
    if (!stream->is_legacy) return set_busy(stream, stream->blocking);
    while (!LIST_EMPTY(&device->busy_streams)) set_busy(LIST_FIRST(&device->busy_streams), false);
    release_events(&device->orphans);
}

static cuda_error enqueue(struct stream *stream, const struct work *work, struct tw_event *also,
                          struct tw_event **event) {
    TRY(forbid_implicit_capture(stream));
    struct device *device = stream->handle.device;
    if (device->fence && tw_event_peek(device->fence).stage == TW_FINISHED) {
        tw_event_release(device->fence);
        device->fence = NULL;
    }
    event_list waits = {0};
    find_implicit_waits(stream, &waits);
    add_event(&waits, device->fence);
    add_event(&waits, also);
    cuda_error error =
        join_connection(stream, work, &waits) ?: work_enqueue(work, stream->queue, waits.items, waits.count, event);
    release_events(&waits);
    if (!error) note_queued(stream);
    return error;
}

cuda_error mark_stream(struct stream *stream, struct tw_event *also, struct tw_event **event) {
    return enqueue(stream, &(struct work){.type = NODE_EMPTY}, also, event);
}

// The legacy stream's next work is not given again what this marker waits for.
cuda_error mark_stream_loosely(struct stream *stream, struct tw_event *also, struct tw_event **event) {
    const struct device *device = stream->handle.device;
    bool lets_pass = !stream->is_legacy || (LIST_EMPTY(&device->busy_streams) && !device->orphans.count);
    return enqueue(stream, &(struct work){.type = NODE_EMPTY, .lets_pass = lets_pass}, also, event);
}

cuda_error submit(struct stream *stream, struct work *work, struct tw_event **event) {
    if (stream->capture) return capture_work(stream, work);
    cuda_error error = enqueue(stream, work, NULL, event);
    work_free(work);
    return error;
}

cuda_error finish_blocking_launch(struct stream *stream) {
    if (!launches_block || stream->capture) return CUDA_OK;
    return wait_for_event(tw_queue_tail(stream->queue), stream->handle.device);
}

API(cudaStreamCreateWithPriority, cuda_handle *stream, unsigned flags, int priority) {
    ENTER();
    REQUIRE_POINTER(stream);
    REQUIRE_FLAGS(flags, STREAM_NON_BLOCKING);
    *stream = create_stream(!(flags & STREAM_NON_BLOCKING), MAX(MIN(priority, LEAST_PRIORITY), GREATEST_PRIORITY));
    return CUDA_OK;
}

API(cudaStreamCreateWithFlags, cuda_handle *stream, unsigned flags) {
    ENTER();
    return api_cudaStreamCreateWithPriority(stream, flags, LEAST_PRIORITY);
}

API(cudaStreamCreate, cuda_handle *stream) {
    ENTER();
    return api_cudaStreamCreateWithPriority(stream, 0, LEAST_PRIORITY);
}

API(cudaStreamDestroy, cuda_handle key) {
    ENTER();
    destroy_stream(FIND(stream, key));
    return CUDA_OK;
}

API(cudaDeviceGetStreamPriorityRange, int *least, int *greatest) {
    ENTER();
    if (least) *least = LEAST_PRIORITY;
    if (greatest) *greatest = GREATEST_PRIORITY;
    return CUDA_OK;
}

// Gives references to all that must finish before the stream counts as idle.
static cuda_error find_pending_work(cuda_handle key, event_list *pending, struct device **device) {
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (stream->capture)
        return spoil_capture(stream->capture, CUDA_CAPTURE_UNSUPPORTED, "a stream cannot be waited for or queried");
    TRY(forbid_implicit_capture(stream));
    TRY(forbid_during_capture());
    if (stream->is_legacy) find_implicit_waits(stream, pending);
    add_tail(pending, stream);
    *device = stream->handle.device;
    return CUDA_OK;
}

API(cudaStreamSynchronize, cuda_handle stream) {
    ENTER();
    event_list pending = {0};
    struct device *device = NULL;
    TRY(find_pending_work(stream, &pending, &device));
    cuda_error error = device_fault(device);
    array_each (event, &pending) error = wait_for_event(*event, device) ?: error;
    array_free(&pending);
    trim_pools();
    return error;
}
PER_THREAD(cudaStreamSynchronize, _ptsz, cuda_handle);

API(cudaStreamQuery, cuda_handle stream) {
    ENTER();
    event_list pending = {0};
    struct device *device = NULL;
    TRY(find_pending_work(stream, &pending, &device));
    bool idle = true;
    for (size_t i = 0; idle && i < pending.count; i++)
        UNLOCKED(idle = tw_event_query(pending.items[i]).stage == TW_FINISHED);
    release_events(&pending);
    TRY(device_fault(device));
    return idle ? CUDA_OK : CUDA_NOT_READY;
}
PER_THREAD(cudaStreamQuery, _ptsz, cuda_handle);

#define STREAM_GETTER(name, type, value)                                                                               \
    API(name, cuda_handle key, type result) {                                                                          \
        ENTER();                                                                                                       \
        REQUIRE_POINTER(result);                                                                                       \
        struct stream *stream;                                                                                         \
        TRY(find_stream(key, &stream));                                                                                \
        *result = (value);                                                                                             \
        return CUDA_OK;                                                                                                \
    }                                                                                                                  \
    PER_THREAD(name, _ptsz, cuda_handle, type)

STREAM_GETTER(cudaStreamGetFlags, unsigned *, stream->blocking ? 0 : STREAM_NON_BLOCKING);
STREAM_GETTER(cudaStreamGetPriority, int *, priority_of(&stream->settings));
STREAM_GETTER(cudaStreamGetId, uint64_t *, stream->id);
STREAM_GETTER(cudaStreamGetDevice, int *, stream->handle.device->index);

API(cudaStreamSetAttribute, cuda_handle key, enum attribute_id id, const union attribute_value *value) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(key, &stream));
    return set_attribute(&stream->settings, FOR_STREAM, id, value);
}
PER_THREAD(cudaStreamSetAttribute, _ptsz, cuda_handle, enum attribute_id, const union attribute_value *);

API(cudaStreamGetAttribute, cuda_handle key, enum attribute_id id, union attribute_value *value) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(key, &stream));
    return get_attribute(&stream->settings, FOR_STREAM, id, value);
}
PER_THREAD(cudaStreamGetAttribute, _ptsz, cuda_handle, enum attribute_id, union attribute_value *);

API(cudaStreamCopyAttributes, cuda_handle to_key, cuda_handle from_key) {
    ENTER();
    struct stream *to, *from;
    TRY(find_stream(to_key, &to));
    TRY(find_stream(from_key, &from));
    to->settings = from->settings;
    return CUDA_OK;
}
PER_THREAD(cudaStreamCopyAttributes, _ptsz, cuda_handle, cuda_handle);

API(cudaLaunchHostFunc, cuda_handle key, void (*function)(void *), void *data) {
    ENTER();
    REQUIRE_POINTER(function);
    struct stream *stream;
    TRY(find_stream(key, &stream));
    return submit(stream, &(struct work){.type = NODE_HOST, .host.description = {function, data}}, NULL);
}
PER_THREAD(cudaLaunchHostFunc, _ptsz, cuda_handle, __typeof__(void (*)(void *)), void *);

API(cudaStreamAddCallback, cuda_handle key, stream_callback *callback, void *data, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(callback);
    REQUIRE_FLAGS(flags, 0);
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (stream->capture)
        return spoil_capture(stream->capture, CUDA_CAPTURE_UNSUPPORTED, "only cudaLaunchHostFunc can add a callback");
    struct work work = {.type = NODE_HOST, .host = {{.data = data}, callback, key, stream->handle.device}};
    return submit(stream, &work, NULL);
}
PER_THREAD(cudaStreamAddCallback, _ptsz, cuda_handle, stream_callback *, void *, unsigned);

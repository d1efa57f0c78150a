// Stream capture: between its beginning and its end, work for a stream becomes nodes of a graph. Other streams join
// the capture by waiting for an event that was recorded in it.
#include "frontend-cuda/runtime/stream.h"

struct capture {
    uint64_t id;
    struct graph *graph;
    bool graph_is_borrowed;         // from the program, by cudaStreamBeginCaptureToGraph
    ARRAY(struct stream *) streams; // the first is where it began
    enum capture_mode mode;
    const struct thread_state *thread;
    const struct tw_range *ranges; // that were open at its beginning
    bool spoiled;
};

static ARRAY(struct capture *) captures;

cuda_error spoil_capture(struct capture *capture, cuda_error error, const char *mistake) {
    capture->spoiled = true;
    return fail(error, "during a stream capture, %s; the capture is now invalid", mistake);
}

static cuda_error check_capture(const struct capture *capture) {
    return capture->spoiled ? fail_quietly(CUDA_CAPTURE_INVALIDATED) : CUDA_OK;
}

cuda_error forbid_during_capture(void) {
    if (this_thread.capture_mode == CAPTURE_RELAXED) return CUDA_OK;
    array_each (item, &captures) {
        struct capture *capture = *item;
        bool own = capture->thread == &this_thread && capture->mode != CAPTURE_RELAXED;
        if (own || (capture->mode == CAPTURE_GLOBAL && this_thread.capture_mode == CAPTURE_GLOBAL))
            return spoil_capture(capture, CUDA_CAPTURE_UNSUPPORTED, "this call needs cudaStreamCaptureModeRelaxed");
    }
    return CUDA_OK;
}

// The capture that one of the device's streams is in, or with `blocking` one of its blocking streams.
static struct capture *capture_on(const struct device *device, bool blocking) {
    array_each (capture, &captures)
        array_each (stream, &(*capture)->streams)
            if ((*stream)->handle.device == device && ((*stream)->blocking || !blocking)) return *capture;
    return NULL;
}

cuda_error forbid_device_capture(const struct device *device) {
    struct capture *capture = capture_on(device, false);
    return capture ? spoil_capture(capture, CUDA_CAPTURE_UNSUPPORTED, "the device cannot be waited for") : CUDA_OK;
}

static struct capture *capture_that_blocks(const struct stream *stream) {
    return stream->is_legacy ? capture_on(stream->handle.device, true) : NULL;
}

cuda_error forbid_implicit_capture(const struct stream *stream) {
    struct capture *capture = capture_that_blocks(stream);
    if (!capture) return CUDA_OK;
    return spoil_capture(capture, CUDA_CAPTURE_IMPLICIT,
                         "the default stream can be used only if the captured one is cudaStreamNonBlocking");
}

static struct capture *capture_of(const struct event *event) {
    array_each (capture, &captures)
        if ((*capture)->id == event->capture_id) return *capture;
    return NULL;
}

cuda_error forbid_captured_event(const struct event *event) {
    if (!event->capture_id) return CUDA_OK;
    struct capture *capture = capture_of(event);
    REQUIRE(capture, "the event was last recorded in a capture that has ended; record it again");
    return spoil_capture(capture, CUDA_CAPTURED_EVENT, "only a stream can wait for a captured event");
}

struct graph *graph_of(const struct capture *capture) {
    return capture->graph;
}

// The frontier's edges were given before it was known where they lead.
static void aim_frontier(struct dependencies *frontier, const struct work *work) {
    for (size_t i = 0; i < frontier->nodes.count; i++) {
        struct edge *edge = &frontier->edges.items[i];
        if (work->type != NODE_KERNEL && edge->type) *edge = (struct edge){0};
        if (work->type == NODE_KERNEL && work->kernel.settings.may_start_early &&
            frontier->nodes.items[i]->work.type == NODE_KERNEL && !edge->from_port)
            *edge = (struct edge){.from_port = PORT_PROGRAMMATIC, .type = EDGE_PROGRAMMATIC};
    }
}

cuda_error capture_work(struct stream *stream, struct work *work) {
    cuda_error error = check_capture(stream->capture);
    if (error || is_empty_transfer(work)) {
        work_free(work);
        return error;
    }
    work->device = stream->handle.device;
    work->captured_in = tw_open_ranges(stream->capture->ranges);
    aim_frontier(&stream->frontier, work);
    struct node *node = graph_add(stream->capture->graph, work, &stream->frontier);
    stream->frontier.nodes.count = stream->frontier.edges.count = 0;
    add_dependency(&stream->frontier, node, (struct edge){0});
    return CUDA_OK;
}

cuda_error capture_record(struct stream *stream, struct event *event, struct edge edge) {
    TRY(check_capture(stream->capture));
    set_event_record(event, NULL);
    event->edge = edge;
    event->capture_id = stream->capture->id;
    array_each (node, &stream->frontier.nodes) array_push(&event->frontier, *node);
    return CUDA_OK;
}

static void join(struct capture *capture, struct stream *stream) {
    stream->capture = capture;
    array_push(&capture->streams, stream);
}

cuda_error capture_wait(struct stream *stream, const struct event *event) {
    if (!event->capture_id) {
        if (!event->record) return CUDA_OK;
        return spoil_capture(stream->capture, CUDA_CAPTURE_ISOLATION,
                             "waiting for an event from outside it needs cudaEventWaitExternal");
    }
    struct capture *capture = capture_of(event);
    if (!capture) return forbid_captured_event(event);
    TRY(check_capture(capture));
    if (stream->is_legacy) return spoil_capture(capture, CUDA_CAPTURE_IMPLICIT, "the default stream cannot join in");
    if (stream->capture && stream->capture != capture) {
        capture->spoiled = true;
        return spoil_capture(stream->capture, CUDA_CAPTURE_MERGE, "a stream cannot wait for another capture's event");
    }
    if (!stream->capture) join(capture, stream);
    // The program may have destroyed a node since the record.
    array_each (node, &event->frontier)
        if (handle_find(&node_type, *node) && (*node)->graph == capture->graph &&
            !has_node(&stream->frontier.nodes, *node))
            add_dependency(&stream->frontier, *node, event->edge);
    return CUDA_OK;
}

void forget_captured_node(const struct node *node) {
    array_each (capture, &captures)
        array_each (stream, &(*capture)->streams) remove_dependency(&(*stream)->frontier, node);
}

// Gives the graph if it is wanted, and otherwise destroys it.
static struct graph *end(struct capture *capture, bool wanted) {
    array_remove(&captures, capture);
    array_each (stream, &capture->streams) {
        (*stream)->capture = NULL;
        free_dependencies(&(*stream)->frontier);
    }
    struct graph *graph = capture->graph;
    graph->is_captured = false;
    if (!wanted && !capture->graph_is_borrowed) graph_destroy(graph);
    array_free(&capture->streams);
    free(capture);
    return wanted ? graph : NULL;
}

void abandon_capture_into(const struct graph *graph) {
    array_each (capture, &captures)
        if ((*capture)->graph == graph) {
            end(*capture, true);
            return;
        }
}

void leave_capture(struct stream *stream) {
    struct capture *capture = stream->capture;
    if (!capture) return;
    if (capture->streams.items[0] == stream)
        end(capture, false);
    else
        array_remove(&capture->streams, stream);
}

static cuda_error begin(cuda_handle key, struct graph *graph, const cuda_handle *dependencies, const struct edge *edges,
                        size_t count, enum capture_mode mode) {
    static uint64_t last_id;
    REQUIRE(mode <= CAPTURE_RELAXED, "there is no capture mode %d", (int)mode);
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (stream->is_legacy)
        return fail(CUDA_CAPTURE_UNSUPPORTED, "the legacy default stream cannot be captured; create a stream");
    if (stream->capture) return fail(CUDA_ILLEGAL_STATE, "the stream is already being captured");
    if (graph) TRY(find_dependencies(graph, dependencies, edges, count, NODE_KERNEL, &stream->frontier));
    struct capture *capture = NEW(struct capture);
    *capture = (struct capture){.id = ++last_id,
                                .graph = graph ?: graph_create(),
                                .graph_is_borrowed = graph != NULL,
                                .mode = mode,
                                .thread = &this_thread,
                                .ranges = tw_open_ranges(NULL)};
    capture->graph->is_captured = true;
    join(capture, stream);
    array_push(&captures, capture);
    return CUDA_OK;
}

API(cudaStreamBeginCapture, cuda_handle stream, enum capture_mode mode) {
    ENTER();
    return begin(stream, NULL, NULL, NULL, 0, mode);
}
PER_THREAD(cudaStreamBeginCapture, _ptsz, cuda_handle, enum capture_mode);

API(cudaStreamBeginCaptureToGraph, cuda_handle stream, cuda_handle key, const cuda_handle *dependencies,
    const struct edge *edges, size_t count, enum capture_mode mode) {
    ENTER();
    struct graph *graph = FIND(graph, key);
    if (graph->is_captured) return fail(CUDA_ILLEGAL_STATE, "another capture is adding to the graph");
    return begin(stream, graph, dependencies, edges, count, mode);
}
PER_THREAD(cudaStreamBeginCaptureToGraph, _ptsz, cuda_handle, cuda_handle, const cuda_handle *, const struct edge *,
           size_t, enum capture_mode);

// Whether the first stream's work comes after that of all the others.
static bool is_joined(const struct capture *capture) {
    bool *reached = NEW_ARRAY(bool, capture->graph->nodes.count), joined = true;
    node_list pending = {0};
    array_each (node, &capture->streams.items[0]->frontier.nodes) array_push(&pending, *node);
    while (pending.count) {
        const struct node *node = array_pop(&pending);
        if (!reached[node->index])
            array_each (dependency, &node->dependencies.nodes) array_push(&pending, *dependency);
        reached[node->index] = true;
    }
    array_each (stream, &capture->streams)
        array_each (node, &(*stream)->frontier.nodes) joined = joined && reached[(*node)->index];
    array_free(&pending);
    free(reached);
    return joined;
}

API(cudaStreamEndCapture, cuda_handle key, cuda_handle *graph) {
    ENTER();
    if (graph) *graph = NULL;
    struct stream *stream;
    TRY(find_stream(key, &stream));
    struct capture *capture = stream->capture;
    if (!capture) return fail(CUDA_ILLEGAL_STATE, "the stream is not being captured");
    if (capture->streams.items[0] != stream)
        return spoil_capture(capture, CUDA_CAPTURE_UNMATCHED, "only the stream that began it can end it");
    cuda_error error = check_capture(capture);
    if (!error && capture->mode != CAPTURE_RELAXED && capture->thread != &this_thread)
        error = fail(CUDA_CAPTURE_WRONG_THREAD, "only the thread that began this capture can end it");
    if (!error && !is_joined(capture))
        error = fail(CUDA_CAPTURE_UNJOINED,
                     "another stream has captured work that this one does not wait for; join it with an event");
    struct graph *captured = end(capture, !error && graph);
    if (graph) *graph = captured;
    return error;
}
PER_THREAD(cudaStreamEndCapture, _ptsz, cuda_handle, cuda_handle *);

API_13(cudaStreamGetCaptureInfo, cuda_handle key, enum capture_status *status, uint64_t *id, cuda_handle *graph,
       struct node *const **dependencies, const struct edge **edges, size_t *count) {
    ENTER();
    REQUIRE_POINTER(status);
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (capture_that_blocks(stream)) return fail_quietly(CUDA_CAPTURE_IMPLICIT);
    const struct capture *capture = stream->capture;
    *status = !capture ? CAPTURE_NONE : capture->spoiled ? CAPTURE_INVALIDATED : CAPTURE_ACTIVE;
    if (*status != CAPTURE_ACTIVE) return CUDA_OK;
    if (dependencies && !edges) TRY(require_ordinary_edges(&stream->frontier));
    if (id) *id = capture->id;
    if (graph) *graph = capture->graph;
    if (dependencies) *dependencies = stream->frontier.nodes.items;
    if (edges) *edges = stream->frontier.edges.items;
    if (count) *count = stream->frontier.nodes.count;
    return CUDA_OK;
}
PER_THREAD_13(cudaStreamGetCaptureInfo, cuda_handle, enum capture_status *, uint64_t *, cuda_handle *,
              struct node *const **, const struct edge **, size_t *);
EXPORT_AS(cudaStreamGetCaptureInfo_v3, v13_cudaStreamGetCaptureInfo);
EXPORT_AS(cudaStreamGetCaptureInfo_v3_ptsz, v13_cudaStreamGetCaptureInfo_ptsz);

API(cudaStreamGetCaptureInfo_v2, cuda_handle stream, enum capture_status *status, uint64_t *id, cuda_handle *graph,
    struct node *const **dependencies, size_t *count) {
    return v13_cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, NULL, count);
}
PER_THREAD(cudaStreamGetCaptureInfo_v2, _ptsz, cuda_handle, enum capture_status *, uint64_t *, cuda_handle *,
           struct node *const **, size_t *);

API_12(cudaStreamGetCaptureInfo, cuda_handle stream, enum capture_status *status, uint64_t *id) {
    return v13_cudaStreamGetCaptureInfo(stream, status, id, NULL, NULL, NULL, NULL);
}
PER_THREAD_12(cudaStreamGetCaptureInfo, cuda_handle, enum capture_status *, uint64_t *);

API(cudaStreamIsCapturing, cuda_handle stream, enum capture_status *status) {
    ENTER();
    return v12_cudaStreamGetCaptureInfo(stream, status, NULL);
}
PER_THREAD(cudaStreamIsCapturing, _ptsz, cuda_handle, enum capture_status *);

API_13(cudaStreamUpdateCaptureDependencies, cuda_handle key, const cuda_handle *dependencies, const struct edge *edges,
       size_t count, unsigned flags) {
    enum { REPLACE = 1 };
    ENTER();
    REQUIRE_FLAGS(flags, REPLACE);
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (!stream->capture) return fail(CUDA_ILLEGAL_STATE, "the stream is not being captured");
    // The lists may be those that cudaStreamGetCaptureInfo lent out, so new ones are built.
    struct dependencies frontier = {0};
    for (size_t i = 0; !flags && i < stream->frontier.nodes.count; i++)
        add_dependency(&frontier, stream->frontier.nodes.items[i], stream->frontier.edges.items[i]);
    cuda_error error = find_dependencies(stream->capture->graph, dependencies, edges, count, NODE_KERNEL, &frontier);
    free_dependencies(error ? &frontier : &stream->frontier);
    if (!error) stream->frontier = frontier;
    return error;
}
PER_THREAD_13(cudaStreamUpdateCaptureDependencies, cuda_handle, const cuda_handle *, const struct edge *, size_t,
              unsigned);
EXPORT_AS(cudaStreamUpdateCaptureDependencies_v2, v13_cudaStreamUpdateCaptureDependencies);
EXPORT_AS(cudaStreamUpdateCaptureDependencies_v2_ptsz, v13_cudaStreamUpdateCaptureDependencies_ptsz);

API_12(cudaStreamUpdateCaptureDependencies, cuda_handle stream, const cuda_handle *dependencies, size_t count,
       unsigned flags) {
    return v13_cudaStreamUpdateCaptureDependencies(stream, dependencies, NULL, count, flags);
}
PER_THREAD_12(cudaStreamUpdateCaptureDependencies, cuda_handle, const cuda_handle *, size_t, unsigned);

API(cudaThreadExchangeStreamCaptureMode, enum capture_mode *mode) {
    ENTER();
    REQUIRE(mode && *mode <= CAPTURE_RELAXED, "the capture mode is not valid");
    enum capture_mode previous = this_thread.capture_mode;
    this_thread.capture_mode = *mode;
    *mode = previous;
    return CUDA_OK;
}

// Executable graphs. Each runs a clone of its graph, whose nodes go into queues that are ordered only by their edges.
#include "frontend-cuda/common/variables.h"
#include "frontend-cuda/graphs/conditional.h"
#include "frontend-cuda/graphs/memory.h"
#include "frontend-cuda/sharing/event.h"

static void destroy_executable(void *object) {
    struct executable *executable = object;
    keep_user_objects(executable->graph, executable->last_launch);
    graph_destroy(executable->graph);
    tw_graph_destroy(executable->on_device);
    if (executable->last_launch) tw_event_release(executable->last_launch);
    handle_remove(&executable->handle);
    free(executable);
}

const struct handle_type executable_type = {"an executable graph, or has been destroyed", CUDA_INVALID_VALUE,
                                            destroy_executable};

static const struct node *find_cycle(const struct graph *graph) {
    node_list sorted = {0};
    const struct node *on_cycle = graph_sort(graph, &sorted);
    array_free(&sorted);
    array_each (node, &graph->nodes) each_inner_graph(inner, &(*node)->work) on_cycle = on_cycle ?: find_cycle(*inner);
    return on_cycle;
}

cuda_error check_memory_is_free_for(const struct graph *graph, const struct graph *clone) {
    if (!graph->twin || graph->twin == clone) return CUDA_OK;
    return forbid_memory_nodes(graph, "have two executable graphs at once; destroy the first");
}

static struct priorities priorities_for(const struct executable *executable, const struct stream *stream) {
    return (struct priorities){priority_of(&stream->settings), executable->flags & NODE_PRIORITIES};
}

// What goes ahead of a launch is the memory for its allocations, or the plan that kernels can launch.
static cuda_error upload(const struct executable *executable, const struct stream *stream) {
    if (!(executable->flags & DEVICE_LAUNCH)) return back_graph_memory(executable->graph, stream);
    struct tw_plan *plan;
    cuda_error error = make_plan(&(struct work){.type = NODE_GRAPH, .child = executable->graph},
                                 priorities_for(executable, stream), &plan);
    if (error)
        tw_plan_release(plan);
    else
        tw_graph_upload(executable->on_device, plan);
    return error;
}

API(cudaGraphUpload, cuda_handle key, cuda_handle stream_key) {
    ENTER();
    const struct executable *executable = FIND(executable, key);
    struct stream *stream;
    TRY(find_stream(stream_key, &stream));
    if (stream->capture) return spoil_capture(stream->capture, CUDA_CAPTURE_UNSUPPORTED, "a graph cannot be uploaded");
    return upload(executable, stream);
}
PER_THREAD(cudaGraphUpload, _ptsz, cuda_handle, cuda_handle);

API(cudaGraphInstantiateWithParams, cuda_handle *result, cuda_handle key, struct instantiation *parameters) {
    ENTER();
    REQUIRE_POINTER(parameters);
    parameters->failed_node = NULL;
    parameters->result = INSTANTIATION_FAILED;
    REQUIRE_POINTER(result);
    struct graph *graph = FIND(graph, key);
    uint64_t flags = parameters->flags;
    REQUIRE_FLAGS(flags, UPLOAD | NODE_PRIORITIES | (flags & DEVICE_LAUNCH ?: FREE_ON_LAUNCH));
    if (cuda_variables.graph_priority == NODE_PRIORITY) flags |= NODE_PRIORITIES;
    if (cuda_variables.graph_priority == STREAM_PRIORITY) flags &= ~(uint64_t)NODE_PRIORITIES;
    TRY(forbid_during_capture());
    TRY(forbid_child(graph, "be instantiated by itself"));
    TRY(check_memory_is_free_for(graph, NULL));
    if (graph->twin) TRY(forbid_conditions(graph, "have two executable graphs at once; destroy the first"));
    parameters->failed_node = find_cycle(graph);
    if (parameters->failed_node) parameters->result = INSTANTIATION_BAD_STRUCTURE;
    REQUIRE(!parameters->failed_node, "the graph's dependencies form a cycle");
    TRY(check_for_device(graph, parameters));

    struct executable *executable = NEW(struct executable);
    *executable = (struct executable){.graph = graph_clone(graph), .flags = flags};
    executable->on_device = tw_graph_create(current_device()->gpu, flags & DEVICE_LAUNCH ? address_of(executable) : 0);
    link_twins(executable->graph, graph);
    handle_add(&executable->handle, &executable_type, executable, current_device());
    cuda_error error = flags & UPLOAD ? api_cudaGraphUpload(executable, parameters->upload_stream) : CUDA_OK;
    if (error) {
        destroy_executable(executable);
        return error;
    }
    parameters->result = INSTANTIATION_DONE;
    *result = executable;
    return CUDA_OK;
}
PER_THREAD(cudaGraphInstantiateWithParams, _ptsz, cuda_handle *, cuda_handle, struct instantiation *);

API(cudaGraphInstantiateWithFlags, cuda_handle *result, cuda_handle graph, uint64_t flags) {
    ENTER();
    REQUIRE(!(flags & UPLOAD), "only cudaGraphInstantiateWithParams can name a stream for an upload");
    return api_cudaGraphInstantiateWithParams(result, graph, &(struct instantiation){.flags = flags});
}

API(cudaGraphInstantiate, cuda_handle *result, cuda_handle graph, uint64_t flags) {
    ENTER();
    return api_cudaGraphInstantiateWithFlags(result, graph, flags);
}

API(cudaGraphExecGetFlags, cuda_handle key, uint64_t *flags) {
    ENTER();
    REQUIRE_POINTER(flags);
    *flags = FIND(executable, key)->flags & ~(uint64_t)(UPLOAD | NODE_PRIORITIES); // as NVIDIA's driver answers
    return CUDA_OK;
}

API(cudaGraphExecDestroy, cuda_handle key) {
    ENTER();
    TRY(forbid_during_capture());
    destroy_executable(FIND(executable, key));
    return CUDA_OK;
}

// One launch of a graph.
struct run {
    struct tw_queue *queues[MAX_DEVICES];
    struct priorities priorities;
    struct tw_run *on_device;
    ARRAY(struct block *) blocks; // those that it allocates or frees
};

// A queue has one barrier for cooperative grids, so each of those, which may run side by side, gets a new queue.
static struct tw_queue *queue_for(struct run *run, const struct work *work) {
    const struct device *device = work->device;
    struct tw_queue **queue = &run->queues[device->index];
    if (*queue && work->type == NODE_KERNEL && work->kernel.settings.cooperative) {
        tw_queue_release(*queue);
        *queue = NULL;
    }
    struct tw_queue_options options = {
        .api = TW_CUDA, .out_of_order = true, .priority = run->priorities.of_stream, .settles_later = true};
    if (!*queue) *queue = tw_queue_create(device->gpu, options);
    return *queue;
}

static cuda_error enqueue_graph(struct run *run, const struct graph *graph, const event_list *before, event_list *ends);

static cuda_error enqueue_node(struct run *run, const struct node *node, event_list *waits, struct tw_event **event) {
    struct work copy = work_to_run(node, run->priorities), *work = &copy;
    work->run = run->on_device;
    struct event *named = NULL;
    if (work->type == NODE_WAIT_EVENT || work->type == NODE_RECORD_EVENT) named = FIND(event, work->event);
    if (work->type == NODE_WAIT_EVENT) {
        TRY(await_other_process(named));
        add_event(waits, named->record);
    }
    if (work->type == NODE_GRAPH) {
        event_list ends = {0};
        cuda_error error = enqueue_graph(run, work->child, waits, &ends);
        array_each (end, &ends) add_event(waits, *end);
        release_events(&ends);
        TRY(error);
    }
    if (is_memory_work(work)) {
        set_block_in_use(work->block, work->type == NODE_ALLOCATE);
        array_push(&run->blocks, work->block);
    }
    bool has_plan = work->type == NODE_CONDITIONAL;
    cuda_error error = has_plan ? make_plan(work, run->priorities, &work->conditional.plan) : CUDA_OK;
    if (!error) error = work_enqueue(work, queue_for(run, work), waits->items, waits->count, event);
    if (has_plan) tw_plan_release(work->conditional.plan);
    TRY(error);
    if (work->type == NODE_RECORD_EVENT) {
        tw_event_retain(*event);
        set_event_record(named, *event);
    }
    return CUDA_OK;
}

// Queues the graph behind `before`, and adds the events of the nodes whose end nothing waits for to `ends`.
static cuda_error enqueue_graph(struct run *run, const struct graph *graph, const event_list *before,
                                event_list *ends) {
    struct queued {
        struct tw_event *event;
        bool has_dependents;
    } *queued = NEW_ARRAY(struct queued, graph->nodes.count);
    node_list sorted = {0};
    graph_sort(graph, &sorted);
    cuda_error error = CUDA_OK;
    for (size_t i = 0; !error && i < sorted.count; i++) {
        const struct node *node = sorted.items[i];
        event_list waits = {0};
        array_each (dependency, &node->dependencies.nodes) {
            struct tw_port port = port_of(node->dependencies.edges.items[dependency - node->dependencies.nodes.items]);
            array_push(&waits, tw_event_port(queued[(*dependency)->index].event, port));
            queued[(*dependency)->index].has_dependents |= port.moment == TW_AT_END || port.is_programmatic;
        }
        if (!waits.count)
            array_each (event, before) add_event(&waits, *event);
        error = enqueue_node(run, node, &waits, &queued[node->index].event);
        release_events(&waits);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (error || !queued[i].has_dependents) add_event(ends, queued[i].event);
        if (queued[i].event) tw_event_release(queued[i].event);
    }
    array_free(&sorted);
    free(queued);
    return error;
}

API(cudaGraphLaunch, cuda_handle key, cuda_handle stream_key) {
    ENTER();
    struct executable *executable = FIND(executable, key);
    struct stream *stream;
    TRY(find_stream(stream_key, &stream));
    if (stream->capture) return spoil_capture(stream->capture, CUDA_CAPTURE_UNSUPPORTED, "a graph cannot be launched");
    TRY(check_graph_memory(executable->graph, executable->flags & FREE_ON_LAUNCH));
    TRY(upload(executable, stream));
    struct tw_event *start;
    TRY(mark_stream(stream, executable->last_launch, &start));

    struct run run = {.priorities = priorities_for(executable, stream),
                      .on_device = tw_run_open(executable->on_device, stream->queue)};
    array_each (condition, &executable->graph->conditions)
        tw_run_declare_condition(run.on_device, condition->is_reset, condition->value);
    event_list ends = {0};
    cuda_error error = enqueue_graph(&run, executable->graph, &(event_list){.items = &start, .count = 1}, &ends);
    struct tw_event *end = tw_run_close(run.on_device, ends.items, ends.count);
    array_each (block, &run.blocks) set_block_user(*block, stream, end);
    if (executable->last_launch) tw_event_release(executable->last_launch);
    executable->last_launch = end;

    tw_event_release(start);
    release_events(&ends);
    array_free(&run.blocks);
    for (int i = 0; i < device_count; i++)
        if (run.queues[i]) tw_queue_release(run.queues[i]);
    return error ?: finish_blocking_launch(stream);
}
PER_THREAD(cudaGraphLaunch, _ptsz, cuda_handle, cuda_handle);

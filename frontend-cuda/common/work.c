#include "frontend-cuda/common/work.h"

#include "frontend-cuda/graphs/graph.h"
#include "frontend-cuda/memory/pool.h"

struct work work_clone(const struct work *work) {
    struct work clone = *work;
    if (work->type == NODE_KERNEL) {
        size_t bytes = work->kernel.parameter_bytes;
        clone.kernel.parameters = memcpy(must_calloc(bytes, 1), work->kernel.parameters, bytes);
        clone.kernel.description.arguments = NULL;
    }
    if (work->type == NODE_GRAPH) clone.child = graph_clone(work->child);
    if (work->type == NODE_CONDITIONAL) {
        clone.conditional.bodies = NEW_ARRAY(struct graph *, work->conditional.body_count);
        each_inner_graph(body, work) clone.conditional.bodies[body - work->conditional.bodies] = graph_clone(*body);
    }
    if (is_memory_work(work)) block_retain(work->block);
    return clone;
}

void work_free(struct work *work) {
    if (work->type == NODE_KERNEL) {
        free(work->kernel.parameters);
        free(work->kernel.description.arguments);
    }
    each_inner_graph(inner, work) graph_destroy(*inner);
    if (work->type == NODE_CONDITIONAL) free(work->conditional.bodies);
    if (is_memory_work(work)) block_release(work->block);
    work->type = NODE_EMPTY;
}

void call_host_function(struct host_description description) {
    bool nested = this_thread.in_host_function;
    this_thread.in_host_function = true;
    description.function(description.data);
    this_thread.in_host_function = nested;
}

static void call_stream_callback(void *context) {
    const struct host_call *call = context;
    call->callback(call->stream, error_of(tw_gpu_fault(call->device->gpu)), call->description.data);
}

// After a failure a stream callback is told of it, and a host function is not called.
static void run_host_call(void *context, enum tw_status status) {
    struct host_call call = *(struct host_call *)context;
    free(context);
    if (call.callback)
        call_host_function((struct host_description){call_stream_callback, &call});
    else if (status == TW_OK)
        call_host_function(call.description);
}

cuda_error describe_work(const struct work *work, struct tw_command *command) {
    *command = (struct tw_command){
        .kind = TW_MARKER, .run = work->run, .captured_in = work->captured_in, .lets_pass = work->lets_pass};
    if (work->type == NODE_KERNEL) {
        command->kind = TW_LAUNCH;
        return describe_launch(work, &command->launch);
    }
    if (is_empty_transfer(work)) return CUDA_OK;
    if (work->type == NODE_COPY) command->kind = TW_COPY, command->copy = work->copy.command;
    if (work->type == NODE_FILL) command->kind = TW_FILL, command->fill = work->fill.command;
    if (work->type == NODE_CONDITIONAL) command->kind = TW_PLAN, command->plan = work->conditional.plan;
    return CUDA_OK;
}

cuda_error work_enqueue(const struct work *work, struct tw_queue *queue, struct tw_event *const *waits,
                        size_t wait_count, struct tw_event **event) {
    struct tw_command command;
    TRY(describe_work(work, &command));
    struct host_call *call = NULL;
    if (work->type == NODE_HOST) {
        call = NEW(struct host_call);
        *call = work->host;
        command.kind = TW_CALLBACK;
        command.callback = (struct tw_callback){run_host_call, call};
    }
    struct reason why;
    enum tw_status status = tw_enqueue(queue, &command, waits, wait_count, event, &why);
    if (status == TW_OK) return CUDA_OK;
    free(call);
    return fail(error_of(status), "%s", why.text);
}

void add_event(event_list *events, struct tw_event *event) {
    if (!event) return;
    tw_event_retain(event);
    array_push(events, event);
}

void release_events(event_list *events) {
    array_each (event, events) tw_event_release(*event);
    array_free(events);
}

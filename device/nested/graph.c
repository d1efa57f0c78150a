// Executable graphs on the device: their conditions, and their launches by the host and by kernels.
#include "device/host/lock.h"
#include "device/nested/calls.h"
#include "device/nested/plans.h"
#include "device/queues/ports.h"

struct tw_graph {
    size_t references; // the front end's, and each unfinished launch's
    const struct tw_gpu *gpu;
    uint64_t handle;
    struct tw_plan *uploaded; // or NULL
    size_t device_launches;   // that are unfinished
    ARRAY(uint32_t) values;
};

// A launch is queued before the last has finished, so the values that it starts with cannot be stored in the graph.
struct graph_run {
    struct tw_graph *graph;
    bool is_from_device;
    ARRAY(struct reset {
        bool holds; // until a kernel sets the condition
        uint32_t value;
    })
    resets;
};

static struct table graphs; // by handle

struct tw_graph *tw_graph_create(struct tw_gpu *gpu, uint64_t handle) {
    WITH_DEVICE_LOCK;
    struct tw_graph *graph = NEW(struct tw_graph);
    *graph = (struct tw_graph){.references = 1, .gpu = gpu, .handle = handle};
    if (handle) *table_place(&graphs, handle) = graph;
    return graph;
}

static void release(struct tw_graph *graph) {
    if (--graph->references) return;
    tw_plan_release(graph->uploaded);
    array_free(&graph->values);
    free(graph);
}

void tw_graph_destroy(struct tw_graph *graph) {
    WITH_DEVICE_LOCK;
    table_take(&graphs, graph->handle);
    release(graph);
}

void tw_graph_upload(struct tw_graph *graph, struct tw_plan *plan) {
    WITH_DEVICE_LOCK;
    tw_plan_release(graph->uploaded);
    graph->uploaded = plan;
}

static void begin_run(struct command *command, struct tw_graph *graph, bool is_from_device) {
    struct graph_run *run = family_of(command)->run = NEW(struct graph_run);
    *run = (struct graph_run){.graph = graph, .is_from_device = is_from_device};
    graph->references++;
    graph->device_launches += is_from_device;
    command->run = command;
}

void graph_run_free(struct graph_run *run) {
    if (!run) return;
    run->graph->device_launches -= run->is_from_device;
    release(run->graph);
    array_free(&run->resets);
    free(run);
}

struct tw_run *tw_run_open(struct tw_graph *graph, struct tw_queue *queue) {
    WITH_DEVICE_LOCK;
    struct command *marker = command_create(queue, &(struct tw_command){.kind = TW_MARKER}, NULL, NULL);
    begin_run(marker, graph, false);
    return (struct tw_run *)marker;
}

void tw_run_declare_condition(struct tw_run *run, bool is_reset, uint32_t value) {
    WITH_DEVICE_LOCK;
    struct graph_run *own = command_of_run(run)->family->run;
    array_push(&own->resets, {is_reset, value});
    if (own->graph->values.count < own->resets.count) array_push(&own->graph->values, 0);
}

struct tw_event *tw_run_close(struct tw_run *run, struct tw_event *const *waits, size_t wait_count) {
    WITH_DEVICE_LOCK;
    struct tw_event *event;
    command_enqueue(command_of_run(run), &(struct tw_command){.kind = TW_MARKER}, waits, wait_count, &event);
    return event;
}

uint32_t graph_run_condition(const struct command *run, uint32_t condition) {
    const struct graph_run *own = run->family->run;
    const struct reset *reset = &own->resets.items[condition];
    return reset->holds ? reset->value : own->graph->values.items[condition];
}

uint64_t graph_run_handle(const struct command *run) { return run->family->run->graph->handle; }

bool tw_caller_set_condition(struct tw_caller *caller, uint32_t condition, uint32_t value) {
    const struct graph_run *run = caller->command->run ? caller->command->run->family->run : NULL;
    if (!run || condition >= run->resets.count) return false;
    run->resets.items[condition].holds = false;
    run->graph->values.items[condition] = value;
    return true;
}

// A graph runs once at a time, though it may queue itself as its own tail.
static bool is_free(const struct tw_graph *graph, const struct graph_run *current, enum tw_graph_way way) {
    bool follows_itself = graph == current->graph && way == TW_GRAPH_TAIL;
    return graph->uploaded && graph->device_launches == (follows_itself && current->is_from_device);
}

enum tw_status tw_caller_launch_graph(struct tw_caller *caller, uint64_t handle, enum tw_graph_way way) {
    struct command *current = caller->command->run;
    struct tw_graph *graph = table_find(&graphs, handle);
    if (!current || !graph || graph->gpu != tw_caller_gpu(caller)) return TW_NOT_FOUND;
    if (!is_free(graph, current->family->run, way)) return TW_NOT_READY;
    struct command *command = caller_create_command(caller, family_unordered_queue(current),
                                                    &(struct tw_command){TW_PLAN, .plan = graph->uploaded}, NULL);
    begin_run(command, graph, true);
    if (way == TW_GRAPH_TAIL) {
        family_add_tail(current, command);
    } else if (way == TW_GRAPH_CHILD || current->head) {
        family_add(way == TW_GRAPH_CHILD ? current : current->head, command);
    } else {
        add_prerequisite(current, command->event);
        command_submit(command, &(struct tw_command){0});
    }
    return TW_OK;
}

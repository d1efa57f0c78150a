// Graphs, as far as the device decides what they do: conditional nodes, and graphs that kernels launch.
#pragma once

#include "device/queues/queue.h"

// Work that is queued when its turn has come, by a command of the kind TW_PLAN. It has one or more bodies, of which a
// condition chooses. Once it is built it never changes, and counts its references.
struct tw_plan;

enum tw_plan_kind {
    TW_PLAN_IF,     // the first body if the condition is not 0, or else any second
    TW_PLAN_WHILE,  // its one body until the condition is 0
    TW_PLAN_SWITCH, // the body of that number, if there is one
    TW_PLAN_ONCE,   // its one body, with no condition
};

struct tw_plan_edge {
    size_t from; // an earlier step of the body
    struct tw_port port;
};

EXPORT struct tw_plan *tw_plan_create(enum tw_plan_kind kind, uint32_t condition, size_t bodies);
// Adds a body's next step. It copies a launch's parameters, and takes a reference to a plan.
EXPORT void tw_plan_add(struct tw_plan *plan, size_t body, const struct tw_command *command,
                        const struct tw_plan_edge *edges, size_t edge_count);
EXPORT void tw_plan_release(struct tw_plan *plan);

// What lasts from one launch of an executable graph to the next: the values of its conditions, which start as 0.
struct tw_graph;

// Kernels can launch it by `handle`, unless that is 0.
EXPORT struct tw_graph *tw_graph_create(struct tw_gpu *gpu, uint64_t handle);
// Its launches still run.
EXPORT void tw_graph_destroy(struct tw_graph *graph);
// Gives it what kernels launch from now on. It takes the reference over.
EXPORT void tw_graph_upload(struct tw_graph *graph, struct tw_plan *plan);

// One launch by the host. Its commands name it as their `run`, and it becomes the marker that follows them in `queue`.
EXPORT struct tw_run *tw_run_open(struct tw_graph *graph, struct tw_queue *queue);
// Conditions are numbered from 0, and each is declared in turn. With `is_reset` it starts this launch with `value`.
EXPORT void tw_run_declare_condition(struct tw_run *run, bool is_reset, uint32_t value);
// Queues the marker behind `waits`, and gives a reference to its event. It finishes after the graphs that were launched
// from within.
EXPORT struct tw_event *tw_run_close(struct tw_run *run, struct tw_event *const *waits, size_t wait_count);

// The parts of a graph that the device runs by itself: the bodies of conditional nodes, and graphs that kernels launch.
#pragma once

#include "frontend-cuda/graphs/graph.h"

// conditional.c
cuda_error make_conditional(struct graph *graph, struct conditional_description *description, struct work *work);
// For a node that is being taken out of its graph.
void release_conditions(const struct node *node);
void copy_conditions(struct graph *to, const struct graph *from);
// `deed` ends a sentence.
cuda_error forbid_conditions(const struct graph *graph, const char *deed);
// Reads the report's flags, and fills it in on failure.
cuda_error check_for_device(const struct graph *graph, struct instantiation *report);

// plan.c

struct priorities {
    int of_stream;
    bool are_the_nodes;
};

// What a launch does for a node. It borrows from the node's work.
struct work work_to_run(const struct node *node, struct priorities priorities);
// For a child graph or a conditional node. The caller releases the plan, also on failure.
cuda_error make_plan(const struct work *work, struct priorities priorities, struct tw_plan **plan);

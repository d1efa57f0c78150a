// Turns graphs into plans, which the device keeps as they are now, whatever the program changes later.
#include "frontend-cuda/graphs/conditional.h"

struct work work_to_run(const struct node *node, struct priorities priorities) {
    struct work work = node->work;
    if (node->disabled) work.type = NODE_EMPTY;
    if (work.type == NODE_KERNEL && !priorities.are_the_nodes) work.kernel.settings.priority = priorities.of_stream;
    return work;
}

struct tw_port port_of(struct edge edge) {
    static const enum tw_moment moments[] = {
        TW_AT_END, [PORT_PROGRAMMATIC] = TW_AT_TRIGGER, [PORT_STARTED] = TW_AT_START};
    return (struct tw_port){moments[edge.from_port], edge.type == EDGE_PROGRAMMATIC};
}

// `steps` gives each earlier node's place in the body, by its index.
static cuda_error add_step(struct tw_plan *plan, size_t body, const struct node *node, const size_t *steps,
                           struct priorities priorities) {
    struct work work = work_to_run(node, priorities);
    struct tw_command command = {.kind = TW_PLAN};
    bool is_plan = work.type == NODE_GRAPH || work.type == NODE_CONDITIONAL;
    cuda_error error = is_plan ? make_plan(&work, priorities, &command.plan) : describe_work(&work, &command);
    const struct dependencies *dependencies = &node->dependencies;
    struct tw_plan_edge *edges = NEW_ARRAY(struct tw_plan_edge, dependencies->nodes.count);
    for (size_t i = 0; i < dependencies->nodes.count; i++)
        edges[i] =
            (struct tw_plan_edge){steps[dependencies->nodes.items[i]->index], port_of(dependencies->edges.items[i])};
    if (!error) tw_plan_add(plan, body, &command, edges, dependencies->nodes.count);
    if (is_plan) tw_plan_release(command.plan);
    free(edges);
    return error;
}

static cuda_error add_body(struct tw_plan *plan, size_t body, const struct graph *graph, struct priorities priorities) {
    size_t *steps = NEW_ARRAY(size_t, graph->nodes.count);
    node_list sorted = {0};
    graph_sort(graph, &sorted);
    cuda_error error = CUDA_OK;
    for (size_t i = 0; !error && i < sorted.count; i++) {
        steps[sorted.items[i]->index] = i;
        error = add_step(plan, body, sorted.items[i], steps, priorities);
    }
    array_free(&sorted);
    free(steps);
    return error;
}

cuda_error make_plan(const struct work *work, struct priorities priorities, struct tw_plan **plan) {
    const struct conditional *conditional = &work->conditional;
    *plan = work->type == NODE_GRAPH ? tw_plan_create(TW_PLAN_ONCE, 0, 1)
                                     : tw_plan_create(conditional->kind, conditional->number, conditional->body_count);
    size_t body = 0;
    each_inner_graph(inner, work) TRY(add_body(*plan, body++, *inner, priorities));
    return CUDA_OK;
}

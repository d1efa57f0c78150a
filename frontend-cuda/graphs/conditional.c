// Conditional nodes and their handles, and what a graph may hold if the device is to run it.
#include "frontend-cuda/graphs/conditional.h"

#include "frontend-cuda/loading/module.h"

enum { ASSIGNS_DEFAULT = 1, MOST_BODIES = 1 << 16 };

static struct graph *root_of(struct graph *graph) {
    while (graph->parent) graph = graph->parent;
    return graph;
}

static uint64_t handle_of(const struct graph *root, size_t number) { return root->id << 32 | (number + 1); }

API(cudaGraphConditionalHandleCreate, uint64_t *handle, cuda_handle key, unsigned value, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(handle);
    REQUIRE_FLAGS(flags, ASSIGNS_DEFAULT);
    struct graph *root = root_of(FIND(graph, key));
    *handle = handle_of(root, root->conditions.count);
    array_push(&root->conditions, {.is_reset = flags, .value = value});
    return CUDA_OK;
}

// A condition belongs to its graph alone, whatever context is named.
API(cudaGraphConditionalHandleCreate_v2, uint64_t *handle, cuda_handle graph, cuda_handle context, unsigned value,
    unsigned flags) {
    (void)context;
    return api_cudaGraphConditionalHandleCreate(handle, graph, value, flags);
}

cuda_error make_conditional(struct graph *graph, struct conditional_description *description, struct work *work) {
    static const unsigned most_bodies[] = {[TW_PLAN_IF] = 2, [TW_PLAN_WHILE] = 1, [TW_PLAN_SWITCH] = MOST_BODIES};
    struct graph *root = root_of(graph);
    uint32_t number = condition_number(description->handle);
    unsigned type = description->type, count = description->body_count;
    REQUIRE(number < root->conditions.count && description->handle == handle_of(root, number),
            "the conditional handle was not created for this graph");
    REQUIRE(!root->conditions.items[number].is_used, "another node has the conditional handle");
    REQUIRE(type < COUNT_OF(most_bodies), "there is no type of conditional node %u", type);
    REQUIRE(count && count <= most_bodies[type], "this conditional node can have from 1 to %u bodies, not %u",
            most_bodies[type], count);
    root->conditions.items[number].is_used = true;
    work->conditional = (struct conditional){type, number, count, NEW_ARRAY(struct graph *, count), NULL};
    for (unsigned i = 0; i < count; i++) work->conditional.bodies[i] = graph_create();
    description->bodies = (cuda_handle *)work->conditional.bodies;
    return CUDA_OK;
}

void release_conditions(const struct node *node) {
    if (node->work.type == NODE_CONDITIONAL)
        root_of(node->graph)->conditions.items[node->work.conditional.number].is_used = false;
    each_inner_graph(inner, &node->work) array_each (member, &(*inner)->nodes) release_conditions(*member);
}

void copy_conditions(struct graph *to, const struct graph *from) {
    to->conditions.count = 0;
    array_each (condition, &from->conditions) array_push(&to->conditions, *condition);
}

static bool has_conditional_nodes(const struct graph *graph) {
    array_each (node, &graph->nodes) {
        const struct work *work = &(*node)->work;
        if (work->type == NODE_CONDITIONAL || (work->type == NODE_GRAPH && has_conditional_nodes(work->child)))
            return true;
    }
    return false;
}

cuda_error forbid_conditions(const struct graph *graph, const char *deed) {
    if (!graph->conditions.count && !has_conditional_nodes(graph)) return CUDA_OK;
    return fail(CUDA_NOT_SUPPORTED, "a graph with conditional nodes or handles cannot %s", deed);
}

// Looks for a node that the device cannot run by itself.
struct search {
    const struct device *device; // of the work so far, or NULL
    bool allows_conditionals;
    struct instantiation *report;
};

static bool reaches_pageable_memory(const struct tw_copy *copy) {
    struct tw_allocation found;
    return !tw_find_allocation(copy->to.address, &found) || !tw_find_allocation(copy->from.address, &found);
}

static bool launches_kernels(const struct work *work) {
    struct function_state *state;
    return !find_kernel_of(work, &state) &&
           (makes_call(state->kernel, IR_CALL_LAUNCH) || makes_call(state->kernel, IR_CALL_LAUNCH_BUFFER));
}

static enum instantiation_result judge(struct search *search, const struct work *work) {
    if (work->type == NODE_EMPTY || work->type == NODE_GRAPH) return INSTANTIATION_DONE;
    if (work->type == NODE_CONDITIONAL && search->allows_conditionals) return INSTANTIATION_DONE;
    if (work->type == NODE_KERNEL ? launches_kernels(work) : work->type != NODE_COPY && work->type != NODE_FILL)
        return INSTANTIATION_BAD_NODE;
    if (!search->device) search->device = work->device;
    bool strays = work->type == NODE_COPY && reaches_pageable_memory(&work->copy.command);
    return strays || work->device != search->device ? INSTANTIATION_SEVERAL_DEVICES : INSTANTIATION_DONE;
}

static cuda_error search_graph(struct search *search, const struct graph *graph, bool is_for_device) {
    array_each (item, &graph->nodes) {
        const struct work *work = &(*item)->work;
        enum instantiation_result result = is_for_device ? judge(search, work) : INSTANTIATION_DONE;
        if (result != INSTANTIATION_DONE) {
            search->report->result = result;
            search->report->failed_node = *item;
            return fail(CUDA_INVALID_VALUE,
                        "%s can only hold child graphs, fills, copies without pageable memory and kernels that "
                        "launch no kernels, all of one device",
                        search->allows_conditionals ? "a conditional node's body" : "a graph for the device");
        }
        bool begins = !is_for_device && work->type == NODE_CONDITIONAL;
        if (begins) search->device = NULL;
        each_inner_graph(inner, work) TRY(search_graph(search, *inner, is_for_device || begins));
    }
    return CUDA_OK;
}

cuda_error check_for_device(const struct graph *graph, struct instantiation *report) {
    bool is_for_device = report->flags & DEVICE_LAUNCH;
    struct search search = {.allows_conditionals = !is_for_device, .report = report};
    TRY(search_graph(&search, graph, is_for_device));
    REQUIRE(!is_for_device || search.device, "a graph for the device needs a kernel, a copy or a fill");
    array_each (condition, &graph->conditions) {
        if (!condition->is_used) report->result = INSTANTIATION_UNUSED_HANDLE;
        REQUIRE(condition->is_used, "no node has one of the graph's conditional handles");
    }
    return CUDA_OK;
}

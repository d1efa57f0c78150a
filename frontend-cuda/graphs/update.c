// Changing an executable graph. Launches that are queued have their own copy of the work, and keep it.
#include "frontend-cuda/graphs/conditional.h"

struct pair {
    struct node *old;
    const struct node *new;
};

struct update {
    const struct executable *executable;
    ARRAY(struct pair) pairs; // with those of child graphs
};

static struct update_report compare_graphs(struct update *update, const struct graph *old, const struct graph *new);

static bool is_one_run(const struct tw_copy *copy) { return copy->rows == 1 && copy->slices == 1; }

static bool changes_device(struct tw_extent old, struct tw_extent new) {
    struct tw_allocation before, after;
    return tw_find_allocation(old.address, &before) && tw_find_allocation(new.address, &after) &&
           before.kind == TW_MEMORY_DEVICE && after.kind == TW_MEMORY_DEVICE && before.gpu != after.gpu;
}

static bool can_change_copy(const struct work *old, const struct work *new) {
    const struct tw_copy *before = &old->copy.command, *after = &new->copy.command;
    if (!old->copy.description.to.array != !new->copy.description.to.array ||
        !old->copy.description.from.array != !new->copy.description.from.array)
        return false;
    if (is_one_run(before) && is_one_run(after))
        return !changes_device(before->to, after->to) && !changes_device(before->from, after->from);
    return !memcmp(before, after, offsetof(struct tw_copy, slices)) && before->slices == after->slices;
}

static bool can_change_fill(const struct work *old, const struct work *new) {
    const struct fill_description *before = &old->fill.description, *after = &new->fill.description;
    if (changes_device(old->fill.command.to, new->fill.command.to) || before->height != after->height) return false;
    return before->height == 1 || (before->width == after->width && before->pitch == after->pitch &&
                                   before->element_bytes == after->element_bytes);
}

static enum update_result compare_work(const struct executable *executable, const struct work *old,
                                       const struct work *new) {
    if (old->type != new->type) return UPDATE_TYPE_CHANGED;
    if (old->type == NODE_COPY) return can_change_copy(old, new) ? UPDATE_DONE : UPDATE_PARAMETERS_CHANGED;
    if (old->type == NODE_FILL) return can_change_fill(old, new) ? UPDATE_DONE : UPDATE_PARAMETERS_CHANGED;
    if (old->type == NODE_CONDITIONAL &&
        (old->conditional.kind != new->conditional.kind || count_inner_graphs(old) != count_inner_graphs(new)))
        return UPDATE_NOT_SUPPORTED;
    if (old->type != NODE_KERNEL) return UPDATE_DONE;
    if (old->device != new->device) return UPDATE_FUNCTION_CHANGED;
    const struct launch_settings *before = &old->kernel.settings, *after = &new->kernel.settings;
    bool changed = !before->cooperative != !after->cooperative ||
                   (executable->flags & NODE_PRIORITIES && before->priority != after->priority);
    return changed ? UPDATE_ATTRIBUTES_CHANGED : UPDATE_DONE;
}

// The nodes that nothing depends on, in the order of their creation.
static node_list find_exits(const struct graph *graph) {
    bool *has_dependents = NEW_ARRAY(bool, graph->nodes.count);
    array_each (node, &graph->nodes)
        array_each (dependency, &(*node)->dependencies.nodes) has_dependents[(*dependency)->index] = true;
    node_list exits = {0};
    array_each (node, &graph->nodes)
        if (!has_dependents[(*node)->index]) array_push(&exits, *node);
    free(has_dependents);
    return exits;
}

struct pairing {
    const struct node **new_of, **old_of; // by a node's index
    ARRAY(struct pair) pairs;
};

// Returns false if either already has another partner.
static bool pair_nodes(struct pairing *pairing, struct node *old, const struct node *new) {
    if (pairing->new_of[old->index] || pairing->old_of[new->index]) return pairing->new_of[old->index] == new;
    pairing->new_of[old->index] = new;
    pairing->old_of[new->index] = old;
    array_push(&pairing->pairs, {old, new});
    return true;
}

static struct update_report compare_pair(struct update *update, struct pairing *pairing, struct pair pair) {
    const struct dependencies *before = &pair.old->dependencies, *after = &pair.new->dependencies;
    if (before->nodes.count != after->nodes.count)
        return (struct update_report){UPDATE_TOPOLOGY_CHANGED, pair.new, NULL};
    for (size_t i = 0; i < after->nodes.count; i++)
        if (!pair_nodes(pairing, before->nodes.items[i], after->nodes.items[i]) ||
            memcmp(&before->edges.items[i], &after->edges.items[i], sizeof(struct edge)))
            return (struct update_report){UPDATE_TOPOLOGY_CHANGED, pair.new, after->nodes.items[i]};
    enum update_result result = compare_work(update->executable, &pair.old->work, &pair.new->work);
    if (result != UPDATE_DONE) return (struct update_report){result, pair.new, NULL};
    array_push(&update->pairs, pair);
    struct update_report report = {.result = UPDATE_DONE};
    for (unsigned i = 0; report.result == UPDATE_DONE && i < count_inner_graphs(&pair.old->work); i++)
        report = compare_graphs(update, inner_graphs(&pair.old->work)[i], inner_graphs(&pair.new->work)[i]);
    return report;
}

// As in CUDA, the exits are paired in the order of their creation, and the other nodes in the order of the edges.
static struct update_report compare_graphs(struct update *update, const struct graph *old, const struct graph *new) {
    size_t count = new->nodes.count;
    if (old->nodes.count != count) return (struct update_report){.result = UPDATE_TOPOLOGY_CHANGED};
    struct pairing pairing = {.new_of = NEW_ARRAY(const struct node *, count),
                              .old_of = NEW_ARRAY(const struct node *, count)};
    node_list old_exits = find_exits(old), new_exits = find_exits(new);
    struct update_report report = {.result = UPDATE_DONE};
    if (new_exits.count > old_exits.count)
        report = (struct update_report){UPDATE_TOPOLOGY_CHANGED, new_exits.items[0], NULL};
    for (size_t i = 0; i < MIN(old_exits.count, new_exits.count); i++)
        pair_nodes(&pairing, old_exits.items[i], new_exits.items[i]);
    for (size_t i = 0; report.result == UPDATE_DONE && i < pairing.pairs.count; i++)
        report = compare_pair(update, &pairing, pairing.pairs.items[i]);
    if (report.result == UPDATE_DONE && pairing.pairs.count < count) report.result = UPDATE_TOPOLOGY_CHANGED; // a cycle
    array_free(&old_exits);
    array_free(&new_exits);
    array_free(&pairing.pairs);
    free(pairing.new_of);
    free(pairing.old_of);
    return report;
}

static void exchange_user_objects(struct graph *old, const struct graph *new) {
    release_user_objects(old);
    retain_user_objects(old, new);
}

static void update_work(struct node *old, const struct work *new) {
    for (unsigned i = 0; i < count_inner_graphs(new); i++)
        exchange_user_objects(inner_graphs(&old->work)[i], inner_graphs(new)[i]);
    if (new->type == NODE_CONDITIONAL) old->work.conditional.number = new->conditional.number;
    if (count_inner_graphs(new)) return;
    struct work work = work_clone(new);
    set_node_work(old, &work);
}

// The nodes stay, so they are still named by those of the graph that was instantiated, and stay disabled.
static struct update_report update_graph(struct executable *executable, struct graph *old, const struct graph *new) {
    struct update update = {.executable = executable};
    struct update_report report = compare_graphs(&update, old, new);
    if (report.result == UPDATE_DONE) {
        keep_user_objects(old, executable->last_launch);
        exchange_user_objects(old, new);
        copy_conditions(old, new);
        array_each (pair, &update.pairs) update_work(pair->old, &pair->new->work);
    }
    array_free(&update.pairs);
    return report;
}

cuda_error update_node(struct executable *executable, struct node *node, struct work *work) {
    cuda_error error = CUDA_OK;
    if (work->type == NODE_GRAPH) {
        if (update_graph(executable, node->work.child, work->child).result != UPDATE_DONE)
            error = fail(CUDA_GRAPH_UPDATE, "the new child graph differs in its shape, or in more than can be updated");
    } else if (compare_work(executable, &node->work, work) == UPDATE_DONE) {
        set_node_work(node, work);
        return CUDA_OK;
    } else {
        error = fail(CUDA_INVALID_VALUE, "an executable graph's node keeps its device and any array, a copy of several "
                                         "rows cannot change, and a fill of several rows keeps its shape");
    }
    work_free(work);
    return error;
}

// Programs try this, and instantiate the graph afresh if it fails.
API(cudaGraphExecUpdate, cuda_handle key, cuda_handle graph_key, struct update_report *report) {
    ENTER();
    REQUIRE_POINTER(report);
    *report = (struct update_report){.result = UPDATE_ERROR};
    struct executable *executable = FIND(executable, key);
    struct graph *graph = FIND(graph, graph_key);
    REQUIRE(!graph->parent, "the graph belongs to a node");
    TRY(check_memory_is_free_for(graph, executable->graph));
    *report = update_graph(executable, executable->graph, graph);
    if (report->result != UPDATE_DONE) return fail_quietly(CUDA_GRAPH_UPDATE);
    if (graph->has_memory || !graph->conditions.count) link_twins(executable->graph, graph);
    return CUDA_OK;
}

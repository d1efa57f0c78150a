// The life of graphs and their nodes.
#include "frontend-cuda/graphs/conditional.h"
#include "frontend-cuda/runtime/stream.h"

const struct handle_type graph_type = {"a graph, or has been destroyed", CUDA_INVALID_VALUE, NULL};
const struct handle_type node_type = {"a graph node, or has been destroyed", CUDA_INVALID_VALUE, NULL};

struct graph *graph_create(void) {
    static uint64_t last_id;
    struct graph *graph = NEW(struct graph);
    graph->id = ++last_id;
    handle_add(&graph->handle, &graph_type, graph, NULL);
    return graph;
}

void set_node_work(struct node *node, const struct work *work) {
    work_free(&node->work);
    node->work = *work;
    each_inner_graph(inner, work)(*inner)->parent = node->graph;
    node->graph->has_memory |= is_memory_work(work) || (work->type == NODE_GRAPH && work->child->has_memory);
}

struct node *graph_add(struct graph *graph, struct work *work, const struct dependencies *dependencies) {
    static uint64_t last_id;
    struct node *node = NEW(struct node);
    *node = (struct node){.graph = graph, .id = ++last_id, .index = graph->nodes.count, .work.type = NODE_EMPTY};
    set_node_work(node, work);
    for (size_t i = 0; i < dependencies->nodes.count; i++)
        add_dependency(&node->dependencies, dependencies->nodes.items[i], dependencies->edges.items[i]);
    handle_add(&node->handle, &node_type, node, NULL);
    array_push(&graph->nodes, node);
    return node;
}

struct graph *graph_clone(const struct graph *graph) {
    struct graph *clone = graph_create();
    array_each (node, &graph->nodes) {
        struct work work = work_clone(&(*node)->work);
        graph_add(clone, &work, &(*node)->dependencies)->original_id = (*node)->id;
    }
    array_each (node, &clone->nodes)
        array_each (dependency, &(*node)->dependencies.nodes) *dependency = clone->nodes.items[(*dependency)->index];
    copy_conditions(clone, graph);
    retain_user_objects(clone, graph);
    return clone;
}

static void free_node(struct node *node) {
    forget_captured_node(node);
    work_free(&node->work);
    handle_remove(&node->handle);
    free_dependencies(&node->dependencies);
    free(node);
}

void link_twins(struct graph *clone, struct graph *graph) {
    if (clone->twin) clone->twin->twin = NULL;
    clone->twin = graph && (graph->has_memory || graph->conditions.count) ? graph : NULL;
    if (clone->twin) graph->twin = clone;
}

void graph_destroy(struct graph *graph) {
    if (graph->is_captured) abandon_capture_into(graph);
    link_twins(graph, NULL);
    array_each (node, &graph->nodes) free_node(*node);
    array_free(&graph->nodes);
    array_free(&graph->conditions);
    release_user_objects(graph);
    handle_remove(&graph->handle);
    free(graph);
}

cuda_error forbid_memory_nodes(const struct graph *graph, const char *deed) {
    return graph->has_memory ? fail(CUDA_NOT_SUPPORTED, "a graph that allocates or frees memory cannot %s", deed)
                             : CUDA_OK;
}

cuda_error forbid_child(const struct graph *graph, const char *deed) {
    return graph->parent ? fail(CUDA_NOT_SUPPORTED, "a graph that belongs to a node cannot %s", deed) : CUDA_OK;
}

static struct node *clone_of(const struct node *original, const struct graph *clone, bool in_children) {
    // It is at the same place unless nodes were destroyed.
    for (size_t i = 0; i < clone->nodes.count; i++) {
        struct node *node = clone->nodes.items[(original->index + i) % clone->nodes.count];
        if (node->original_id == original->id) return node;
        each_inner_graph(inner, &node->work) {
            struct node *found = in_children ? clone_of(original, *inner, true) : NULL;
            if (found) return found;
        }
    }
    return NULL;
}

cuda_error find_in_clone(const struct graph *clone, cuda_handle key, bool in_children, struct node **found) {
    *found = clone_of(FIND(node, key), clone, in_children);
    REQUIRE(*found, "the node %p is not one of those that this graph was made from", key);
    return CUDA_OK;
}

// A depth-first walk without recursion, since a chain can be as long as the graph.
const struct node *graph_sort(const struct graph *graph, node_list *sorted) {
    struct visit {
        bool begun, done;
        size_t next_dependency;
    } *visits = NEW_ARRAY(struct visit, graph->nodes.count);
    node_list path = {0};
    const struct node *on_cycle = NULL;
    array_each (start, &graph->nodes) {
        if (!visits[(*start)->index].begun) array_push(&path, *start);
        while (!on_cycle && path.count) {
            struct node *node = array_last(&path);
            struct visit *visit = &visits[node->index];
            visit->begun = true;
            if (visit->next_dependency == node->dependencies.nodes.count) {
                visit->done = true;
                array_push(sorted, array_pop(&path));
                continue;
            }
            struct node *dependency = node->dependencies.nodes.items[visit->next_dependency++];
            if (!visits[dependency->index].begun)
                array_push(&path, dependency);
            else if (!visits[dependency->index].done)
                on_cycle = dependency;
        }
    }
    array_free(&path);
    free(visits);
    return on_cycle;
}

API(cudaGraphCreate, cuda_handle *graph, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(graph);
    REQUIRE_FLAGS(flags, 0);
    *graph = graph_create();
    return CUDA_OK;
}

API(cudaGraphClone, cuda_handle *clone, cuda_handle key) {
    ENTER();
    REQUIRE_POINTER(clone);
    const struct graph *graph = FIND(graph, key);
    TRY(forbid_memory_nodes(graph, "be cloned") ?: forbid_conditions(graph, "be cloned"));
    *clone = graph_clone(graph);
    return CUDA_OK;
}

API(cudaGraphDestroy, cuda_handle key) {
    ENTER();
    struct graph *graph = FIND(graph, key);
    REQUIRE(!graph->parent && !graph->is_captured, "the graph belongs to a node, or to a capture that has not ended");
    graph_destroy(graph);
    return CUDA_OK;
}

API(cudaGraphDestroyNode, cuda_handle key) {
    ENTER();
    struct node *node = FIND(node, key);
    struct graph *graph = node->graph;
    TRY(forbid_memory_nodes(graph, "lose a node"));
    release_conditions(node);
    array_remove(&graph->nodes, node);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        graph->nodes.items[i]->index = i;
        remove_dependency(&graph->nodes.items[i]->dependencies, node);
    }
    free_node(node);
    return CUDA_OK;
}

API(cudaGraphNodeFindInClone, cuda_handle *result, cuda_handle original, cuda_handle clone) {
    ENTER();
    REQUIRE_POINTER(result);
    struct node *node;
    TRY(find_in_clone(FIND(graph, clone), original, false, &node));
    *result = node;
    return CUDA_OK;
}

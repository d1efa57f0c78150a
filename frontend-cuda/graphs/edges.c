// The shape of a graph: adding, removing and listing its edges.
#include "frontend-cuda/graphs/graph.h"

// Returns the list's length if the node is not in it.
static size_t place_of(const node_list *nodes, const struct node *node) {
    size_t place = 0;
    while (place < nodes->count && nodes->items[place] != node) place++;
    return place;
}

bool has_node(const node_list *nodes, const struct node *node) { return place_of(nodes, node) < nodes->count; }

void add_dependency(struct dependencies *dependencies, struct node *node, struct edge edge) {
    array_push(&dependencies->nodes, node);
    array_push(&dependencies->edges, edge);
}

void remove_dependency(struct dependencies *dependencies, const struct node *node) {
    size_t place = place_of(&dependencies->nodes, node);
    if (place == dependencies->nodes.count) return;
    array_erase(&dependencies->nodes, dependencies->nodes.items + place);
    array_erase(&dependencies->edges, dependencies->edges.items + place);
}

void free_dependencies(struct dependencies *dependencies) {
    array_free(&dependencies->nodes);
    array_free(&dependencies->edges);
}

static struct edge edge_at(const struct edge *edges, size_t index) { return edges ? edges[index] : (struct edge){0}; }

static cuda_error check_edge(struct edge edge, enum node_type tail, enum node_type head) {
    bool is_known = edge.from_port <= PORT_STARTED && edge.type <= EDGE_PROGRAMMATIC &&
                    !memcmp(&edge, &(struct edge){.from_port = edge.from_port, .type = edge.type}, sizeof edge);
    REQUIRE(is_known, "an edge has a port or type that does not exist, or reserved bytes that are not 0");
    REQUIRE(!edge.from_port || tail == NODE_KERNEL, "only a kernel has ports for an edge to leave by");
    REQUIRE(edge.type ? edge.from_port && head == NODE_KERNEL : edge.from_port != PORT_PROGRAMMATIC,
            "the programmatic port needs a programmatic edge, which leads from a kernel's port to another kernel");
    return CUDA_OK;
}

static cuda_error find_member(const struct graph *graph, cuda_handle key, struct node **node) {
    *node = FIND(node, key);
    REQUIRE((*node)->graph == graph, "the node %p belongs to another graph", key);
    return CUDA_OK;
}

cuda_error find_dependencies(const struct graph *graph, const cuda_handle *keys, const struct edge *edges, size_t count,
                             enum node_type head, struct dependencies *dependencies) {
    REQUIRE(keys || !count, "the list of dependencies is NULL");
    struct node *node;
    for (size_t i = 0; i < count; i++)
        TRY(find_member(graph, keys[i], &node) ?: check_edge(edge_at(edges, i), node->work.type, head));
    for (size_t i = 0; i < count; i++) {
        node = handle_find(&node_type, keys[i]);
        if (!has_node(&dependencies->nodes, node)) add_dependency(dependencies, node, edge_at(edges, i));
    }
    return CUDA_OK;
}

cuda_error require_ordinary_edges(const struct dependencies *dependencies) {
    array_each (edge, &dependencies->edges)
        if (edge->from_port)
            return fail(CUDA_LOSSY_QUERY, "an edge is not an ordinary one; ask for the edges' data too");
    return CUDA_OK;
}

// Without `result` the caller wants the count, and otherwise `count` is its room.
static cuda_error give_list(const struct dependencies *list, cuda_handle *result, struct edge *edges, size_t *count) {
    REQUIRE_POINTER(count);
    REQUIRE(result || !edges, "the edges' data comes only with their nodes");
    if (result && !edges) TRY(require_ordinary_edges(list));
    for (size_t i = 0; result && i < *count; i++) {
        result[i] = i < list->nodes.count ? list->nodes.items[i] : NULL;
        if (edges) edges[i] = edge_at(i < list->nodes.count ? list->edges.items : NULL, i);
    }
    *count = result ? MIN(*count, list->nodes.count) : list->nodes.count;
    return CUDA_OK;
}

#define MADE_LIST(name) __attribute__((cleanup(free_dependencies))) struct dependencies name = {0}

static cuda_error give_nodes(cuda_handle key, bool only_roots, cuda_handle *result, size_t *count) {
    const struct graph *graph = FIND(graph, key);
    MADE_LIST(nodes);
    array_each (node, &graph->nodes)
        if (!only_roots || !(*node)->dependencies.nodes.count) add_dependency(&nodes, *node, (struct edge){0});
    return give_list(&nodes, result, NULL, count);
}

API(cudaGraphGetNodes, cuda_handle graph, cuda_handle *result, size_t *count) {
    ENTER();
    return give_nodes(graph, false, result, count);
}

API(cudaGraphGetRootNodes, cuda_handle graph, cuda_handle *result, size_t *count) {
    ENTER();
    return give_nodes(graph, true, result, count);
}

API_13(cudaGraphNodeGetDependencies, cuda_handle node, cuda_handle *result, struct edge *edges, size_t *count) {
    ENTER();
    return give_list(&FIND(node, node)->dependencies, result, edges, count);
}
EXPORT_AS(cudaGraphNodeGetDependencies_v2, v13_cudaGraphNodeGetDependencies);

API_12(cudaGraphNodeGetDependencies, cuda_handle node, cuda_handle *result, size_t *count) {
    return v13_cudaGraphNodeGetDependencies(node, result, NULL, count);
}

API_13(cudaGraphNodeGetDependentNodes, cuda_handle key, cuda_handle *result, struct edge *edges, size_t *count) {
    ENTER();
    const struct node *node = FIND(node, key);
    MADE_LIST(dependents);
    array_each (other, &node->graph->nodes) {
        const struct dependencies *own = &(*other)->dependencies;
        size_t place = place_of(&own->nodes, node);
        if (place < own->nodes.count) add_dependency(&dependents, *other, own->edges.items[place]);
    }
    return give_list(&dependents, result, edges, count);
}
EXPORT_AS(cudaGraphNodeGetDependentNodes_v2, v13_cudaGraphNodeGetDependentNodes);

API_12(cudaGraphNodeGetDependentNodes, cuda_handle node, cuda_handle *result, size_t *count) {
    return v13_cudaGraphNodeGetDependentNodes(node, result, NULL, count);
}

API_13(cudaGraphGetEdges, cuda_handle key, cuda_handle *from, cuda_handle *to, struct edge *edges, size_t *count) {
    ENTER();
    const struct graph *graph = FIND(graph, key);
    REQUIRE_POINTER(count);
    REQUIRE(!from == !to, "the lists of both ends must be given, or neither");
    MADE_LIST(tails);
    MADE_LIST(heads);
    array_each (node, &graph->nodes) {
        const struct dependencies *own = &(*node)->dependencies;
        for (size_t i = 0; i < own->nodes.count; i++) {
            add_dependency(&tails, own->nodes.items[i], own->edges.items[i]);
            add_dependency(&heads, *node, own->edges.items[i]);
        }
    }
    return give_list(&tails, from, edges, &(size_t){*count}) ?: give_list(&heads, to, edges, count);
}
EXPORT_AS(cudaGraphGetEdges_v2, v13_cudaGraphGetEdges);

API_12(cudaGraphGetEdges, cuda_handle graph, cuda_handle *from, cuda_handle *to, size_t *count) {
    return v13_cudaGraphGetEdges(graph, from, to, NULL, count);
}

static cuda_error add_edge(const struct graph *graph, cuda_handle from, cuda_handle to, struct edge edge) {
    struct node *tail, *head;
    TRY(find_member(graph, from, &tail) ?: find_member(graph, to, &head));
    REQUIRE(tail != head, "a node cannot depend on itself");
    REQUIRE(!has_node(&head->dependencies.nodes, tail), "the edge from %p to %p exists already", from, to);
    TRY(check_edge(edge, tail->work.type, head->work.type));
    add_dependency(&head->dependencies, tail, edge);
    return CUDA_OK;
}

// It adds all of the edges or none.
API_13(cudaGraphAddDependencies, cuda_handle key, const cuda_handle *from, const cuda_handle *to,
       const struct edge *edges, size_t count) {
    ENTER();
    const struct graph *graph = FIND(graph, key);
    REQUIRE(!count || (from && to), "a list of nodes is NULL");
    for (size_t i = 0; i < count; i++) {
        cuda_error error = add_edge(graph, from[i], to[i], edge_at(edges, i));
        if (!error) continue;
        while (i--) remove_dependency(&FIND(node, to[i])->dependencies, from[i]);
        return error;
    }
    return CUDA_OK;
}
EXPORT_AS(cudaGraphAddDependencies_v2, v13_cudaGraphAddDependencies);

API_12(cudaGraphAddDependencies, cuda_handle graph, const cuda_handle *from, const cuda_handle *to, size_t count) {
    return v13_cudaGraphAddDependencies(graph, from, to, NULL, count);
}

API_12(cudaGraphRemoveDependencies, cuda_handle key, const cuda_handle *from, const cuda_handle *to, size_t count) {
    ENTER();
    const struct graph *graph = FIND(graph, key);
    REQUIRE(!count || (from && to), "a list of nodes is NULL");
    if (count) TRY(forbid_memory_nodes(graph, "lose an edge"));
    for (size_t i = 0; i < count; i++) {
        struct node *head;
        TRY(find_member(graph, to[i], &head));
        REQUIRE(has_node(&head->dependencies.nodes, from[i]), "the edge from %p to %p does not exist", from[i], to[i]);
    }
    for (size_t i = 0; i < count; i++) remove_dependency(&FIND(node, to[i])->dependencies, from[i]);
    return CUDA_OK;
}

// Two nodes have one edge at most, which NVIDIA's driver too removes whatever its data.
API_13(cudaGraphRemoveDependencies, cuda_handle graph, const cuda_handle *from, const cuda_handle *to,
       const struct edge *edges, size_t count) {
    (void)edges;
    return v12_cudaGraphRemoveDependencies(graph, from, to, count);
}
EXPORT_AS(cudaGraphRemoveDependencies_v2, v13_cudaGraphRemoveDependencies);

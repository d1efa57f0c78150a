// Graphs: work with dependencies, built by calls or by capture, and launched as a whole.
#pragma once

#include "frontend-cuda/common/work.h"

typedef ARRAY(struct node *) node_list;

struct dependencies {
    node_list nodes;
    ARRAY(struct edge) edges; // one for each node; programs borrow both lists
};

struct node {
    struct handle handle;
    struct graph *graph;
    uint64_t id, original_id; // the second names the node that this one is a clone of
    size_t index;             // in its graph's list
    struct work work;
    struct dependencies dependencies;
    uint64_t last_search; // that came by it, for memory to reuse
    bool disabled;
};

struct condition {
    bool is_used;  // by a node
    bool is_reset; // to `value`, by each launch
    uint32_t value;
};

struct graph {
    struct handle handle;
    uint64_t id;
    node_list nodes; // in the order of their creation
    ARRAY(struct user_references) user_objects;
    struct graph *parent; // whose node owns it, or NULL
    bool is_captured;     // a capture is adding to it
    bool has_memory;      // it or a child allocates or frees, which limits what the program may do with it
    size_t lenders;       // its blocks that it has freed, and whose memory later allocations can still have
    ARRAY(struct condition) conditions; // those of the graphs within it too, so only if it has no parent
    struct graph *twin; // links a graph that has memory or conditions, and the clone that its one executable graph runs
};

extern const struct handle_type graph_type, node_type;

struct graph *graph_create(void);
struct graph *graph_clone(const struct graph *graph);
void graph_destroy(struct graph *graph);
// Each takes over the work.
struct node *graph_add(struct graph *graph, struct work *work, const struct dependencies *dependencies);
void set_node_work(struct node *node, const struct work *work);
// Refuses what CUDA does not allow for a graph with memory nodes, or for a child. `deed` ends a sentence.
cuda_error forbid_memory_nodes(const struct graph *graph, const char *deed);
cuda_error forbid_child(const struct graph *graph, const char *deed);
// The node of `clone`, or if `in_children` of any graph within it, that was made from the one named.
cuda_error find_in_clone(const struct graph *clone, cuda_handle key, bool in_children, struct node **found);
// Lists the nodes so that each follows its dependencies. Returns NULL, or a node on a cycle.
const struct node *graph_sort(const struct graph *graph, node_list *sorted);

// Edges.

bool has_node(const node_list *nodes, const struct node *node);
void add_dependency(struct dependencies *dependencies, struct node *node, struct edge edge);
void remove_dependency(struct dependencies *dependencies, const struct node *node);
void free_dependencies(struct dependencies *dependencies);
// Adds nodes of `graph` that are not there yet, for a node of type `head`, or on failure none. `edges` may be NULL.
cuda_error find_dependencies(const struct graph *graph, const cuda_handle *keys, const struct edge *edges, size_t count,
                             enum node_type head, struct dependencies *dependencies);
struct tw_port port_of(struct edge edge);
// Fails if an edge holds data that a query has no room for.
cuda_error require_ordinary_edges(const struct dependencies *dependencies);

// Executable graphs.

enum { FREE_ON_LAUNCH = 1, UPLOAD = 2, DEVICE_LAUNCH = 4, NODE_PRIORITIES = 8 };

struct executable {
    struct handle handle;
    struct graph *graph; // a clone
    struct tw_graph *on_device;
    uint64_t flags;
    struct tw_event *last_launch; // the next one waits for it
};

extern const struct handle_type executable_type;

// Only one executable graph at a time may have a graph's memory. `clone` is the one that would, or NULL for a new one.
cuda_error check_memory_is_free_for(const struct graph *graph, const struct graph *clone);
// Notes that `clone` now does the work of `graph`, and of no other. `graph` may be NULL.
void link_twins(struct graph *clone, struct graph *graph);
// Gives a node of an executable graph new work, which it takes over, unless that is more than can change.
cuda_error update_node(struct executable *executable, struct node *node, struct work *work);

// User objects.

struct user_references {
    struct user_object *object;
    uint64_t count;
};

// Gives the graph the only reference to a new one.
void add_user_object(struct graph *graph, struct host_description destructor);
void retain_user_objects(struct graph *clone, const struct graph *graph);
void release_user_objects(struct graph *graph);
// Keeps the user objects of a graph and its children until the event, if there is one, has finished.
void keep_user_objects(const struct graph *graph, struct tw_event *until);

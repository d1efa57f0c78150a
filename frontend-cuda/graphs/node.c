// What a graph's nodes do. The API has a call to add, read and change each type of node, and to change it in an
// executable graph; all go through the general description of a node.
#include "frontend-cuda/graphs/conditional.h"
#include "frontend-cuda/graphs/memory.h"
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/runtime/stream.h"

static cuda_error make_child(const struct graph *graph, cuda_handle key, bool moves, struct work *work) {
    struct graph *child = FIND(graph, key);
    TRY(forbid_conditions(child, "be a child graph"));
    if (moves) {
        TRY(forbid_child(child, "be moved to another"));
        if (child->has_memory)
            TRY(forbid_child(graph, "be given memory nodes") ?: check_memory_is_free_for(child, NULL));
        for (; graph; graph = graph->parent) REQUIRE(graph != child, "a graph cannot be moved into itself");
    } else {
        TRY(forbid_memory_nodes(child, "be cloned into a node; move it with cudaGraphChildGraphOwnershipMove"));
    }
    work->child = moves ? child : graph_clone(child);
    return CUDA_OK;
}

static cuda_error make_work(struct graph *graph, const node_list *dependencies, struct node_description *description,
                            struct work *work) {
    enum { MOVE_CHILD = 1 };
    *work = (struct work){.type = description->type, .device = current_device()};
    REQUIRE(!(description->reserved[0] | description->reserved[1] | description->reserved[2]),
            "the reserved fields must be 0");
    switch (description->type) {
    case NODE_KERNEL: return make_kernel(&description->kernel, &default_settings, work);
    case NODE_COPY: TRY(make_copy(&description->copy.description, work)); break;
    case NODE_FILL: TRY(make_fill(&description->fill, work)); break;
    case NODE_ALLOCATE: return make_allocation(graph, dependencies, &description->allocation, work);
    case NODE_FREE: return make_free(graph, description->handle, work);
    case NODE_HOST:
        REQUIRE(description->host.function, "the host function is NULL");
        work->host.description = description->host;
        return CUDA_OK;
    case NODE_GRAPH:
        return make_child(graph, description->child.graph, description->child.ownership == MOVE_CHILD, work);
    case NODE_WAIT_EVENT:
    case NODE_RECORD_EVENT: work->event = FIND(event, description->handle); return CUDA_OK;
    case NODE_EMPTY: return CUDA_OK;
    case NODE_CONDITIONAL: return make_conditional(graph, &description->conditional, work);
    default:
        REQUIRE(description->type <= NODE_LAST, "there is no type of node %d", (int)description->type);
        return unsupported("batched and external-semaphore nodes");
    }
    REQUIRE(!is_empty_transfer(work), "a node cannot copy or fill 0 bytes");
    return CUDA_OK;
}

API_13(cudaGraphAddNode, cuda_handle *node, cuda_handle key, const cuda_handle *keys, const struct edge *edges,
       size_t count, struct node_description *description) {
    ENTER();
    REQUIRE_POINTER(node);
    REQUIRE_POINTER(description);
    struct graph *graph = FIND(graph, key);
    struct dependencies dependencies = {0};
    TRY(find_dependencies(graph, keys, edges, count, description->type, &dependencies));
    struct work work;
    cuda_error error = dependencies.nodes.count < count ? fail(CUDA_INVALID_VALUE, "a dependency is listed twice")
                                                        : make_work(graph, &dependencies.nodes, description, &work);
    if (!error) *node = graph_add(graph, &work, &dependencies);
    free_dependencies(&dependencies);
    return error;
}
EXPORT_AS(cudaGraphAddNode_v2, v13_cudaGraphAddNode);

API_12(cudaGraphAddNode, cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies, size_t count,
       struct node_description *description) {
    return v13_cudaGraphAddNode(node, graph, dependencies, NULL, count, description);
}

static cuda_error check_type(const struct node *node, enum node_type type) {
    REQUIRE(node->work.type == type, "the node is of type %d, not %d", (int)node->work.type, (int)type);
    return CUDA_OK;
}

// Makes the work that would replace a node's.
static cuda_error remake_work(const struct node *node, struct node_description *description, struct work *work) {
    REQUIRE_POINTER(description);
    TRY(check_type(node, description->type));
    if (is_memory_work(&node->work)) return fail(CUDA_NOT_SUPPORTED, "a memory node cannot be changed");
    if (description->type == NODE_CONDITIONAL) return fail(CUDA_NOT_SUPPORTED, "a conditional node cannot be changed");
    if (description->type == NODE_GRAPH)
        TRY(forbid_memory_nodes(node->work.child, "be replaced") ?: forbid_conditions(node->work.child, "be replaced"));
    if (description->type == NODE_KERNEL) return make_kernel(&description->kernel, &node->work.kernel.settings, work);
    return make_work(node->graph, &node->dependencies.nodes, description, work);
}

API(cudaGraphNodeSetParams, cuda_handle key, struct node_description *description) {
    ENTER();
    struct node *node = FIND(node, key);
    struct work work;
    TRY(remake_work(node, description, &work));
    set_node_work(node, &work);
    return CUDA_OK;
}

static cuda_error find_executable_node(cuda_handle executable, cuda_handle original, struct node **node) {
    return find_in_clone(FIND(executable, executable)->graph, original, true, node);
}

API(cudaGraphExecNodeSetParams, cuda_handle executable, cuda_handle original, struct node_description *description) {
    ENTER();
    REQUIRE_POINTER(description);
    struct node *node;
    TRY(find_executable_node(executable, original, &node));
    struct node_description described = *description;
    if (described.type == NODE_GRAPH) described.child.ownership = 0; // only its parameters are taken
    struct work work;
    return remake_work(node, &described, &work) ?: update_node(FIND(executable, executable), node, &work);
}

// Defines the calls that add a node and that change it. `describe` fills `described` from the call's own parameters.
#define NODE_CALL(name, call, describe, ...)                                                                           \
    API(name, __VA_ARGS__) {                                                                                           \
        ENTER();                                                                                                       \
        struct node_description described = {0};                                                                       \
        TRY(describe);                                                                                                 \
        return call;                                                                                                   \
    }
#define ADD_CALL(name, describe, ...)                                                                                  \
    NODE_CALL(name, v12_cudaGraphAddNode(node, graph, dependencies, count, &described), describe, cuda_handle *node,   \
              cuda_handle graph, const cuda_handle *dependencies, size_t count, ##__VA_ARGS__)
#define SET_CALL(name, describe, ...)                                                                                  \
    NODE_CALL(name, api_cudaGraphNodeSetParams(node, &described), describe, cuda_handle node, __VA_ARGS__)
#define EXECUTABLE_CALL(name, describe, ...)                                                                           \
    NODE_CALL(name, api_cudaGraphExecNodeSetParams(executable, node, &described), describe, cuda_handle executable,    \
              cuda_handle node, __VA_ARGS__)
#define NODE_CALLS(kind, setter, variant, describe, ...)                                                               \
    ADD_CALL(cudaGraphAdd##kind##Node##variant, describe, __VA_ARGS__)                                                 \
    SET_CALL(cudaGraph##kind##NodeSet##setter##variant, describe, __VA_ARGS__)                                         \
    EXECUTABLE_CALL(cudaGraphExec##kind##NodeSet##setter##variant, describe, __VA_ARGS__)

static cuda_error describe(struct node_description *described, enum node_type type, void *field, const void *parameters,
                           size_t bytes) {
    REQUIRE_POINTER(parameters);
    described->type = type;
    memcpy(field, parameters, bytes);
    return CUDA_OK;
}

#define FROM(type, field, parameters)                                                                                  \
    describe(&described, type, &described.field, parameters, sizeof(__typeof__(described.field)))
#define COPY_FROM(maker, ...) (described.type = NODE_COPY, maker(__VA_ARGS__, direction, &described.copy.description))

static cuda_error copy_between(void *to, const void *from, size_t bytes, enum direction direction,
                               struct copy_description *copy) {
    *copy = linear_copy(to, from, bytes, direction);
    return CUDA_OK;
}

// clang-format off
NODE_CALLS(Kernel, Params, , FROM(NODE_KERNEL, kernel, kernel), const struct kernel_description *kernel)
NODE_CALLS(Memset, Params, , FROM(NODE_FILL, fill, fill), const struct fill_description *fill)
NODE_CALLS(Host, Params, , FROM(NODE_HOST, host, host), const struct host_description *host)
NODE_CALLS(EventRecord, Event, , FROM(NODE_RECORD_EVENT, handle, &event), cuda_handle event)
NODE_CALLS(EventWait, Event, , FROM(NODE_WAIT_EVENT, handle, &event), cuda_handle event)
NODE_CALLS(Memcpy, Params, , FROM(NODE_COPY, copy.description, copy), const struct copy_description *copy)
NODE_CALLS(Memcpy, Params, 1D, COPY_FROM(copy_between, to, from, bytes),
           void *to, const void *from, size_t bytes, enum direction direction)
NODE_CALLS(Memcpy, Params, ToSymbol, COPY_FROM(copy_to_symbol, symbol, from, bytes, offset),
           const void *symbol, const void *from, size_t bytes, size_t offset, enum direction direction)
NODE_CALLS(Memcpy, Params, FromSymbol, COPY_FROM(copy_from_symbol, to, symbol, bytes, offset),
           void *to, const void *symbol, size_t bytes, size_t offset, enum direction direction)
ADD_CALL(cudaGraphAddChildGraphNode, FROM(NODE_GRAPH, handle, &child), cuda_handle child)
EXECUTABLE_CALL(cudaGraphExecChildGraphNodeSetParams, FROM(NODE_GRAPH, handle, &child), cuda_handle child)
ADD_CALL(cudaGraphAddMemFreeNode, FROM(NODE_FREE, handle, &pointer), const void *pointer)
ADD_CALL(cudaGraphAddEmptyNode, (described.type = NODE_EMPTY, CUDA_OK))
// clang-format on

API(cudaGraphAddMemAllocNode, cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies, size_t count,
    struct allocation_description *allocation) {
    ENTER();
    struct node_description described = {0};
    TRY(FROM(NODE_ALLOCATE, allocation, allocation));
    TRY(v12_cudaGraphAddNode(node, graph, dependencies, count, &described));
    allocation->pointer = described.allocation.pointer;
    return CUDA_OK;
}

static cuda_error find_work(cuda_handle key, enum node_type type, struct work **work) {
    struct node *node = FIND(node, key);
    *work = &node->work;
    return check_type(node, type);
}

#define GET_CALL(name, node_type, result_type, value)                                                                  \
    API(name, cuda_handle node, __typeof__(result_type) *result) {                                                     \
        ENTER();                                                                                                       \
        REQUIRE_POINTER(result);                                                                                       \
        struct work *work;                                                                                             \
        TRY(find_work(node, node_type, &work));                                                                        \
        *result = (value);                                                                                             \
        return CUDA_OK;                                                                                                \
    }

GET_CALL(cudaGraphMemcpyNodeGetParams, NODE_COPY, struct copy_description, work->copy.description)
GET_CALL(cudaGraphMemsetNodeGetParams, NODE_FILL, struct fill_description, work->fill.description)
GET_CALL(cudaGraphHostNodeGetParams, NODE_HOST, struct host_description, work->host.description)
GET_CALL(cudaGraphChildGraphNodeGetGraph, NODE_GRAPH, cuda_handle, work->child)
GET_CALL(cudaGraphEventRecordNodeGetEvent, NODE_RECORD_EVENT, cuda_handle, work->event)
GET_CALL(cudaGraphEventWaitNodeGetEvent, NODE_WAIT_EVENT, cuda_handle, work->event)
GET_CALL(cudaGraphMemAllocNodeGetParams, NODE_ALLOCATE, struct allocation_description, describe_allocation(work->block))
GET_CALL(cudaGraphMemFreeNodeGetParams, NODE_FREE, const void *, work->block->handle.key)

API(cudaGraphKernelNodeGetParams, cuda_handle node, struct kernel_description *result) {
    ENTER();
    REQUIRE_POINTER(result);
    struct work *work;
    TRY(find_work(node, NODE_KERNEL, &work));
    struct kernel_description *description = &work->kernel.description;
    struct function_state *state;
    TRY(find_kernel_of(work, &state));
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    if (!description->arguments) description->arguments = NEW_ARRAY(void *, info->parameter_count);
    for (uint32_t i = 0; i < info->parameter_count; i++)
        description->arguments[i] = work->kernel.parameters + info->parameters[i].offset;
    *result = *description;
    return CUDA_OK;
}

API(cudaGraphNodeGetType, cuda_handle node, enum node_type *type) {
    ENTER();
    REQUIRE_POINTER(type);
    *type = FIND(node, node)->work.type;
    return CUDA_OK;
}

// They may not suit its grid.
static cuda_error change_settings(struct work *work, const struct launch_settings *settings) {
    struct work changed = *work;
    changed.kernel.settings = *settings;
    TRY(check_kernel(&changed));
    *work = changed;
    return CUDA_OK;
}

API(cudaGraphKernelNodeSetAttribute, cuda_handle node, enum attribute_id id, const union attribute_value *value) {
    ENTER();
    struct work *work;
    TRY(find_work(node, NODE_KERNEL, &work));
    struct launch_settings settings = work->kernel.settings;
    return set_attribute(&settings, FOR_NODE, id, value) ?: change_settings(work, &settings);
}

API(cudaGraphKernelNodeGetAttribute, cuda_handle node, enum attribute_id id, union attribute_value *value) {
    ENTER();
    struct work *work;
    return find_work(node, NODE_KERNEL, &work) ?: get_attribute(&work->kernel.settings, FOR_NODE, id, value);
}

API(cudaGraphKernelNodeCopyAttributes, cuda_handle to_node, cuda_handle from_node) {
    ENTER();
    struct work *to, *from;
    TRY(find_work(to_node, NODE_KERNEL, &to));
    TRY(find_work(from_node, NODE_KERNEL, &from));
    return change_settings(to, &from->kernel.settings);
}

static cuda_error find_switchable_node(cuda_handle executable, cuda_handle original, struct node **node) {
    TRY(find_executable_node(executable, original, node));
    enum node_type type = (*node)->work.type;
    REQUIRE(type == NODE_KERNEL || type == NODE_COPY || type == NODE_FILL,
            "only a kernel, copy or fill can be enabled and disabled");
    return CUDA_OK;
}

API(cudaGraphNodeSetEnabled, cuda_handle executable, cuda_handle original, unsigned enabled) {
    ENTER();
    struct node *node;
    TRY(find_switchable_node(executable, original, &node));
    node->disabled = !enabled;
    return CUDA_OK;
}

API(cudaGraphNodeGetEnabled, cuda_handle executable, cuda_handle original, unsigned *enabled) {
    ENTER();
    REQUIRE_POINTER(enabled);
    struct node *node;
    TRY(find_switchable_node(executable, original, &node));
    *enabled = !node->disabled;
    return CUDA_OK;
}

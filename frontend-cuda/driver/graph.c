// The graph nodes that the driver describes differently: copies, and kernels.
#include "frontend-cuda/driver/driver.h"

static cuda_error describe_copy(const struct driver_copy *copy, struct node_description *described) {
    *described = (struct node_description){.type = NODE_COPY};
    return translate_copy(copy, &described->copy.description);
}

static cuda_error describe_kernel(const struct driver_kernel_node *kernel, struct node_description *described) {
    REQUIRE_POINTER(kernel);
    *described = (struct node_description){.type = NODE_KERNEL, .kernel = kernel->description};
    if (!described->kernel.function) described->kernel.function = kernel->kernel;
    return CUDA_OK;
}

static cuda_error describe_any(const struct node_description *given, struct node_description *described) {
    REQUIRE(given, "the description of the node is NULL");
    *described = *given;
    if (given->type == NODE_KERNEL)
        return describe_kernel((const struct driver_kernel_node *)&given->kernel, described);
    if (given->type == NODE_COPY) return describe_copy((const struct driver_copy *)&given->copy.description, described);
    return CUDA_OK;
}

// Defines the calls that change a node in a graph and in an executable graph.
#define SET_CALLS(kind, describe, type)                                                                                \
    DRIVER(cuGraph##kind##NodeSetParams, cuda_handle node, const type *given) {                                        \
        struct node_description described;                                                                             \
        return describe(given, &described) ?: api_cudaGraphNodeSetParams(node, &described);                            \
    }                                                                                                                  \
    DRIVER(cuGraphExec##kind##NodeSetParams, cuda_handle executable, cuda_handle node, const type *given) {            \
        struct node_description described;                                                                             \
        return describe(given, &described) ?: api_cudaGraphExecNodeSetParams(executable, node, &described);            \
    }
#define NODE_CALLS(kind, describe, type)                                                                               \
    SET_CALLS(kind, describe, type)                                                                                    \
    DRIVER(cuGraphAdd##kind##Node, cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies,              \
           size_t count, const type *given) {                                                                          \
        struct node_description described;                                                                             \
        return describe(given, &described) ?: v12_cudaGraphAddNode(node, graph, dependencies, count, &described);      \
    }

NODE_CALLS(Memcpy, describe_copy, struct driver_copy)
NODE_CALLS(Kernel, describe_kernel, struct driver_kernel_node)
SET_CALLS(, describe_any, struct node_description)

DRIVER(cuGraphAddNode_v2, cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies,
       const struct edge *edges, size_t count, struct node_description *given) {
    struct node_description described;
    TRY(describe_any(given, &described));
    TRY(v13_cudaGraphAddNode(node, graph, dependencies, edges, count, &described));
    if (given->type == NODE_ALLOCATE) given->allocation.pointer = described.allocation.pointer;
    if (given->type == NODE_CONDITIONAL) given->conditional.bodies = described.conditional.bodies;
    return CUDA_OK;
}

DRIVER(cuGraphAddNode, cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies, size_t count,
       struct node_description *given) {
    return driver_cuGraphAddNode_v2(node, graph, dependencies, NULL, count, given);
}

DRIVER(cuGraphKernelNodeGetParams, cuda_handle node, struct driver_kernel_node *result) {
    REQUIRE_POINTER(result);
    TRY(api_cudaGraphKernelNodeGetParams(node, &result->description));
    result->kernel = result->description.function;
    result->context = this_thread.context;
    return CUDA_OK;
}

// Its further parameters receive the details of a failure, which go to stderr.
DRIVER(cuGraphInstantiate, cuda_handle *executable, cuda_handle graph) {
    return api_cudaGraphInstantiateWithFlags(executable, graph, 0);
}

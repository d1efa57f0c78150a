// The memory nodes of graphs. An allocation has its address from the start, and memory from when its graph is launched
// until another graph needs that.
#pragma once

#include "frontend-cuda/graphs/graph.h"
#include "frontend-cuda/memory/pool.h"

// Each is for the next node of `graph`.
cuda_error make_allocation(struct graph *graph, const node_list *dependencies,
                           struct allocation_description *description, struct work *work);
cuda_error make_free(struct graph *graph, const void *pointer, struct work *work);
// `access` has the flags of each device.
cuda_error capture_allocation(struct stream *stream, const struct device *device, const uint8_t *access, uint64_t bytes,
                              const void **pointer);
struct allocation_description describe_allocation(const struct block *block);

// Whether the graph can be launched: what it frees is allocated, and what it allocates is not, unless it `frees_first`.
cuda_error check_graph_memory(const struct graph *graph, bool frees_first);
// Finds memory for its allocations.
cuda_error back_graph_memory(const struct graph *graph, const struct stream *stream);

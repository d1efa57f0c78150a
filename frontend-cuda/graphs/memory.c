#include "frontend-cuda/graphs/memory.h"

#include "frontend-cuda/runtime/stream.h"

// A small allocation is not worth a long search for memory to reuse, which would make building a graph quadratic.
enum { LEAST_SEARCH_STEPS = 64, BYTES_WORTH_A_STEP = 16 << 10 };

typedef ARRAY(struct block *) block_list;

static bool is_freed_by(const struct block *block, uint64_t graph_id) {
    array_each (id, &block->graph.freed_by)
        if (*id == graph_id) return true;
    return false;
}

static void set_lendable(struct graph *graph, struct block *block, uint64_t bytes) {
    graph->lenders += (bytes != 0) - (block->graph.lendable != 0);
    block->graph.lendable = bytes;
}

// The nearest block that is freed before a node with these dependencies, and that still has so much to lend.
static struct block *find_lender(const struct graph *graph, const node_list *dependencies, const struct pool *pool,
                                 uint64_t bytes) {
    static uint64_t searches;
    searches++;
    node_list pending = {0};
    array_each (node, dependencies) array_push(&pending, *node);
    struct block *lender = NULL;
    size_t unseen = graph->lenders, most_steps = LEAST_SEARCH_STEPS + bytes / BYTES_WORTH_A_STEP;
    for (size_t i = 0; !lender && unseen && i < MIN(pending.count, most_steps); i++) {
        struct node *node = pending.items[i];
        if (node->last_search == searches) continue;
        node->last_search = searches;
        array_each (dependency, &node->dependencies.nodes) array_push(&pending, *dependency);
        struct block *block = node->work.type == NODE_FREE ? node->work.block : NULL;
        if (!block || block->graph.owner != graph->id || block->graph.last_free != node->index ||
            !block->graph.lendable)
            continue;
        unseen--;
        if (block->pool == pool && block->graph.lendable >= bytes) lender = block;
    }
    array_free(&pending);
    return lender;
}

cuda_error make_allocation(struct graph *graph, const node_list *dependencies,
                           struct allocation_description *description, struct work *work) {
    uint64_t bytes = description->bytes;
    TRY(check_pool_properties(&description->pool));
    REQUIRE(bytes, "a graph cannot allocate 0 bytes");
    TRY(forbid_child(graph, "be given memory nodes"));
    struct device *device = &devices[description->pool.location.id];
    struct pool *pool = graph_pool(device);
    TRY(set_pool_access(pool, description->access, description->access_count));

    struct block *lender = find_lender(graph, dependencies, pool, bytes), *block = lender;
    if (lender && lender->bytes == bytes && !lender->graph.access.count && !description->access_count) {
        array_free(&block->graph.freed_by);
    } else {
        TRY(create_block(pool, bytes, &block));
        block->graph.owner = graph->id;
        block->graph.borrows = lender;
        for (size_t i = 0; i < description->access_count; i++) array_push(&block->graph.access, description->access[i]);
    }
    if (lender) set_lendable(graph, lender, lender->graph.lendable - bytes);
    block_retain(block);
    *work = (struct work){.type = NODE_ALLOCATE, .device = device, .block = block};
    description->pointer = block->handle.key;
    return CUDA_OK;
}

cuda_error make_free(struct graph *graph, const void *pointer, struct work *work) {
    TRY(forbid_child(graph, "be given memory nodes"));
    struct block *block = handle_find(&block_type, pointer);
    REQUIRE(block && block->graph.owner && (block->references || block->in_use),
            "a graph can free only what a graph allocated, which %p is not", pointer);
    bool is_owner = block->graph.owner == graph->id;
    REQUIRE(!is_freed_by(block, graph->id), "the graph already frees %p", pointer);
    REQUIRE(is_owner ? !block->graph.freed_by.count : !is_freed_by(block, block->graph.owner),
            "%p cannot be freed both by the graph that allocates it and by another", pointer);
    array_push(&block->graph.freed_by, graph->id);
    if (is_owner) {
        set_lendable(graph, block, block->bytes);
        block->graph.last_free = graph->nodes.count;
    }
    block_retain(block);
    *work = (struct work){.type = NODE_FREE, .device = block->handle.device, .block = block};
    return CUDA_OK;
}

cuda_error capture_allocation(struct stream *stream, const struct device *device, const uint8_t *access, uint64_t bytes,
                              const void **pointer) {
    struct pool_access peers[MAX_DEVICES];
    struct allocation_description description = {.pool = pool_properties_of(device), .access = peers, .bytes = bytes};
    for (int i = 0; i < device_count; i++)
        if (access[i] && i != device->index)
            peers[description.access_count++] = (struct pool_access){{LOCATION_DEVICE, i}, access[i]};
    struct work work;
    TRY(make_allocation(graph_of(stream->capture), &stream->frontier.nodes, &description, &work));
    TRY(submit(stream, &work, NULL));
    *pointer = description.pointer;
    return CUDA_OK;
}

struct allocation_description describe_allocation(const struct block *block) {
    return (struct allocation_description){pool_properties_of(block->handle.device), block->graph.access.items,
                                           block->graph.access.count, block->bytes, block->handle.key};
}

static void list_blocks(const struct graph *graph, enum node_type type, block_list *blocks) {
    if (!graph->has_memory) return;
    array_each (node, &graph->nodes) {
        const struct work *work = &(*node)->work;
        if (work->type == type) array_push(blocks, work->block);
        if (work->type == NODE_GRAPH) list_blocks(work->child, type, blocks);
    }
}

static void set_wanted(const block_list *blocks, bool is_wanted) {
    array_each (block, blocks) (*block)->is_wanted = is_wanted;
}

static cuda_error check_blocks(const block_list *allocated, const block_list *freed, bool frees_first) {
    array_each (block, allocated)
        REQUIRE(!(*block)->in_use || frees_first,
                "what the graph allocated last time has not been freed; free it, or instantiate the graph with "
                "cudaGraphInstantiateFlagAutoFreeOnLaunch");
    array_each (block, freed)
        REQUIRE((*block)->in_use || (*block)->is_wanted, "the graph frees %p, which is not allocated now",
                (*block)->handle.key);
    return CUDA_OK;
}

cuda_error check_graph_memory(const struct graph *graph, bool frees_first) {
    block_list allocated = {0}, freed = {0};
    list_blocks(graph, NODE_ALLOCATE, &allocated);
    list_blocks(graph, NODE_FREE, &freed);
    set_wanted(&allocated, true);
    cuda_error error = check_blocks(&allocated, &freed, frees_first);
    set_wanted(&allocated, false);
    array_free(&allocated);
    array_free(&freed);
    return error;
}

static cuda_error back_blocks(const block_list *blocks, const struct stream *stream) {
    array_each (item, blocks) {
        struct block *block = *item;
        REQUIRE(block->pool, "the graph's memory went with a reset of its device");
        // What outlives the launch also outlives the loan.
        bool borrows = block->graph.borrows && is_freed_by(block, block->graph.owner);
        TRY(back_block(block, borrows ? 0 : block->bytes, stream));
    }
    return CUDA_OK;
}

cuda_error back_graph_memory(const struct graph *graph, const struct stream *stream) {
    block_list blocks = {0};
    list_blocks(graph, NODE_ALLOCATE, &blocks);
    set_wanted(&blocks, true);
    cuda_error error = back_blocks(&blocks, stream);
    set_wanted(&blocks, false);
    array_free(&blocks);
    return error;
}
